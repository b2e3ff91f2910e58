// Use a board as a person would: node board.mjs SCENARIO BROWSER PROGRAM PAGE
// With BOARD_SCREENSHOTS set to a folder, it saves what it sees there.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const puppeteer = createRequire(new URL("../tools/", import.meta.url))("puppeteer-core");
const [scenario, browserName, executablePath, address] = process.argv.slice(2);
const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
const args = browserName === "chrome" ? ["--disable-gpu", "--disable-component-update", ...asRoot] : [];
const browser = await puppeteer.launch({ browser: browserName, executablePath, args });
const page = await browser.newPage();
const errors = [];
page.on("pageerror", (error) => errors.push(error));

const text = (selector) => page.$eval(selector, (element) => element.innerText);
const texts = (selector) => page.$$eval(selector, (elements) => elements.map((one) => one.textContent));
const focused = () => page.evaluate(() => (document.activeElement === document.body ? null : document.activeElement.textContent));
const showsTask = (id) => page.waitForFunction((id) => document.querySelector("dialog[open] h2")?.textContent.startsWith(id), {}, id);
const showsNoTask = () => page.waitForFunction(() => !document.querySelector("dialog[open]"));
const back = () => page.evaluate(() => history.back());

async function has(selector, ...phrases) {
  const shown = await text(selector);
  for (const phrase of phrases) assert.ok(shown.includes(phrase), `${selector} lacks "${phrase}": ${shown.slice(0, 2000)}`);
}

async function look(name) {
  const overflows = (one) => one.scrollWidth > one.clientWidth;
  assert.deepEqual([await page.$eval("html", overflows), await page.$eval("dialog", overflows)], [false, false], `${name} is too wide`);
  const folder = process.env.BOARD_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${browserName}-${page.viewport().width}-${name}.png` });
}

async function filterBy(words) {
  await page.$eval("#filter", (box) => (box.focus(), box.select()));
  await page.keyboard.press("Backspace");
  await page.keyboard.type(words);
}

async function byKeyboard(selector) {
  for (let presses = 0; !(await page.$(`${selector}:focus`)); presses++) {
    assert.ok(presses < 150, `Tab never reaches ${selector}`);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

async function byMouse(selector) {
  await page.$eval(selector, (element) => element.scrollIntoView({ block: "center", inline: "center" }));
  await page.click(selector);
}

async function seeWhatNeedsYou(use) {
  await look("top");
  await has("#attention", "Charge fees by the hour", "codex", "Old invoices change", "deleted", "relay approve T021", "relay reject T021");
  await has("#attention", "unlanded", "No merchant account", "circle");
  await use("#attention summary");
  await page.waitForSelector(".diff");
  await has(".files", "+hour 0 ", "+hour 1999 ", "-the old rate");
  await has(".files summary", "src/rates.txt", "held for this");
  const colour = (selector) => page.$eval(selector, (one) => getComputedStyle(one).backgroundColor);
  assert.notEqual(await colour(".diff .plus"), await colour(".diff .minus"));
  await page.evaluate(() => scrollBy(0, 3000));
  await look("diff");
  const top = await page.$eval(".files details:last-child summary", (name) => name.getBoundingClientRect().top);
  assert.ok(top > 0 && top < 200, "the file's name stays in view");
  const scrolled = await page.evaluate(() => scrollY);
  await page.keyboard.press("/");
  assert.equal(await page.evaluate(() => scrollY), scrolled);
  await page.reload();
  await has(".files", "+hour 1999 ");
  await page.$eval("#attention summary", (summary) => summary.click());
  assert.equal(await page.$eval("#filter", (box) => box.getBoundingClientRect().top >= 0), true);
}

async function readATask(use) {
  await page.keyboard.press("/");
  await page.keyboard.type("barcode");
  assert.deepEqual(await texts("#tasks b"), ["T004"]);
  await has("#sessions", "Finish T004");
  await has("#attention", "Nothing matches.");
  await use('#tasks a[href="#T004"]');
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
  assert.deepEqual(await texts("#tasks b"), ["T004"]);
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
    assert.deepEqual(await texts("#tasks b"), ["T021", "T024"]);
    await has("#attention", "relay approve T021");
    await page.keyboard.press("Enter");
    await showsTask("T021");
    await byMouse("dialog dl + button");
    assert.match(await focused(), /^T021/);
    assert.deepEqual((await texts(".node b")).sort(), ["T001", "T002", "T004", "T021", "T024", "T027", "T030"]);
    for (const [typed, ids] of [["#T42", ["T042"]], ["T42, T43", ["T042", "T043"]], ["T004: scan", ["T004"]], ["cafe", ["T044"]]]) {
      await filterBy(typed);
      assert.deepEqual(await texts("#tasks b"), ids);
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
    assert.deepEqual(await texts("#tasks b"), ["T023"]);
    await filterBy("normal");
    await has("#tasks", "Nothing matches.");

    await page.goto("about:blank");
    await page.goto(`${address}#T022`);
    await showsTask("T022");
    await has("dialog", "unlanded", "relay land T022", "src/22.txt");
    assert.equal(await page.$("img"), null);
    if (browserName === "chrome") {
      await page.keyboard.press("Escape");
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
      assert.equal(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor), "rgb(18, 21, 26)");
      await look("dark");
    }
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
    assert.deepEqual(await texts("#tasks b"), ["T10000"]);
  },
};

try {
  await scenarios[scenario]();
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
}
