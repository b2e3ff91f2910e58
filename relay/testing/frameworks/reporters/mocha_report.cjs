// A reporter for Mocha that records each test with its file.
"use strict";
const { begin, chosenFiles, nameFilter, writerFor } = require("./launch.cjs");

function titlesOf(test) {
  if (test.titlePath) return test.titlePath();
  return test.parent ? [...titlesOf(test.parent), test.title].filter(Boolean) : [];
}

// With --bail, the tests after a failure would go unseen.
function setBail(suite, bail) {
  if (suite.bail) suite.bail(bail);
  (suite.suites || []).forEach((inner) => setBail(inner, bail));
}

function testsIn(suite) {
  return [...suite.tests, ...(suite.suites || []).flatMap(testsIn)];
}

// Drops the tests that are not wanted, and the groups that are then empty, with their hooks.
function keepOnly(suite, isWanted) {
  suite.tests = suite.tests.filter(isWanted);
  suite.suites.forEach((inner) => keepOnly(inner, isWanted));
  suite.suites = suite.suites.filter((inner) => inner.tests.length || inner.suites.length);
}

// Every file is still loaded, since any may have a hook or some set-up that the others need.
// Under --parallel the files are loaded elsewhere, so all of them run.
function narrow(suite) {
  const files = chosenFiles();
  const loaded = new Set(testsIn(suite).map((test) => test.file));
  // A file is not among them if it is compiled first.
  if (files.length && files.every((file) => loaded.has(file))) {
    keepOnly(suite, (test) => files.includes(test.file));
  }
  const isNamed = nameFilter();
  if (isNamed) keepOnly(suite, (test) => isNamed(titlesOf(test).join(" > ")));
}

module.exports = function Report(runner) {
  const hooked = process.env.RELAY_TEST_LAUNCH;
  const write = hooked ? writerFor(hooked) : begin("mocha").write;
  const reported = new Set();
  // Tests may spy on the console and fake the file system, so neither is used as they have it.
  const log = console.log.bind(console);
  const outcomes = [];

  function record(test, result, error) {
    reported.add(test);
    const name = titlesOf(test).join(" > ");
    const detail = error ? String(error.stack || error.message).split("\n    at ")[0] : "";
    outcomes.push({ file: test.file || "", name, result, detail });
    log(`${result}: ${name}${detail && `\n${error.stack || detail}`}`);
  }

  // Mocha passes over the rest of a group once one of its hooks has failed.
  function recordGroup(hook, error) {
    const rest = [];
    if (hook.parent && hook.parent.eachTest) hook.parent.eachTest((test) => rest.push(test));
    const unreported = rest.filter((test) => !reported.has(test));
    for (const test of unreported.length ? unreported : [hook]) record(test, "failed", error);
  }

  setBail(runner.suite, Boolean(process.env.RELAY_TEST_STOP_EARLY));
  narrow(runner.suite);
  // One `.only` silences the tests of every other file, and Mocha says nothing of them.
  const mayBeSilenced = runner.suite.hasOnly?.() ? testsIn(runner.suite) : [];
  runner.on("pass", (test) => record(test, "passed"));
  runner.on("pending", (test) => record(test, "skipped"));
  runner.on("fail", (test, error) => {
    if (test.type === "hook") recordGroup(test, error);
    else record(test, "failed", error);
  });
  runner.on("end", () => {
    for (const test of mayBeSilenced) if (!reported.has(test)) record(test, "skipped");
    [...outcomes, { finished: true }].forEach(write);
  });
};
