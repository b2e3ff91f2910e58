// A reporter for `node --test` that records each test with its file, which JUnit output omits.
import { appendFileSync } from "node:fs";

const record = (value) => appendFileSync(process.env.RELAY_TEST_REPORT, `${JSON.stringify(value)}\n`);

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
      record({ file: data.file ?? "", path, result, detail: detail.split("\n    at ")[0].slice(0, 1500) });
      yield `${result}: ${path.join(" > ")}\n${detail && `${detail}\n`}`;
    }
  }
  record({ finished: true });
}
