// A reporter for `node --test` that records each test with its file, which JUnit output omits.
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import launches from "./launch.cjs";

const launch = launches.begin("node");
const record = launch?.write ?? (() => {});
const isWanted = launches.nameFilter() ?? (() => true);

// Node has no such option. relay ends the test processes that are still running.
function stopIfOneFailureIsEnough({ name, result }) {
  if (!launch || !process.env.RELAY_TEST_STOP_EARLY) return;
  if (result !== "failed" || !name || !isWanted(name)) return;
  record({ finished: true });
  process.exit(1);
}

function outcomeOf(location, titles, result) {
  const name = titles.join(" > ");
  const file = location?.startsWith("file:") ? fileURLToPath(location) : (location ?? name);
  if (!/\.[cm]?[jt]sx?$/.test(name) || relative(file, name)) return { file, name, result };
  // Node reports a file that is empty or exits early as one pass named after the file.
  return { file, name: "", result: result === "passed" ? "empty" : result };
}

function resultOf(type, data) {
  // Either flag may hold a reason, and the reason may be an empty string.
  if ([data.skip, data.todo].some((flag) => flag !== undefined && flag !== false)) return "skipped";
  return type === "test:pass" ? "passed" : "failed";
}

export default async function* report(events) {
  const parents = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") {
      parents.set(data.file, [...(parents.get(data.file) ?? []).slice(0, data.nesting), data.name]);
    } else if (type === "test:stdout" || type === "test:stderr") {
      yield data.message;
    } else if (type === "test:pass" || type === "test:fail") {
      const error = data.details?.error;
      const path = [...(parents.get(data.file) ?? []).slice(0, data.nesting), data.name];
      const result = resultOf(type, data);
      // A group of tests has no result of its own, unless it fails by itself.
      const isGroup = data.details?.type === "suite" && result === "passed";
      if (isGroup || error?.failureType === "subtestsFailed") continue;
      const detail = result === "failed" ? String(error?.cause?.stack ?? error?.message ?? "") : "";
      const outcome = outcomeOf(data.file, path, result);
      record({ ...outcome, detail: detail.split("\n    at ")[0].slice(0, 1500) });
      yield `${result}: ${path.join(" > ")}\n${detail && `${detail}\n`}`;
      stopIfOneFailureIsEnough(outcome);
    }
  }
  record({ finished: true });
}
