// The filter goes by the text on each card, so it never matches what a person cannot see.
const filterBox = document.getElementById("filter");
const textOfCards = new Map();

// Without case or accents, so that "cafe" finds "Café".
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const filterWords = () => plain(filterBox.value).split(/\s+/).filter(Boolean);
const nothing = (otherwise) => quiet(filterWords().length ? "Nothing matches." : otherwise);

function textOnCard(row, draw) {
  if (!textOfCards.has(row)) {
    const pieces = [];
    const walker = document.createTreeWalker(draw(row), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) pieces.push(walker.currentNode.data);
    textOfCards.set(row, plain(pieces.join(" ")));
  }
  return textOfCards.get(row);
}

// A row also stays if it belongs to one of `tasks`. Those of a task that is named exactly come first.
function matching(rows, draw, tasks = new Set()) {
  const words = filterWords();
  if (!words.length) return rows;
  const ids = words.map(asTaskId);
  // From a word's start, or "merged" would find "unmerged". Chinese and the like have no spaces to go by.
  const patterns = words.map((word, index) => {
    const start = /^[a-z]/.test(word) ? "(?<![a-z])" : "";
    const literal = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return new RegExp(start + literal + (ids[index] ? `|\\b${ids[index]}\\b` : ""), "i");
  });
  // Several ids ask for each of those tasks; otherwise all the words must be there.
  const isFound = (text) => (ids.every(Boolean) ? patterns.some((one) => one.test(text)) : patterns.every((one) => one.test(text)));
  const found = rows.filter((row) => tasks.has(row.task) || isFound(textOnCard(row, draw)));
  return [...found.filter(isNamedExactly), ...found.filter((row) => !isNamedExactly(row))];
}

function isNamedExactly(row) {
  const words = filterWords();
  return words.map(asTaskId).includes(row.id ?? row.task ?? "") || (words.length > 0 && plain(row.title ?? "") === words.join(" "));
}
