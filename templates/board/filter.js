// The filter goes by the text on each card, so it never matches what a person cannot see.
const filterBox = document.getElementById("filter");
const textOfCards = new Map();

const filterWords = () => filterBox.value.toLowerCase().split(/\s+/).filter(Boolean);
const nothing = (otherwise) => quiet(filterWords().length ? "Nothing matches." : otherwise);

function textOnCard(row, draw) {
  if (!textOfCards.has(row)) {
    const pieces = [];
    const walker = document.createTreeWalker(draw(row), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) pieces.push(walker.currentNode.data);
    textOfCards.set(row, pieces.join(" ").toLowerCase());
  }
  return textOfCards.get(row);
}

// A row also stays if it belongs to one of `tasks`. Those of a task that is named by its id come first.
function matching(rows, draw, tasks = new Set()) {
  const words = filterWords();
  if (!words.length) return rows;
  const ids = words.map(asTaskId);
  // From a word's start, or "proved" would find "unproved". Chinese and the like have no spaces to go by.
  const patterns = words.map((word, index) => {
    const start = /^[a-z]/.test(word) ? "(?<![a-z])" : "";
    const literal = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return new RegExp(start + literal + (ids[index] ? `|\\b${ids[index]}\\b` : ""), "i");
  });
  const found = rows.filter((row) => tasks.has(row.task) || patterns.every((pattern) => pattern.test(textOnCard(row, draw))));
  const isNamed = (row) => ids.includes(row.id ?? row.task ?? "");
  return [...found.filter(isNamed), ...found.filter((row) => !isNamed(row))];
}
