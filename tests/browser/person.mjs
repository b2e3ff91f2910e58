// Start the browser that the command line names, and give the scenarios a person's eyes and hands.
// With BOARD_SCREENSHOTS set to a folder, it saves what it sees there.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const puppeteer = createRequire(new URL("../tools/", import.meta.url))("puppeteer-core");
export const [scenario, browserName, executablePath, address, signals] = process.argv.slice(2);
const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
const args = browserName === "chrome" ? ["--disable-gpu", "--disable-component-update", ...asRoot] : [];
// Puppeteer would let Firefox's local pages read each other, which no user's does.
const extraPrefsFirefox = { "security.fileuri.strict_origin_policy": true };
export const browser = await puppeteer.launch({ browser: browserName, executablePath, args, extraPrefsFirefox });
export const page = await browser.newPage();
export const errors = [];
page.on("pageerror", (error) => errors.push(error));

export const text = (selector) => page.$eval(selector, (element) => element.innerText);
export const texts = (selector) => page.$$eval(selector, (elements) => elements.map((one) => one.textContent));
export const focused = () => page.evaluate(() => (document.activeElement === document.body ? null : document.activeElement.textContent));
export const showsTask = (id) => page.waitForFunction((id) => document.querySelector("dialog[open] h2")?.textContent.startsWith(id), {}, id);
export const showsNoTask = () => page.waitForFunction(() => !document.querySelector("dialog[open]"));
export const back = () => page.evaluate(() => history.back());

export async function has(selector, ...phrases) {
  const shown = await text(selector);
  for (const phrase of phrases) assert.ok(shown.includes(phrase), `${selector} lacks "${phrase}": ${shown.slice(0, 2000)}`);
}

export async function comesToHave(selector, phrase) {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline && !(await text(selector)).includes(phrase); ) await sleep(100);
  await has(selector, phrase);
}

export async function look(name) {
  const overflows = (one) => one.scrollWidth > one.clientWidth;
  assert.deepEqual([await page.$eval("html", overflows), await page.$eval("dialog", overflows)], [false, false], `${name} is too wide`);
  const folder = process.env.BOARD_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${browserName}-${page.viewport().width}-${name}.png` });
}

export async function filterBy(words) {
  await page.$eval("#filter", (box) => (box.focus(), box.select()));
  await page.keyboard.press("Backspace");
  await page.keyboard.type(words);
}

export async function byKeyboard(selector) {
  for (let presses = 0; !(await page.$(`${selector}:focus`)); presses++) {
    assert.ok(presses < 250, `Tab never reaches ${selector}`);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

export async function byMouse(selector) {
  await page.$eval(selector, (element) => element.scrollIntoView({ block: "center", inline: "center" }));
  await page.click(selector);
}
