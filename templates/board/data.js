// What relay wrote into the page, and the ways to look things up in it.
const STANDINGS = {
  held: "Held",
  blocked: "Blocked",
  parked: "Parked",
  unlanded: "Unlanded",
  "in-review": "In review",
  claimed: "Claimed",
  ready: "Ready",
  waiting: "Waiting",
  done: "Done",
  dropped: "Dropped",
};
let data, dataAsText, tasksById, itemsByTask, dependantsByTask;

function loadData(text) {
  [data, dataAsText] = [JSON.parse(text), text];
  // relay leaves empty fields out.
  const withLists = (names) => (row) => names.forEach((name) => (row[name] ??= []));
  data.tasks.forEach(withLists(["after", "waiting_for", "spec", "may_change"]));
  data.items.forEach(withLists(["why", "risks", "dead_ends", "let_through", "actions", "files", "changes"]));
  // Of two tasks with one id, which is a rule error, relay's commands mean the first.
  tasksById = new Map(data.tasks.toReversed().map((task) => [task.id, task]));
  itemsByTask = groupBy(data.items, (item) => [item.task]);
  dependantsByTask = groupBy(data.tasks, (task) => task.after);

  const newestFirst = data.items.filter((item) => item.model).sort((a, b) => b.when.localeCompare(a.when));
  const unseen = newestFirst.filter((item) => item.is_new);
  data.awaiting = data.items.filter((item) => item.awaits);
  data.unseen = [...unseen.filter((item) => !item.since), ...unseen.filter((item) => item.since)];
  data.earlier = newestFirst.filter((item) => !item.is_new && !item.awaits && item.outcome !== "in progress");
  data.deadEnds = newestFirst.flatMap(({ dead_ends, task, model, when }) => dead_ends.map((text) => ({ text, task, model, when })));
}

const itemsOf = (task) => itemsByTask.get(task.id) ?? [];
const dependantsOf = (task) => dependantsByTask.get(task.id) ?? [];
const earlierThan = (task) => task.after.map((id) => tasksById.get(id)).filter(Boolean);
const isFinished = (task) => task.standing === "done" || task.standing === "dropped";
// It stays the same when the page is written anew.
const keyOf = (item) => [item.task, item.outcome, item.when, item.commit].join(" ");

function groupBy(rows, keysOf) {
  const groups = new Map();
  for (const row of rows) {
    for (const key of keysOf(row)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(row);
    }
  }
  return groups;
}

// The id that "T4", "t004" or "#T4:" stands for.
function asTaskId(word) {
  const digits = /^#?t0*(\d+)[:,.]?$/i.exec(word)?.[1];
  return digits && `T${digits.padStart(3, "0")}`;
}
