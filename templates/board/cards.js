// One card for each kind of row.
const CARD_TEXT = 160;
const ITEM_TEXT = 600;

// On a card that opens on the whole text.
function shortened(text = "", most = CARD_TEXT) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most).join("")}… (open it for the rest)` : text;
}

// A grade, or a criterion's state, as a person reads it.
const gradeInWords = (grade) => grade.replace(/\bproved\b/, "tested").replace("unknown", "proof unknown");

function taskBadges(task) {
  const finish = task.status === "done" && itemsOf(task).find((item) => item.outcome === "done");
  const grade = task.status === "done" && (finish?.proof ?? (finish?.evidence ? "no proof" : "no evidence"));
  const signOff = itemsOf(task).some((item) => item.sign_off);
  const priority = !isFinished(task) && task.priority !== "normal" && task.priority;
  const isNew = itemsOf(task).some((item) => item.is_new);
  return [badge(isNew && "new"), badge(STANDINGS[task.standing], task.standing), badge(grade && (finish?.no_code_changed ? "no code changed" : gradeInWords(grade)), grade), badge(priority), badge(task.rejected && "rejected"), badge(signOff && "sign-off")];
}

function taskCard(task) {
  const holder = task.standing === "claimed" && `claimed by ${task.holder}`;
  const waiting = task.waiting_for.length && `waits for ${task.waiting_for.join(", ")}`;
  const label = [make("b", {}, task.id), ` ${task.title}`];
  const title = tasksById.get(task.id) === task ? taskLink(task.id, ...label) : [...label, " ", badge("its id is taken", "error")];
  return card(task.id, `task ${task.standing}`, make("p", {}, title), make("p", {}, taskBadges(task)), quiet(holder, shortened(waiting || ""), shortened(task.blocked)));
}

const itemTone = (item) => (item.since ? "superseded" : asClass(item.awaits ?? item.proof ?? item.outcome));
const itemBadges = (item) => [badge(item.is_new && "new"), badge(item.in_words, itemTone(item))];

function itemHeading(item) {
  const title = item.task ? taskLink(item.task, make("b", {}, item.task), ` ${item.title ?? ""}`) : make("b", {}, "No task");
  return make("p", {}, title, " ", itemBadges(item));
}

// A handoff, or something that awaits a person: all that is known of it, beside its code.
// In a task's dialog, what was asked stands above it already.
function itemCard(item, { isInItsTask = false } = {}) {
  const task = isInItsTask ? undefined : tasksById.get(item.task);
  const details = facts([
    ["Why", item.why],
    ["Acceptance", task?.acceptance],
    ["Task's notes", task?.notes && shortened(task.notes, ITEM_TEXT)],
    ["Answers", task?.answers],
    ["Summary", !item.why.includes(item.summary) && item.summary],
    ["Its last words", item.last_words],
    ["Review", item.reviewer?.in_words],
    ["Asked", item.reviewer?.asked?.map((asked) => `${asked.quote} → ${asked.where || "nowhere"}`)],
    ["Findings", item.reviewer?.findings?.map(findingInWords)],
    ["Opinion", item.reviewer?.opinion],
    ["Risks", item.risks],
    ["Evidence", item.evidence],
    ["Proof", item.reason && withCode([item.proof && gradeInWords(item.proof), item.reason].filter(Boolean).join(": "))],
    ["New code", item.facts?.map((fact) => withCode(fact))],
    ["Dead ends", item.dead_ends],
    ["Context", item.context],
    ["Notes", item.notes],
    [item.approved_by ? `Approved by ${item.approved_by}` : "Let through", item.let_through],
    ["Built on", item.built_on?.map((id) => taskLink(id, id))],
    ["By hand meanwhile", item.meanwhile],
    ["Adds dependencies", item.added_dependencies?.join(", ")],
    ["To install", item.install && command(item.install.join(" && "))],
    ["Pull request", item.pull_request],
    ["Branch", item.branch],
    ["Worktree", item.worktree],
    [item.worktree ? "Queued there" : "Adds to the queue", item.queued],
    [item.outcome === "held" ? "Saved as" : "Commit", item.commit && make("code", {}, item.commit.slice(0, 7))],
    ...item.actions.map((action) => [action.label, command(action.command)]),
  ]);
  const heading = isInItsTask ? make("p", {}, itemBadges(item)) : itemHeading(item);
  const about = make("div", { class: "about" }, heading, quiet(item.model, localTime(item.when)), details);
  heightsOfAbout.observe(about);
  return card(keyOf(item), `item ${itemTone(item)}`, about, codeOf(item));
}

// What is said of a change stays in view beside a long diff. The style needs its height for that.
const heightsOfAbout = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.isConnected) target.style.setProperty("--height", `${target.offsetHeight}px`);
    else heightsOfAbout.unobserve(target);
  }
});

function findingInWords({ kind, why, quote, test, file, line, mended }) {
  const evidence = file ? `${file}:${line}` : quote || test;
  return `${mended ? `Was ${kind}, now mended` : kind}: ${why}${evidence && ` (${evidence})`}`;
}

function briefItemCard(item) {
  return card(keyOf(item), `task ${itemTone(item)}`, itemHeading(item), make("p", {}, shortened(item.summary)), quiet(item.model, localTime(item.when), item.commit?.slice(0, 7)));
}

// An item that has no task to open is drawn whole.
const handoffCard = (item) => (tasksById.has(item.task) ? briefItemCard(item) : itemCard(item));

function problemCard(problem) {
  const heading = make("p", {}, make("b", {}, problem.rule), " ", badge(problem.level === "error" ? "rule error" : "warning", problem.level));
  return card(problem.text, problem.level, heading, facts([["Where", withCode(problem.text)], ["Fix", withCode(problem.fix)]]));
}

function criterionCard(criterion) {
  const tasks = criterion.tasks.flatMap((id) => [" ", taskLink(id, id)]);
  return card(criterion.number, asClass(criterion.state), `${criterion.number}. ${criterion.text} `, badge(gradeInWords(criterion.state), criterion.state), badge(criterion.is_reviewed && "reviewed"), tasks);
}

function deadEndCard(deadEnd) {
  const about = make("p", { class: "quiet" }, deadEnd.task && taskLink(deadEnd.task, deadEnd.task), ` ${deadEnd.model} · ${localTime(deadEnd.when)}`);
  return card(`${deadEnd.task} ${deadEnd.text}`, "", make("p", {}, deadEnd.text), about);
}

function decisionCard(decision) {
  const heading = make("p", {}, `${decision.title} `, badge(!decision.current && "superseded"));
  return card(decision.title, "", heading, quiet(decision.when), facts([["Why", decision.why], ["Rejected", decision.rejected]]));
}
