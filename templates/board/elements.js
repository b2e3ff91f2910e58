// The small pieces that all else is made of. Users' text only ever becomes text nodes.
const PAGE = 25;
const SVG_TAGS = new Set(["svg", "defs", "marker", "path"]);

function make(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") node.style.cssText = value; // The page's policy forbids the attribute.
    else node.setAttribute(name, value);
  }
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
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const quiet = (...parts) => parts.some(Boolean) && make("p", { class: "quiet" }, joined(...parts));
const badge = (word, tone = word) => word && make("span", { class: `badge ${asClass(tone)}` }, word);
// By its key, place.js finds a card again after the page is drawn anew.
const card = (key, tone, ...children) => make("li", { class: `card ${tone}`, "data-key": key }, ...children);
const taskLink = (id, ...label) => (tasksById.has(id) ? make("a", { href: `#${id}` }, ...label) : make("span", {}, ...label));

// relay's own messages put commands in backticks.
const withCode = (text = "") => text && make("span", {}, text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? make("code", {}, piece) : piece)));

// A command that one click selects. A quoted "…" in it is a blank to fill in.
function command(text) {
  const [before, after] = text.split('"…"');
  if (after === undefined) return make("code", { class: "command" }, text);
  const withBlank = make("code", { class: "command" }, `${before}"`, make("mark", {}, "…"), `"${after}`);
  return make("span", {}, withBlank, " ", make("span", { class: "quiet hint" }, "Replace the … with your own words."));
}

// Labelled values. A label with nothing to say is left out.
function facts(rows) {
  const filled = rows.map(([label, values]) => [label, [values].flat().filter(Boolean)]).filter(([, values]) => values.length);
  return make("dl", {}, filled.flatMap(([label, values]) => [make("dt", {}, label), ...values.map((value) => make("dd", {}, value))]));
}

// The choices are kept in the history, so that they are still there after filtering, Back or a reload.
const folds = history.state?.folds ?? {};

// Its content is drawn only once it is opened, as it may be long.
function foldable(key, label, drawContent, isOpen) {
  const folded = make("details", { "data-key": key }, make("summary", {}, label));
  const draw = () => folded.open && folded.children.length === 1 && folded.append(drawContent());
  folded.open = folds[key] ?? isOpen;
  draw();
  folded.firstChild.addEventListener("click", () => {
    folds[key] = !folded.open;
    remember();
    // Folding a long file from its sticky name would leave the reader far below it.
    if (folded.open) requestAnimationFrame(() => folded.scrollIntoView({ block: "nearest" }));
  });
  folded.addEventListener("toggle", draw);
  return folded;
}

// For each list, how many rows it had and how many of them were drawn.
const pagesDrawn = new Map();

// Draws one page at a time, since there may be thousands.
function paged(key, rows, draw) {
  const list = make("ul", {});
  const more = button("", () => {
    const first = extend(PAGE * 4);
    first.tabIndex = -1;
    first.focus(); // The button may be gone now.
  });
  function extend(count) {
    const drawn = rows.slice(list.children.length, list.children.length + count).map((row) => draw(row));
    list.append(...drawn);
    pagesDrawn.set(key, { drawn: list.children.length, total: rows.length });
    more.textContent = `Show more (${(rows.length - list.children.length).toLocaleString("en")} left)`;
    if (list.children.length === rows.length) more.remove();
    return drawn[0];
  }
  const whole = make("div", {}, list, more);
  // Rows that have arrived since must not push out the one that is being read.
  const { drawn = 0, total = rows.length } = pagesDrawn.get(key) ?? {};
  extend(Math.max(PAGE, drawn + Math.min(Math.max(0, rows.length - total), PAGE * 4)));
  return whole;
}
