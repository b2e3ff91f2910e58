// The data, and the small pieces that all else is made of. Users' text only ever becomes text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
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
const PAGE = 25;
const SVG_TAGS = new Set(["svg", "defs", "marker", "path", "line", "circle", "title"]);

// relay leaves empty fields out.
const withLists = (names) => (row) => names.forEach((name) => (row[name] ??= []));
data.tasks.forEach(withLists(["after", "waiting_for", "spec", "may_change"]));
data.items.forEach(withLists(["why", "risks", "dead_ends", "let_through", "actions", "files", "changes"]));

// Of two tasks with one id, which is a rule error, relay's commands mean the first.
const tasksById = new Map(data.tasks.toReversed().map((task) => [task.id, task]));
const itemsByTask = groupBy(data.items, (item) => [item.task]);
const dependantsByTask = groupBy(data.tasks, (task) => task.after);
const itemsOf = (task) => itemsByTask.get(task.id) ?? [];
const dependantsOf = (task) => dependantsByTask.get(task.id) ?? [];
const earlierThan = (task) => task.after.map((id) => tasksById.get(id)).filter(Boolean);
const isFinished = (task) => task.standing === "done" || task.standing === "dropped";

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

function make(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function button(label, onClick, attributes = {}) {
  const node = make("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", onClick);
  return node;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const asClass = (word) => word.replace(/\W+/g, "-");
const quiet = (...parts) => parts.some(Boolean) && make("p", { class: "quiet" }, parts.filter(Boolean).join(" · "));
const badge = (word, tone = word) => word && make("span", { class: `badge ${asClass(tone)}` }, word);
const card = (tone, ...children) => make("li", { class: `card ${tone}` }, ...children);
const taskLink = (id, ...label) => (tasksById.has(id) ? make("a", { href: `#${id}` }, ...label) : make("span", {}, ...label));

// relay's own messages put commands in backticks.
const withCode = (text = "") => text && make("span", {}, text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? make("code", {}, piece) : piece)));

// Labelled values. A label with nothing to say is left out.
function facts(rows) {
  const filled = rows.map(([label, values]) => [label, [values].flat().filter(Boolean)]).filter(([, values]) => values.length);
  return make("dl", {}, filled.flatMap(([label, values]) => [make("dt", {}, label), ...values.map((value) => make("dd", {}, value))]));
}

// Draws one page at a time, since there may be thousands.
function paged(rows, draw) {
  const list = make("ul", {});
  const more = button("", () => {
    const first = extend(PAGE * 4);
    first.tabIndex = -1;
    first.focus(); // The button may be gone now.
  });
  function extend(count) {
    const drawn = rows.slice(list.children.length, list.children.length + count).map(draw);
    list.append(...drawn);
    more.textContent = `Show more (${(rows.length - list.children.length).toLocaleString("en")} left)`;
    if (list.children.length === rows.length) more.remove();
    return drawn[0];
  }
  const whole = make("div", {}, list, more);
  extend(PAGE);
  return whole;
}
