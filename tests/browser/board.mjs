// Use a board as a person would: node board.mjs SCENARIO BROWSER PROGRAM PAGE [FOLDER FOR SIGNALS]
import assert from "node:assert/strict";
import { night } from "./night.mjs";
import { address, back, browser, browserName, byKeyboard, byMouse, errors, filterBy, focused, has, look, page, scenario, showsNoTask, showsTask, text, texts } from "./person.mjs";

const isInView = (selector) => page.$eval(selector, (one) => one.getBoundingClientRect().top > 0 && one.getBoundingClientRect().bottom < innerHeight);

async function seeWhatNeedsYou(use) {
  await look("top");
  await has("#attention", "Charge fees by the hour", "codex", "Old invoices change", "deleted", "relay approve T021", "relay reject T021");
  await has("#attention", "unlanded", "No merchant account", "circle");
  await has("#attention", "relay review --each", "Replace the … with your own words.");
  await use("#attention .files li:last-child summary");
  await page.waitForSelector("#attention .diff .plus");
  await has(".files", "+hour 0 ", "+hour 1999 ", "-the old rate");
  await has(".files summary", "src/rates.txt", "held for this");
  const colour = (selector) => page.$eval(selector, (one) => getComputedStyle(one).backgroundColor);
  assert.notEqual(await colour(".diff .plus"), await colour(".diff .minus"));
  await page.evaluate(() => scrollBy(0, 3000));
  await look("diff");
  const top = await page.$eval("#attention .files li:last-child summary", (name) => name.getBoundingClientRect().top);
  assert.ok(top > 0 && top < 200, "the file's name stays in view");
  if (page.viewport().width > 1000) assert.ok(await isInView("#attention .command:has(mark)"), "what is said of it stays beside the diff");
  const scrolled = await page.evaluate(() => scrollY);
  await page.keyboard.press("/");
  assert.equal(await page.evaluate(() => scrollY), scrolled);
  await page.reload();
  await has(".files", "+hour 1999 ");
  await page.$eval("#attention .files li:last-child summary", (summary) => summary.click());
  assert.equal(await page.$eval("#filter", (box) => box.getBoundingClientRect().top >= 0), true);
}

async function readATask(use) {
  await page.keyboard.press("/");
  await page.keyboard.type("barcode");
  assert.deepEqual(await texts("#matches b"), ["T004"]);
  assert.ok(await isInView("#matches li"), "the match comes first");
  await has("#new", "Finish T004", "src/4.txt", "+work");
  assert.doesNotMatch(await text("main"), /Needs you/);
  await use('#matches a[href="#T004"]');
  await showsTask("T004");
  await has("dialog", "first line\nsecond line", "the very end", "Scanners differ", "Guessing the check digit", "Commit", "Evidence", "T002", "<img");
  await look("task");
  await use('dialog a[href="#T002"]');
  await showsTask("T002");
  await back();
  await showsTask("T004");
  await page.keyboard.press("Escape");
  await showsNoTask();
  assert.match(await focused(), /^T004/);
  await page.reload();
  assert.deepEqual(await texts("#matches b"), ["T004"]);
}

async function followDependencies(use) {
  await filterBy("");
  await has("#graph", "finished tasks folded away");
  await use('nav a[href="#graph"]');
  await use('.node[data-task="T024"]');
  const chain = await page.$$eval(".node.in-chain", (nodes) => nodes.map((node) => node.dataset.task));
  assert.deepEqual(chain, ["T021", "T024", "T027", "T030"]);
  assert.equal((await page.$$(".arrow.in-chain[marker-end]")).length, 3);
  assert.match(await focused(), /^T024/);
  await look("graph");
  await use('.node[data-task="T024"]');
  await showsTask("T024");
  await page.keyboard.press("Escape");
  await showsNoTask();
  await page.keyboard.press("Escape");
  assert.deepEqual(await page.$$(".in-chain"), []);
}

const scenarios = {
  night,

  async fifty() {
    for (const [width, use] of [[1280, byMouse], [390, byMouse], [1024, byKeyboard]]) {
      await page.goto("about:blank");
      await page.setViewport({ width, height: 860 });
      await page.goto(address);
      await seeWhatNeedsYou(use);
      await readATask(use);
      await followDependencies(use);
    }
    await filterBy("T21");
    assert.deepEqual(await texts("#matches b"), ["T021", "T024"]);
    await has("#attention", "relay approve T021");
    await page.keyboard.press("Enter");
    await showsTask("T021");
    await byMouse("dialog dl + button");
    assert.match(await focused(), /^T021/);
    assert.deepEqual((await texts(".node b")).sort(), ["T001", "T002", "T004", "T021", "T024", "T027", "T030"]);
    for (const [typed, ids] of [["#T42", ["T042"]], ["T42, T43", ["T042", "T043"]], ["T004: scan", ["T004"]], ["cafe", ["T044"]]]) {
      await filterBy(typed);
      assert.deepEqual(await texts("#matches b"), ids);
    }
    await page.keyboard.press("Enter");
    await showsTask("T044");
    await has("dialog", "Oat milk curdles");
    await page.mouse.move(300, 60);
    await page.mouse.down();
    await page.mouse.move(5, 60);
    await page.mouse.up();
    await has("dialog[open]", "T044");
    await page.mouse.click(5, 400);
    await showsNoTask();
    await filterBy("blocked");
    assert.deepEqual(await texts("#matches b"), ["T023"]);
    await filterBy("normal");
    await has("#matches", "No task matches.");
    const inside = [["very end", "T004", "Notes: "], ["scanners", "T004", "Risk: Scanners"], ["HOURS.txt", "T021", "File: src/hours.txt"], ["creme", "T044", "Acceptance: It sells crème"]];
    for (const [typed, id, excerpt] of inside) {
      await filterBy(typed);
      assert.deepEqual(await texts("#matches b"), [id]);
      await has("#matches", excerpt);
    }
    assert.deepEqual(await texts("#matches mark"), ["crème"]);

    await filterBy("T1");
    await page.keyboard.press("Enter");
    await showsTask("T001");
    await has("dialog", "relay reject T001", "not on this page. To see it: relay review T001", "src/1.txt");
    assert.equal(await page.$("dialog .diff"), null);

    await page.goto("about:blank");
    await page.goto(`${address}#T022`);
    await showsTask("T022");
    await has("dialog", "unlanded", "relay land T022", "src/22.txt", "+work");
    assert.equal(await page.$("img"), null);
    if (browserName === "chrome") {
      await page.keyboard.press("Escape");
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
      assert.equal(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor), "rgb(18, 21, 26)");
      await look("dark");
    }
  },

  async killed() {
    await page.goto(address);
    await has("#run", "no tasks", "and died", "was killed", "$1.25", "1,500 tokens", "1 landed", "claude: cut off");
    await look("killed");
  },

  async thousands() {
    await page.goto(address);
    await has("#attention", "Nothing needs you.");
    assert.ok((await texts("#tasks h3")).includes("Waiting · 9,998"));
    assert.ok((await page.$$("#tasks li")).length < 100);
    await has("#graph", "Showing 150 of 9,999 tasks");
    await byMouse("#tasks button");
    assert.match(await focused(), /^T027/);
    await filterBy("needle");
    assert.deepEqual(await texts("#matches b"), ["T10000"]);
  },
};

try {
  await scenarios[scenario]();
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
}
