// Draw the sections, and draw them again as the filter changes.
const awaiting = data.items.filter((item) => item.awaits);
const newestFirst = data.items.filter((item) => item.model).sort((a, b) => b.when.localeCompare(a.when));
const handoffs = newestFirst.filter((item) => item.outcome !== "in progress");
const deadEnds = newestFirst.flatMap(({ dead_ends, task, model, when }) => dead_ends.map((text) => ({ text, task, model, when })));

function fill(section, ...nodes) {
  document.querySelector(`#${section} > div`).replaceChildren(...nodes.flat().filter(Boolean));
}

function fillList(section, rows, draw, whenEmpty = "None.") {
  fill(section, rows.length ? paged(rows, draw) : nothing(whenEmpty));
}

function tasksByState(tasks) {
  const byStanding = groupBy(tasks, (task) => [task.standing]);
  const named = isNamedExactly(tasks[0]) && tasks[0].standing;
  const states = [...new Set([named, ...Object.keys(STANDINGS)])].filter((state) => byStanding.has(state));
  return states.map((state) => {
    const own = byStanding.get(state);
    return make("div", {}, make("h3", { class: state }, `${STANDINGS[state]} · ${own.length.toLocaleString("en")}`), paged(own, taskCard));
  });
}

// The cards of an item differ from section to section, and so does the text to filter by.
const copies = (rows) => rows.map((row) => ({ ...row }));
const needsYou = [...copies(awaiting), ...data.problems];
const needsYouCard = (row) => (row.rule ? problemCard(row) : itemCard(row));

function drawPage() {
  const tasks = matching(data.tasks, taskCard);
  const ids = new Set(tasks.map((task) => task.id));
  const sessions = matching(handoffs, handoffCard, ids);
  fillList("attention", matching(needsYou, needsYouCard, ids), needsYouCard, "Nothing needs you.");
  fill("tasks", tasks.length ? tasksByState(tasks) : nothing("No tasks yet. Add one with: relay task add"));
  fill("graph", drawGraph(tasks));
  select(selected);
  fillList("spec", matching(data.criteria, criterionCard), criterionCard, "SPEC.md has no acceptance criteria.");
  fill("timeline", sessions.length ? timeline(sessions) : nothing("None."));
  fillList("sessions", sessions, handoffCard);
  fillList("dead-ends", matching(deadEnds, deadEndCard, ids), deadEndCard);
  fillList("decisions", matching(data.decisions, decisionCard), decisionCard);
  const found = filterWords().length ? `${tasks.length.toLocaleString("en")} of ${counted(data.tasks.length, "task")}` : "";
  document.getElementById("found").textContent = found;
}

// In the history, so that it is still there after Back or a reload.
const remember = () => history.replaceState({ filter: filterBox.value, folds }, "");

filterBox.addEventListener("input", () => {
  [selected, isChainAlone] = [null, false];
  drawPage();
  remember();
  scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
});
filterBox.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  (document.querySelector("#tasks a") ?? document.querySelector('main a[href^="#T"]'))?.click();
});
showFinished.addEventListener("change", drawPage);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !dialog.open && document.activeElement !== filterBox) {
    event.preventDefault();
    filterBox.focus({ preventScroll: true });
  }
});
addEventListener("hashchange", () => {
  remember();
  followAddress();
});

if (needsYou.length) document.querySelector('nav a[href="#attention"]').append(` · ${needsYou.length}`);
document.getElementById("graph-controls").hidden = !data.tasks.some(isLinked);
filterBox.value = history.state?.filter ?? "";
drawPage();
followAddress();

// A file's name stays in view just under the bar, whose height depends on the width.
const bar = document.getElementById("bar");
new ResizeObserver(() => document.body.style.setProperty("--below-bar", `${bar.offsetHeight}px`)).observe(bar);
