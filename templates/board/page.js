// Draw the sections, and draw them again as the filter changes.
const isFiltering = () => filterWords().length > 0;

function fill(section, ...nodes) {
  document.querySelector(`#${section} > div`).replaceChildren(...nodes.flat().filter(Boolean));
}

function showSection(section, isShown) {
  for (const element of document.querySelectorAll(`#${section}, nav a[href="#${section}"]`)) element.hidden = !isShown;
}

// While the filter is in use, a section with no match makes way for those that have one.
function fillList(section, rows, draw, whenEmpty = "None.", advice = null) {
  fill(section, rows.length ? [advice, paged(section, rows, draw)] : quiet(whenEmpty));
  showSection(section, rows.length > 0 || !isFiltering());
  document.querySelector(`nav a[href="#${section}"] b`)?.replaceChildren(rows.length ? rows.length.toLocaleString("en") : "");
}

function tasksByStanding(tasks) {
  const byStanding = groupBy(tasks, (task) => [task.standing]);
  return Object.keys(STANDINGS).filter((standing) => byStanding.has(standing)).map((standing) => {
    const own = byStanding.get(standing);
    const heading = make("h3", { class: standing }, `${STANDINGS[standing]} · ${own.length.toLocaleString("en")}`);
    return make("div", { "data-key": standing }, heading, paged(standing, own, taskCard));
  });
}

function drawTasks(tasks) {
  const matches = tasks.length ? paged("matches", tasks, matchedTaskCard) : quiet("No task matches.");
  fill("matches", isFiltering() && matches);
  fill("tasks", !isFiltering() && (tasks.length ? tasksByStanding(tasks) : quiet("No tasks yet. Add one with: relay task add")));
  showSection("matches", isFiltering());
  showSection("tasks", !isFiltering());
  document.getElementById("found").textContent = isFiltering() ? `${tasks.length.toLocaleString("en")} of ${counted(data.tasks.length, "task")}` : "";

  fill("graph", drawGraph(tasks));
  select(selected);
  showSection("graph", !isFiltering() || selected !== null || tasks.some(isLinked));
  document.getElementById("graph-controls").hidden = !data.tasks.some(isLinked);
}

const advice = (...parts) => make("p", { class: "advice" }, parts);

function drawPage() {
  const tasks = matching(data.tasks, taskCard, { inside: insideOfTask });
  const ofTasks = { tasks: new Set(tasks.map((task) => task.id)) };
  const items = (rows) => matching(rows, briefItemCard, { ...ofTasks, inside: insideOfItem });
  drawTasks(tasks);

  fill("run", data.runs.length > 0 && storyOfRuns());
  showSection("run", data.runs.length > 0 && !isFiltering());
  const awaiting = items(data.awaiting);
  const each = awaiting.length > 0 && advice(command("relay review --each"), " goes through these and then what is new, with one key for each.");
  fillList("attention", [...awaiting, ...matching(data.problems, problemCard)], (row) => (row.rule ? problemCard(row) : itemCard(row)), "Nothing needs you.", each);
  const seen = advice("Go through these with ", command("relay review --each"), ", or mark them all as seen with ", command("relay review --seen"), ".");
  fillList("new", items(data.unseen), (item) => (item.since ? handoffCard(item) : itemCard(item)), "Nothing is new.", seen);
  fillList("spec", matching(data.criteria, criterionCard), criterionCard, "SPEC.md has no acceptance criteria.");
  fillList("sessions", items(data.earlier), handoffCard);
  fillList("dead-ends", matching(data.deadEnds, deadEndCard, ofTasks), deadEndCard);
  fillList("decisions", matching(data.decisions, decisionCard), decisionCard);
}

// In the history, so that it is still there after Back or a reload.
const remember = () => history.replaceState({ filter: filterBox.value, folds }, "");

filterBox.addEventListener("input", () => {
  [selected, isChainAlone] = [null, false];
  pagesDrawn.clear();
  drawPage();
  remember();
  scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
});
filterBox.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  document.querySelector('section:not([hidden]) a[href^="#T"]')?.click();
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

loadData(document.getElementById("data").textContent);
filterBox.value = history.state?.filter ?? "";
drawPage();
followAddress();

// A file's name stays in view just under the bar, whose height depends on the width.
const bar = document.getElementById("bar");
new ResizeObserver(() => document.body.style.setProperty("--below-bar", `${bar.offsetHeight}px`)).observe(bar);
