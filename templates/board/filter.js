// The filter goes by the text on each card, and by what opening it would show: notes, risks, files and the like.
const filterBox = document.getElementById("filter");
const searchedText = new WeakMap();
const EXCERPT = { before: 30, after: 70 };

// Without case or accents, so that "cafe" finds "Café".
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const filterWords = () => plain(filterBox.value).split(/\s+/).filter(Boolean);
const nothing = (otherwise) => quiet(filterWords().length ? "Nothing matches." : otherwise);
const labelled = (lists) => Object.entries(lists).flatMap(([label, texts]) => [texts].flat().filter(Boolean).map((text) => [label, text]));

const insideOfItem = (item) =>
  labelled({
    File: [...item.files, ...(item.unsaved ?? [])],
    Risk: item.risks,
    Note: [...(item.notes ?? []), ...(item.context ?? [])],
    "Dead end": item.dead_ends,
    Finding: item.reviewer?.findings?.map((finding) => finding.why),
    Why: item.why,
    Summary: item.summary,
  });

const insideOfTask = (task) => [
  ...labelled({ Acceptance: task.acceptance, Notes: task.notes, Blocked: task.blocked, Rejected: task.rejected, Answers: task.answers }),
  ...itemsOf(task).flatMap(insideOfItem),
];

function textIn(element) {
  const pieces = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) pieces.push(walker.currentNode.data);
  return pieces.join(" ");
}

// A pattern for each word in the filter.
function filterPatterns() {
  return filterWords().map((word) => {
    // From a word's start, or "merged" would find "unmerged". Chinese and the like have no spaces to go by.
    const start = /^[a-z]/.test(word) ? "(?<![a-z])" : "";
    const literal = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return new RegExp(start + literal + (asTaskId(word) ? `|\\b${asTaskId(word)}\\b` : ""), "i");
  });
}

// A row also stays if it belongs to one of `tasks`. Those of a task that is named exactly come first.
function matching(rows, draw, { tasks = new Set(), inside = () => [] } = {}) {
  const patterns = filterPatterns();
  if (!patterns.length) return rows;
  // Several ids ask for each of those tasks; otherwise all the words must be there.
  const howMany = filterWords().every(asTaskId) ? "some" : "every";
  const isFound = (row) => {
    if (!searchedText.has(row)) searchedText.set(row, plain([textIn(draw(row)), ...inside(row).map(([, text]) => text)].join(" ")));
    return patterns[howMany]((one) => one.test(searchedText.get(row)));
  };
  const found = rows.filter((row) => tasks.has(row.task) || isFound(row));
  return [...found.filter(isNamedExactly), ...found.filter((row) => !isNamedExactly(row))];
}

function isNamedExactly(row) {
  const words = filterWords();
  return words.map(asTaskId).includes(row.id ?? row.task ?? "") || (words.length > 0 && plain(row.title ?? "") === words.join(" "));
}

// A task's card, with an excerpt for each word that was found only inside the task.
function matchedTaskCard(task) {
  const drawn = taskCard(task);
  for (const pattern of filterPatterns()) {
    if (pattern.test(plain(textIn(drawn)))) continue;
    const [label, text] = insideOfTask(task).find(([, one]) => pattern.test(plain(one))) ?? [];
    if (label) drawn.append(make("p", { class: "quiet" }, `${label}: `, excerpt(text, pattern)));
  }
  return drawn;
}

function excerpt(text, pattern) {
  // Letter by letter, since dropping accents moves the positions.
  const letters = [...text.replace(/\s+/g, " ")];
  const plainLetters = letters.map(plain);
  const letterAt = plainLetters.flatMap((one, index) => Array(one.length).fill(index));
  const match = pattern.exec(plainLetters.join(""));
  if (!match) return shortened(text);
  const [start, end] = [letterAt[match.index], letterAt[match.index + match[0].length - 1] + 1];
  const part = (from, to) => letters.slice(Math.max(0, from), to).join("");
  const [from, to] = [start - EXCERPT.before, end + EXCERPT.after];
  return [from > 0 && "…", part(from, start), make("mark", {}, part(start, end)), part(end, to), to < letters.length && "…"];
}
