// Which task waits for which. Arrows run from a task to those that come after it.
const MOST_NODES = 150;
const NODE = { width: 190, height: 58 };
const GAP = { x: 52, y: 16 };
const showFinished = document.getElementById("show-finished");
let selected = null;
// Whether the graph has only the chain of the selected task.
let isChainAlone = false;

const isLinked = (task) => task.after.length > 0 || dependantsOf(task).length > 0;

// The task and all that can be reached from it, the nearest first.
function reachable(task, neighboursOf) {
  const found = new Set([task]);
  for (const one of found) neighboursOf(one).forEach((neighbour) => found.add(neighbour));
  return found;
}

const chainOf = (task) => new Set([...reachable(task, earlierThan), ...reachable(task, dependantsOf)]);

// Each task stands right of all that it waits for, and level with them where there is room.
function layOut(tasks) {
  const shown = new Set(tasks);
  const before = (task) => earlierThan(task).filter((one) => shown.has(one));
  const neighbours = (task) => [...before(task), ...dependantsOf(task).filter((one) => shown.has(one))];
  const columns = new Map();
  function columnOf(task) {
    if (!columns.has(task)) {
      columns.set(task, 0); // First, so that a circle ends.
      columns.set(task, Math.max(-1, ...before(task).map(columnOf)) + 1);
    }
    return columns.get(task);
  }

  const rows = new Map();
  let top = 0;
  function wantedRow(task) {
    const placed = before(task).filter((one) => rows.has(one));
    return placed.length ? Math.floor(placed.reduce((sum, one) => sum + rows.get(one), 0) / placed.length) : top;
  }
  // Groups that have nothing to do with each other stand one below the other.
  for (const task of tasks) {
    if (rows.has(task)) continue;
    const group = groupBy(reachable(task, neighbours), (one) => [columnOf(one)]);
    for (const column of [...group.keys()].sort((a, b) => a - b)) {
      let free = top;
      for (const one of group.get(column).sort((a, b) => wantedRow(a) - wantedRow(b))) {
        rows.set(one, Math.max(free, wantedRow(one)));
        free = rows.get(one) + 1;
      }
    }
    top = Math.max(...rows.values()) + 1;
  }
  const place = (task) => ({ x: columnOf(task) * (NODE.width + GAP.x), y: rows.get(task) * (NODE.height + GAP.y) });
  return new Map(tasks.map((task) => [task, place(task)]));
}

// One that skips columns runs between the rows, or it would seem to end at a task that it passes.
function arrowPath(from, to) {
  if (to.x <= from.x) return arrowBackwards(from, to);
  const bend = (x, start, end) => `C${x + 22},${start} ${x + 18},${end} ${x + GAP.x - 12},${end}`;
  const [x, start, end] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
  const between = from.y + NODE.height + GAP.y / 2;
  const route = to.x - x === GAP.x ? bend(x, start, end) : `${bend(x, start, between)} H${to.x - GAP.x} ${bend(to.x - GAP.x, between, end)}`;
  return `M${x},${start} ${route} H${to.x - 1}`;
}

// Only in a circle, which is a rule error.
function arrowBackwards(from, to) {
  const below = Math.max(from.y, to.y) + NODE.height + GAP.y - 2;
  return `M${from.x + NODE.width * 0.6},${from.y + NODE.height} V${below} H${to.x + NODE.width * 0.4} V${to.y + NODE.height}`;
}

function drawArrows(places, size) {
  const head = { id: "head", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 10, markerHeight: 10, markerUnits: "userSpaceOnUse", orient: "auto" };
  const arrows = [];
  for (const [task, place] of places) {
    for (const earlier of earlierThan(task).filter((one) => places.has(one))) {
      const d = arrowPath(places.get(earlier), place);
      arrows.push(make("path", { class: "arrow", d, "marker-end": "url(#head)", "data-from": earlier.id, "data-to": task.id }));
    }
  }
  return make("svg", { ...size, "aria-hidden": true }, make("defs", {}, make("marker", head, make("path", { d: "M0,0 L10,5 L0,10 z" }))), arrows);
}

function drawNode(task, { x, y }) {
  const label = [make("span", {}, make("b", {}, task.id), ` ${STANDINGS[task.standing]}`), make("span", {}, task.title)];
  const style = `left: ${x}px; top: ${y}px; width: ${NODE.width}px; height: ${NODE.height}px`;
  const attributes = { class: `node ${task.standing}`, style, title: task.title, "data-task": task.id, "data-key": task.id };
  return button(label, () => (task === selected ? (location.hash = task.id) : select(task)), attributes);
}

function drawGraph(matching) {
  const wanted = new Set(selected ? chainOf(selected) : []);
  for (const task of isChainAlone ? [] : matching.filter(isLinked)) [task, ...earlierThan(task), ...dependantsOf(task)].forEach((one) => wanted.add(one));
  const unfolded = [...wanted].filter((task) => showFinished.checked || isChainAlone || !isFinished(task));
  const kept = new Set(unfolded.slice(0, MOST_NODES));
  const note = quiet(
    wanted.size > unfolded.length && `${counted(wanted.size - unfolded.length, "finished task")} folded away`,
    unfolded.length > kept.size && `Showing ${kept.size} of ${counted(unfolded.length, "task")}; filter to see others`,
  );
  if (!kept.size) return [note || nothing("No task waits for another.")];

  const places = layOut(data.tasks.filter((task) => kept.has(task)));
  const furthest = (axis) => Math.max(...[...places.values()].map((place) => place[axis]));
  const size = { width: furthest("x") + NODE.width + GAP.x, height: furthest("y") + NODE.height + GAP.y };
  const nodes = [...places].map(([task, place]) => drawNode(task, place));
  return [note, make("div", { class: "scroll" }, make("div", { class: "canvas" }, drawArrows(places, size), nodes))];
}

function select(task) {
  selected = task;
  const [earlier, later] = [earlierThan, dependantsOf].map((way) => (task ? reachable(task, way) : new Set()));
  const mark = (element, ...ids) => {
    const isIn = [earlier, later].some((side) => ids.every((id) => side.has(tasksById.get(id))));
    element.classList.toggle("in-chain", isIn);
    element.classList.toggle("faded", Boolean(task) && !isIn);
  };
  for (const node of document.querySelectorAll(".node")) {
    mark(node, node.dataset.task);
    node.setAttribute("aria-pressed", node.dataset.task === task?.id);
  }
  for (const arrow of document.querySelectorAll(".arrow")) mark(arrow, arrow.dataset.from, arrow.dataset.to);

  const line = document.getElementById("chain");
  if (!task) return line.replaceChildren("Select a task to highlight its chain, and again to open it.");
  const words = ` comes after ${counted(earlier.size - 1, "task")}, and before ${later.size - 1}.`;
  line.replaceChildren(taskLink(task.id, `${task.id} ${shortened(task.title)}`), words, " ", button("Show all", showWholeGraph));
}

function showWholeGraph() {
  const node = `.node[data-task="${selected.id}"]`;
  [selected, isChainAlone] = [null, false];
  drawPage();
  (document.querySelector(node) ?? showFinished).focus();
}

function showInGraph(task) {
  [selected, isChainAlone] = [task, true];
  drawPage();
  const node = document.querySelector(`.node[data-task="${task.id}"]`);
  node.focus();
  node.scrollIntoView({ block: "center", inline: "center" });
}

document.getElementById("graph").addEventListener("keydown", (event) => event.key === "Escape" && selected && showWholeGraph());
