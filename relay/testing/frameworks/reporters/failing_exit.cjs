// Old or emptied code may give up with process.exit(1), which would end the runner with no report.
// As an error, that fails the one test that got there.
"use strict";

function isCalledByTheProject(error) {
  // Jest puts a function of its own between.
  const callers = error.stack.split("\n").slice(2, 4);
  return callers.some((line) => /:\d+:\d+\)?$/.test(line) && !/node_modules|\bnode:/.test(line));
}

function throwOnFailingExit() {
  const { exit } = process;
  process.exit = function (...given) {
    const error = new Error(`process.exit(${given[0]}) was called`);
    if (given[0] && isCalledByTheProject(error)) throw error;
    return exit.apply(process, given);
  };
}

module.exports = { throwOnFailingExit };
