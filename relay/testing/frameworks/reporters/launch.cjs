// The report of one launch of a JavaScript runner. launches.py describes its form.
"use strict";
const { appendFileSync, readFileSync } = require("fs");
const { join } = require("path");

function writerFor(path) {
  return (record) => appendFileSync(`${path}.jsonl`, `${JSON.stringify(record)}\n`);
}

// Returns nothing inside another launch: a runner that the tests start is theirs to judge.
function begin(runner) {
  const folder = process.env.RELAY_TEST_REPORTS;
  if (!folder) return undefined;
  delete process.env.RELAY_TEST_REPORTS;
  const path = join(folder, `${Date.now()}-${process.pid}`);
  const write = writerFor(path);
  write({ runner, cwd: process.cwd() });
  if (process.env.RELAY_TEST_GO_ON) goOnAfterFailure(write);
  return { path, write };
}

// Runners set their exit code at the last moment, so both ways out of the process are wrapped.
function goOnAfterFailure(write) {
  const { emit, reallyExit } = process;
  process.emit = function (event, ...details) {
    const handled = emit.call(this, event, ...details);
    if (event === "exit" && process.exitCode) {
      write({ exit: Number(process.exitCode) });
      process.exitCode = 0;
    }
    return handled;
  };
  process.reallyExit = function (code) {
    if (code) write({ exit: code });
    return reallyExit.call(this, 0);
  };
}

// The only files that need to run, if relay has chosen some.
function chosenFiles() {
  return JSON.parse(process.env.RELAY_TEST_FILES || "[]");
}

// Tells by a test's name whether its result is wanted. Undefined if every test's is.
function nameFilter() {
  if (!process.env.RELAY_TEST_IDS) return undefined;
  const ids = JSON.parse(readFileSync(process.env.RELAY_TEST_IDS, "utf8"));
  const names = new Set(ids.map((id) => id.replace(/^.*?::/, "")));
  return (name) => names.has(name.split("[")[0]);
}

module.exports = { begin, chosenFiles, nameFilter, writerFor };
