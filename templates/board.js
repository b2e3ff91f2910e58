"use strict";
// Users' text only ever becomes text nodes, and each list draws one page at a time.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 25;
const GRAPH_NODES = 120;
const TIMELINE_SESSIONS = 150;
const STATES = { open: "Ready", claimed: "Claimed", waiting: "Waiting", blocked: "Blocked", done: "Done", dropped: "Dropped" };
const SVG_TAGS = new Set(["svg", "g", "rect", "text", "path", "line", "circle", "title"]);

function make(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const quiet = (...parts) => parts.some(Boolean) && make("p", { class: "quiet" }, parts.filter(Boolean).join(" · "));
const badge = (word) => word && make("span", { class: `badge ${word.replace(" ", "-")}` }, word);
const card = (tone, ...children) => make("li", { class: `card ${tone}` }, ...children);

function paged(items, draw) {
  if (!items.length) return quiet("None.");
  const list = make("ul", {});
  const more = make("button", { type: "button" });
  const extend = (count) => {
    list.append(...items.slice(list.children.length, list.children.length + count).map(draw));
    more.textContent = `Show more (${items.length - list.children.length} left)`;
    more.hidden = list.children.length === items.length;
  };
  more.addEventListener("click", () => extend(PAGE * 4));
  extend(PAGE);
  return make("div", {}, list, more);
}

function taskCard(task) {
  const urgent = !task.grade && task.priority !== "normal" && task.priority;
  const after = task.state === "waiting" && `after ${task.after.join(", ")}`;
  return card(task.state, make("b", {}, task.id), ` ${task.title} `, badge(task.proof), " ", badge(task.grade || urgent), quiet(task.holder, after, task.detail));
}

function columns(tasks) {
  const drawn = Object.entries(STATES).map(([state, label]) => {
    const own = tasks.filter((task) => task.state === state);
    return own.length && make("div", {}, make("h3", { class: state }, `${label} · ${own.length}`), paged(own, taskCard));
  });
  return tasks.length ? drawn.filter(Boolean) : [quiet("None.")];
}

// An edge that skips columns runs between the rows, or it would seem to end at a task that it passes.
function edge(from, to) {
  const bend = (x, start, end) => `C${x + 22},${start} ${x + 10},${end} ${x + 32},${end}`;
  const [x, start, end, between] = [from.x + 168, from.y + 14, to.y + 14, from.y + 33];
  const route = to.x - from.x === 200 ? bend(x, start, end) : `${bend(x, start, between)} H${to.x - 32} ${bend(to.x - 32, between, end)}`;
  return make("path", { d: `M${x},${start} ${route}` });
}

function graph(tasks) {
  const byId = new Map(data.tasks.map((task) => [task.id, task]));
  const needed = new Set(data.tasks.flatMap((task) => task.after));
  const linked = tasks.filter((task) => task.after.length || needed.has(task.id));
  const withEarlier = new Set(linked.flatMap((task) => [task, ...task.after.map((id) => byId.get(id))]));
  const shown = [...withEarlier].filter(Boolean).slice(0, GRAPH_NODES);
  if (!shown.length) return [quiet("No task waits for another.")];

  const depths = new Map();
  const depthOf = (task) => {
    if (!depths.has(task)) {
      depths.set(task, 0); // First, so that a circle ends.
      const earlier = task.after.map((id) => byId.get(id)).filter((one) => shown.includes(one));
      depths.set(task, Math.max(-1, ...earlier.map(depthOf)) + 1);
    }
    return depths.get(task);
  };
  const rows = [];
  const places = new Map();
  for (const task of shown) {
    const depth = depthOf(task);
    rows[depth] = (rows[depth] ?? 0) + 1;
    places.set(task.id, { x: depth * 200 + 2, y: rows[depth] * 38 - 36 });
  }
  const edges = shown.flatMap((task) =>
    task.after.filter((id) => places.has(id)).map((id) => edge(places.get(id), places.get(task.id))),
  );
  const nodes = shown.map((task) => {
    const { x, y } = places.get(task.id);
    const label = make("text", { x: 8, y: 18 }, `${task.id} ${task.title.slice(0, 18)}${task.title.length > 18 ? "…" : ""}`);
    const about = `${task.id} ${task.title}: ${STATES[task.state]}${task.after.length ? `, after ${task.after.join(", ")}` : ""}`;
    const clipped = make("svg", { x, y, width: 164, height: 28 }, label);
    return make("g", { class: task.state }, make("title", {}, about), make("rect", { x, y, width: 168, height: 28, rx: 5 }), clipped);
  });
  const size = { width: rows.length * 200 - 28, height: Math.max(...rows.filter(Boolean)) * 38 };
  const cut = withEarlier.size > shown.length && quiet(`Showing ${shown.length} of ${withEarlier.size}; filter to see others.`);
  return [cut, make("svg", size, ...edges, ...nodes)].filter(Boolean);
}

function timeline(sessions) {
  const shown = sessions.slice(0, TIMELINE_SESSIONS).reverse();
  if (!shown.length) return quiet("None.");
  const lanes = [...new Set(shown.map((session) => session.model))].flatMap((model) => {
    const dots = shown.map((session, index) => {
      const about = make("title", {}, `${session.when} ${session.task ?? ""} ${session.outcome}: ${session.summary}`);
      const cx = `${3 + (94 * (index + 0.5)) / shown.length}%`;
      return session.model === model && make("circle", { cx, cy: 13, r: 5, class: session.outcome.replace(/\W/g, "") }, about);
    });
    const count = dots.filter(Boolean).length;
    const track = make("line", { x1: 0, x2: "100%", y1: 13, y2: 13 });
    return [make("span", {}, model), make("svg", { width: "100%", height: 26, role: "img", "aria-label": `${count} sessions` }, track, ...dots)];
  });
  const span = quiet(`In order, from ${shown[0].when} to ${shown.at(-1).when}. A filled dot is a finished task.`);
  return make("div", { class: "lanes" }, ...lanes, span);
}

const attentionCard = (one) =>
  card(one.kind, make("b", {}, one.task), " ", badge(one.kind), ` ${one.detail} `, make("code", {}, one.fix),
    one.diff && make("details", {}, make("summary", {}, "The held change"), make("pre", { tabindex: 0 }, one.diff)));
const deadEndCard = (one) => card("", one.text, quiet(one.when, one.task, one.model));
const decisionCard = (one) =>
  card("", `${one.title} `, badge(!one.current && "superseded"), quiet(one.when, one.why, one.rejected && `Rejected: ${one.rejected}`));
const sessionCard = (one) => card(one.outcome.replace(/\W/g, ""), one.summary, quiet(one.when, one.model, one.task, one.outcome));

function draw() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = (items) =>
    items.filter((item) => words.every((word) => (item.haystack ??= Object.values(item).join(" ").toLowerCase()).includes(word)));
  const fill = (id, ...nodes) => document.querySelector(`#${id} > div`).replaceChildren(...nodes);
  const [tasks, sessions] = [matching(data.tasks), matching(data.sessions)];
  document.getElementById("attention").hidden = !data.attention.length;
  fill("attention", paged(matching(data.attention), attentionCard));
  fill("tasks", ...columns(tasks));
  fill("graph", ...graph(tasks));
  fill("timeline", timeline(sessions));
  fill("dead-ends", paged(matching(data.deadEnds), deadEndCard));
  fill("decisions", paged(matching(data.decisions), decisionCard));
  fill("sessions", paged(sessions, sessionCard));
}

const filter = document.getElementById("filter");
filter.addEventListener("input", draw);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && document.activeElement !== filter) {
    event.preventDefault();
    filter.focus();
  }
});
draw();
