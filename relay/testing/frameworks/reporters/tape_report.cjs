// Records each of tape's tests with its file, which tape's own TAP leaves out.
"use strict";
const Module = require("module");
const { inspect } = require("util");
const { begin } = require("./launch.cjs");

// tape is often no program but a library, as in `node test/index.js`, so its loading is awaited.
function watchForTape() {
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const loaded = load.call(this, request, parent, ...rest);
    const isTape = /[\\/]tape[\\/]index\.js$/.test(parent ? parent.filename : "");
    if (isTape && request === "./lib/results") listenTo(loaded.prototype);
    return loaded;
  };
}

// The outermost of the project's files that is being loaded or run, short of what required it.
function callingFile() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, calls) => calls, stackTraceLimit: 50 });
  const files = new Error().stack.map((call) => call.getFileName() || "");
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  let found = "";
  for (const file of files) {
    if (file.startsWith("node:") && found) break;
    if (file && file !== __filename && !/^node:|node_modules/.test(file)) found = file;
  }
  return found.startsWith("file:") ? require("url").fileURLToPath(found) : found;
}

function listenTo(results) {
  const { push } = results;
  let launch;

  function watch(test, file, parents) {
    const titles = [...parents, test.name];
    const outcome = { file, name: titles.join(" > "), result: "passed", detail: "" };
    let [checked, skipped] = [0, 0];
    test.on("test", (subtest) => watch(subtest, file, titles));
    test.on("result", (check) => {
      if (typeof check === "string") return; // A comment.
      if (check.skip || check.todo) skipped += 1;
      else checked += 1;
      if (check.ok || check.todo || outcome.detail) return;
      outcome.result = "failed";
      outcome.detail = `${check.name}: expected ${inspect(check.expected)}, got ${inspect(check.actual)}`;
    });
    // An assertion can still fail after its test has ended, so nothing is written before the exit.
    test.once("end", () => {
      if (test._skip || (skipped && !checked)) outcome.result = "skipped";
      launch.outcomes.push(outcome);
      if (!parents.length) launch.unfinished -= 1;
    });
  }

  results.push = function (test) {
    if (launch === undefined) {
      const begun = begin("tap");
      launch = begun ? { ...begun, outcomes: [], results: this, unfinished: 0 } : null;
      if (launch) process.prependListener("exit", () => finish(launch));
    }
    if (launch && launch.results === this) {
      launch.unfinished += 1;
      watch(test, callingFile(), []);
    }
    return push.call(this, test);
  };
}

function finish({ write, outcomes, results, unfinished }) {
  outcomes.forEach(write);
  write({ finished: unfinished === 0 || Boolean(results._only) });
}

module.exports = { watchForTape };
