// Follow the file as relay rewrites it. A page from file:// may not fetch itself, but it may load
// itself in a hidden frame, where answer.js hands the data over.
const SOONEST_LOOK = 2_000;
const LATEST_LOOK = { working: 10_000, idle: 30_000 };
const LONGEST_ANSWER = 15_000;
// The newest that the file has had. It is ahead of the page while a redraw would disturb the reader.
let newest = { text: dataAsText, made: document.getElementById("data").dataset.made };
let shownAsOf = newest.made;
let pause = SOONEST_LOOK;
let frame = null;
let timer = null;
let isFollowing = true;
let isPressed = false;

function look() {
  if (frame) return;
  clearTimeout(timer);
  if (document.hidden) return; // It looks again as soon as it is shown.
  const name = document.querySelector('meta[name="frame"]').content;
  // With a query, or a browser may take it for a page that contains itself, or serve an old copy.
  frame = make("iframe", { name, hidden: "", sandbox: "allow-scripts", src: `?${Date.now()}` });
  document.body.append(frame);
  timer = setTimeout(() => hear(null), LONGEST_ANSWER);
}

// The longer nothing changes, the less often it looks.
function hear(answer) {
  clearTimeout(timer);
  frame.remove();
  [frame, isFollowing] = [null, answer !== null];
  const latest = data.runs[0]?.state === "working" ? LATEST_LOOK.working : LATEST_LOOK.idle;
  pause = answer && answer.made !== newest.made ? SOONEST_LOOK : Math.min(pause * 1.5, latest);
  timer = setTimeout(look, pause);
  newest = answer ?? newest;
  catchUp();
}

// The filter's own box is never redrawn, so a selection in there is safe.
const hasSelection = () => document.activeElement !== filterBox && !getSelection().isCollapsed;

function catchUp() {
  if (newest.text !== dataAsText && !hasSelection() && !isPressed) {
    keepingPlace(() => {
      loadData(newest.text);
      selected = tasksById.get(selected?.id) ?? null;
      isChainAlone &&= selected !== null;
      drawPage();
      if (dialog.open) drawTask(asTaskId(location.hash.slice(1)));
    });
  }
  const isBehind = newest.text !== dataAsText;
  if (!isBehind) shownAsOf = newest.made;
  say("age", `Written ${ago(shownAsOf)}, ${localTime(shownAsOf)}`);
  const waiting = isBehind && hasSelection() && "There is news. It is shown once no text is selected.";
  say("notice", waiting || (isFollowing ? "" : "This page cannot follow its file. Reload it to see any news."));
}

// Writing the same words again would end a selection of them, and make a screen reader repeat them.
function say(id, words) {
  const element = document.getElementById(id);
  if (element.textContent !== words) element.textContent = words;
}

addEventListener("message", (event) => frame && event.source === frame.contentWindow && hear(event.data));
addEventListener("focus", look);
document.addEventListener("visibilitychange", look);
// A redraw between a press and its release would swallow the click.
addEventListener("pointerdown", () => (isPressed = true));
for (const kind of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(kind, () => {
    isPressed = false;
    setTimeout(catchUp);
  });
}
document.addEventListener("selectionchange", catchUp);
timer = setTimeout(look, pause);
catchUp();
