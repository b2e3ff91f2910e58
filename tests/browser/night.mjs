// Keep a page open through a whole run, and then read the morning's board. `test_board.py` has the agents.
import assert from "node:assert/strict";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { address, browserName, byKeyboard, byMouse, comesToHave, filterBy, focused, has, look, page, showsNoTask, showsTask, signals, text, texts } from "./person.mjs";

const signal = (name) => writeFileSync(`${signals}/${name}`, "");
const topOf = (selector) => page.$eval(selector, (one) => one.getBoundingClientRect().top);
const isOpen = (selector) => page.$eval(selector, (one) => one.open);
const LONG_FILE = '#new [data-key$="src/long.txt"]';
const toldOf = (task) => `#run > div > ul [data-key$=" ${task}"]`;

async function followWhileReading() {
  await comesToHave("#run", "second: working");
  await has("#run", "At work since", "under way");
  await byMouse(`${toldOf("T001")} summary`);
  await page.$eval(`${LONG_FILE} summary`, (name) => (name.focus(), name.scrollIntoView(), scrollBy(0, 300)));
  const [before, scrolled] = [await topOf(LONG_FILE), await page.evaluate(() => scrollY)];
  signal("reading");
  await comesToHave("#new", "src/T002.txt");
  await comesToHave("#run", "T003");
  assert.ok(Math.abs((await topOf(LONG_FILE)) - before) < 2, "the line that is being read stays where it is");
  assert.ok((await page.evaluate(() => scrollY)) > scrolled + 100, "although much has arrived above it");
  assert.match(await focused(), /^src\/long.txt/);
  assert.ok(await isOpen(toldOf("T001")));
}

async function waitWhileTextIsSelected() {
  await comesToHave(toldOf("T003"), "second: working");
  await sleep(6000); // Until the page has all that the run has written.
  await page.$eval(`${LONG_FILE} .plus`, (lines) => getSelection().selectAllChildren(lines));
  signal("selecting");
  await comesToHave("#notice", "There is news");
  assert.match(await page.evaluate(() => getSelection().toString()), /^\+1\s+\+2\s/);
  await page.evaluate(() => getSelection().removeAllRanges());
  await comesToHave("#attention", "relay approve T003");
  assert.equal(await text("#notice"), "");
}

async function followWhileTypingAndInATask() {
  await filterBy("task");
  await page.keyboard.press("ArrowLeft");
  signal("typing");
  await comesToHave('#matches [data-key="T005"]', "claimed by");
  assert.deepEqual(await page.$eval("#filter:focus", (box) => [box.value, box.selectionStart]), ["task", 3]);
  await byKeyboard('#matches a[href="#T005"]');
  await showsTask("T005");
  signal("in-a-task");
  await comesToHave("dialog", "Which currency?");
  await has("dialog[open]", "relay answer T005", "+second");
  await page.keyboard.press("Escape");
  await showsNoTask();
  assert.match(await focused(), /^T005/);
  assert.equal(await page.$eval("#filter", (box) => box.value), "task");
  await filterBy("");
  await comesToHave("#run", "Why it stopped");
}

async function readTheMorning(use) {
  await look("morning");
  await has("#run", "3 landed", "1 held", "1 blocked", "No tool reported a cost", "1 earlier run");
  await has("#age", "Written under a minute ago");
  const [crashed, limited] = [await text(toldOf("T001")), await text(toldOf("T002"))];
  assert.ok(crashed.includes("first: crashed") && !crashed.includes("limit"), crashed);
  assert.ok(limited.includes("first: usage limit") && !limited.includes("crashed"), limited);
  await use(`${toldOf("T001")} summary`);
  await comesToHave(toldOf("T001"), "critic, the reviewer");
  const outputs = await texts(`${toldOf("T001")} .command`);
  assert.equal(outputs.length, 3, "the reviewer printed nothing");
  for (const output of outputs) assert.ok(existsSync(new URL(`../../${output}`, address)), output);
  assert.doesNotMatch(await text("#run"), /T006/);
  await use('[data-key="earlier runs"] > summary');
  await comesToHave('[data-key="earlier runs"]', "1 landed");
  await look("story");

  await page.keyboard.press("/"); // Back to the bar: in Firefox, Tab does not wrap around.
  await use('nav a[href="#new"]');
  await has("#new", "The file has a better name", "Half of it is not there", "The name is vague </script>", "src/old.txt → src/new.txt", "+90");
  await has("#new", "src/logo.png", "It is not text", "git show ", "relay reject T001");
  assert.doesNotMatch(await text("#new"), /a line that stays|T006/);
  await has("#sessions", "T006");
  await look("new");
  await page.keyboard.press("/");
  await use('nav a[href="#attention"]');
  await has("#attention", "-the old rate", "+dearer", "Which currency?");
  await look("needs-you");
}

async function seeLocalTimes() {
  const began = await page.evaluate(() => JSON.parse(document.getElementById("data").textContent).runs[0].began);
  const minute = (minutesAhead) => `:${String(new Date(Date.parse(began) + minutesAhead * 60_000).getUTCMinutes()).padStart(2, "0")}`;
  assert.ok((await text("#run b")).split(" to ")[0].includes(minute(345)));
}

// It asks less and less often, redraws nothing, and says when its file is gone.
async function restWhenNothingChanges() {
  await page.$eval("#run li", (card) => (card.dataset.isUntouched = "yes"));
  const entries = await page.evaluate(() => history.length);
  await page.evaluate(() => {
    window.looks = 0;
    new MutationObserver((changes) => (window.looks += changes.filter((one) => one.addedNodes.length).length)).observe(document.body, { childList: true });
  });
  await sleep(10_000);
  const looks = await page.evaluate(() => window.looks);
  assert.ok(looks >= 1 && looks <= 3, `${looks} looks`);
  assert.ok(await page.$("[data-is-untouched]"));
  assert.equal(await page.evaluate(() => history.length), entries);
  const file = fileURLToPath(address);
  renameSync(file, `${file}.away`);
  await comesToHave("#notice", "cannot follow");
  renameSync(`${file}.away`, file);
}

async function giveNothingToAnotherPage() {
  const other = `${signals}/other.html`;
  writeFileSync(other, `<script>heard = []; onmessage = (event) => heard.push(event.data)</script><iframe name="guess" src="${address}"></iframe>`);
  await page.goto(pathToFileURL(other).href);
  await sleep(500);
  assert.deepEqual(await page.evaluate(() => window.heard), []);
}

export async function night() {
  try {
    await page.setViewport({ width: 1280, height: 860 });
    await page.goto(address);
    await has("#new", "Nothing is new.");
    await page.evaluate(() => (window.wasNeverReloaded = true));
    signal("opened");
    await followWhileReading();
    await waitWhileTextIsSelected();
    await followWhileTypingAndInATask();
    assert.ok(await page.evaluate(() => window.wasNeverReloaded));
  } finally {
    signal("browser-closed");
  }
  for (const [width, use] of [[1280, byMouse], [390, byMouse], [1024, byKeyboard]]) {
    await page.goto("about:blank");
    await page.setViewport({ width, height: 860 });
    if (browserName === "chrome") await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: width === 1024 ? "dark" : "light" }]);
    await page.goto(address);
    await readTheMorning(use);
  }
  await seeLocalTimes();
  await restWhenNothingChanges();
  await giveNothingToAnotherPage();
}
