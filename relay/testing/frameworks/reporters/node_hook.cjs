// Node loads this into every process of a suite. If the process is a test runner, it is made to
// report. hook.json, which javascript.py writes, says how to tell each runner and what it needs.
"use strict";
const fs = require("fs");
const { join } = require("path");
const { begin, chosenFiles } = require("./launch.cjs");

const LINTER = /\/node_modules\/(eslint|xo|(semi|ts-)?standard|prettier|@biomejs\/biome|jshint)\//;
const TYPE_OR_SIZE_CHECK = /\/node_modules\/(tsd|size-limit|@arethetypeswrong\/cli|publint)\//;
const COMPILER = /\/node_modules\/typescript\/bin\/tsc$/;
const COVERAGE_TOOL = /\/node_modules\/(c8|nyc)\/bin\//;

function programPath() {
  // Up to version 14, nyc starts each program through a script of its own.
  const isWrapped = /node-spawn-wrap-/.test(process.argv[1]);
  try {
    return fs.realpathSync(process.argv[isWrapped ? 2 : 1]).replace(/\\/g, "/");
  } catch (_) {
    return ""; // As with `node -e`.
  }
}

function addArguments(runner, nativeReport) {
  const separator = process.argv.indexOf("--");
  const afterSeparator = separator < 0 ? [] : process.argv.splice(separator);
  const [node, program, ...given] = process.argv;
  const unwanted = new RegExp(`(^|\\0)(${runner.remove})(?=\\0|$)`, "g");
  const kept = given.join("\0").replace(unwanted, "").split("\0").filter(Boolean);
  const added = runner.add.map((argument) => argument.replace("{report}", () => nativeReport));
  if (process.env.RELAY_TEST_TESTS_ONLY) added.push(...runner.resultsOnly);
  process.argv = [node, program, ...kept, ...added, ...narrowing(runner, kept), ...afterSeparator];
  // Tests that run in the runner's own process may parse its arguments.
  if (runner.readsArgumentsAtOnce) setImmediate(() => (process.argv = [node, program, ...kept]));
}

// For a runner inside a chain of commands, which cannot be given files on the command line.
function narrowing(runner, given) {
  const files = chosenFiles();
  const namesPaths = given.some((argument) => !/^(-|run$)/.test(argument));
  return files.length && runner.select.length && !namesPaths ? [...runner.select, ...files] : [];
}

function copyOutput(nativeReport) {
  const { write } = process.stdout;
  process.stdout.write = function (chunk, ...rest) {
    fs.appendFileSync(nativeReport, chunk);
    return write.call(this, chunk, ...rest);
  };
}

// In `xo && c8 --100 ava && tsd`, neither of the first two may keep a later test from running.
function leaveOutAllButTests(program) {
  if (LINTER.test(program)) process.exit(0);
  if (!COVERAGE_TOOL.test(program)) return;
  const [node, tool, ...given] = process.argv;
  if (given[0] === "check-coverage") process.exit(0);
  const kept = given.filter((argument) => !/^--(100|check-coverage(=true)?)$/.test(argument));
  process.argv = [node, tool, "--check-coverage=false", ...kept];
}

// Where only a few tests' results are wanted, checks that build nothing for them are left out.
function leaveOutChecks(program, reports) {
  const testsHaveRun = fs.readdirSync(reports).some((name) => name.endsWith(".jsonl"));
  const buildsNothing = testsHaveRun || process.argv.includes("--noEmit");
  if (TYPE_OR_SIZE_CHECK.test(program) || (COMPILER.test(program) && buildsNothing)) process.exit(0);
}

// Only in the process that runs the tests. A program that they start exits as it likes.
function surviveFailingExits() {
  if (!process.env.RELAY_TEST_ALTERED_CODE) return;
  delete process.env.RELAY_TEST_ALTERED_CODE;
  require("./failing_exit.cjs").throwOnFailingExit();
}

function hook(reports) {
  if (process.execArgv.includes("--test")) require("./node_files.cjs").runOnly(chosenFiles());
  const program = programPath();
  if (process.env.RELAY_TEST_TESTS_ONLY) leaveOutAllButTests(program);
  // A test in TypeScript may make its point through the compiler.
  const onlyPlainFiles = chosenFiles().length && chosenFiles().every((file) => /jsx?$/.test(file));
  if (process.env.RELAY_TEST_IDS || onlyPlainFiles) leaveOutChecks(program, reports);
  const runners = JSON.parse(fs.readFileSync(join(reports, "hook.json"), "utf8"));
  const runner = runners.find(({ entry }) => new RegExp(entry).test(program));
  if (!runner) {
    require("./tape_report.cjs").watchForTape();
    return;
  }
  surviveFailingExits();
  const { path } = begin(runner.name);
  process.env.RELAY_TEST_LAUNCH = path;
  // The tests get the options that the project gave them.
  const options = (process.env.NODE_OPTIONS || "").replace(/ ?--require "[^"]*node_hook\.cjs"/, "");
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  addArguments(runner, `${path}.native`);
  if (runner.reportsOnStdout) copyOutput(`${path}.native`);
}

if (process.env.NODE_TEST_CONTEXT) surviveFailingExits();
if (process.env.RELAY_TEST_REPORTS) hook(process.env.RELAY_TEST_REPORTS);
