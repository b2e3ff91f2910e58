// One card for each kind of row.
const CARD_TEXT = 160;

// On a card that opens on the whole text.
function shortened(text = "") {
  const letters = [...text];
  return letters.length > CARD_TEXT ? `${letters.slice(0, CARD_TEXT).join("")}… (open it for the rest)` : text;
}

// A grade, or a criterion's state, as a person reads it.
const gradeInWords = (grade) => grade.replace(/\bproved\b/, "tested").replace("unknown", "proof unknown");

function taskBadges(task) {
  const finish = task.status === "done" && itemsOf(task).find((item) => item.outcome === "done");
  const grade = task.status === "done" && (finish?.proof ?? (finish?.evidence ? "no proof" : "no evidence"));
  const signOff = itemsOf(task).some((item) => item.sign_off);
  const priority = !isFinished(task) && task.priority !== "normal" && task.priority;
  return [badge(STANDINGS[task.standing], task.standing), badge(grade && (finish?.no_code_changed ? "no code changed" : gradeInWords(grade)), grade), badge(priority), badge(task.rejected && "rejected"), badge(signOff && "sign-off")];
}

function taskCard(task) {
  const holder = task.standing === "claimed" && `claimed by ${task.holder}`;
  const waiting = task.waiting_for.length && `waits for ${task.waiting_for.join(", ")}`;
  const label = [make("b", {}, task.id), ` ${task.title}`];
  const title = tasksById.get(task.id) === task ? taskLink(task.id, ...label) : [...label, " ", badge("its id is taken", "error")];
  return card(`task ${task.standing}`, make("p", {}, title), make("p", {}, taskBadges(task)), quiet(holder, shortened(waiting || ""), shortened(task.blocked)));
}

const itemTone = (item) => (item.since ? "superseded" : asClass(item.awaits ?? item.proof ?? item.outcome));

function itemHeading(item) {
  const title = item.task ? taskLink(item.task, make("b", {}, item.task), ` ${item.title ?? ""}`) : make("b", {}, "No task");
  return make("p", {}, title, " ", badge(item.in_words, itemTone(item)));
}

// A handoff, or something that awaits a person, with nothing left out.
function itemCard(item, heading = itemHeading(item)) {
  const details = facts([
    ["Why", item.why],
    ["Summary", !item.why.includes(item.summary) && item.summary],
    ["Evidence", item.evidence],
    ["Proof", item.reason && [item.proof && gradeInWords(item.proof), item.reason].filter(Boolean).join(": ")],
    ["New code", item.facts],
    ["Its last words", item.last_words],
    ["Review", item.reviewer?.in_words],
    ["Asked", item.reviewer?.asked?.map((asked) => `${asked.quote} → ${asked.where || "nowhere"}`)],
    ["Findings", item.reviewer?.findings?.map(findingInWords)],
    ["Opinion", item.reviewer?.opinion],
    ["Risks", item.risks],
    ["Dead ends", item.dead_ends],
    ["Context", item.context],
    ["Notes", item.notes],
    [item.approved_by ? `Approved by ${item.approved_by}` : "Let through", item.let_through],
    ["Files", changedFiles(item)],
    ["Adds dependencies", item.added_dependencies?.join(", ")],
    ["To install", item.install && make("code", { class: "command" }, item.install.join(" && "))],
    ["Branch", item.branch],
    ["Worktree", item.worktree],
    ["Only in the worktree", withMoves(item.unsaved, item.moves)],
    ["Queued there", item.queued],
    [item.outcome === "held" ? "Saved as" : "Commit", item.commit && make("code", {}, item.commit.slice(0, 7))],
    ...item.actions.map((action) => [action.label, make("code", { class: "command" }, action.command)]),
  ]);
  return card(itemTone(item), heading, quiet(item.model, item.when), details, item.diff && foldedDiff(item));
}

function findingInWords({ kind, why, quote, test, file, line, mended }) {
  const evidence = file ? `${file}:${line}` : quote || test;
  return `${mended ? `Was ${kind}, now mended` : kind}: ${why}${evidence && ` (${evidence})`}`;
}

function handoffCard(item) {
  if (!tasksById.has(item.task)) return itemCard(item); // There is no task to open.
  return card(`task ${itemTone(item)}`, itemHeading(item), make("p", {}, shortened(item.summary)), quiet(item.model, item.when, item.commit?.slice(0, 7)));
}

function changedFiles(item) {
  if (!item.changes.length) return withMoves(item.files, item.moves).join(", ");
  const deletedFirst = [...item.changes].sort((a, b) => (b.kind === "deleted") - (a.kind === "deleted"));
  return paged(deletedFirst, (change) => make("li", {}, fileLabel(change)));
}

// As `with_moves` in wording.py: one name in place of the two paths of a moved file.
function withMoves(paths = [], moves = {}) {
  const pairs = Object.entries(moves).filter((pair) => pair.every((path) => paths.includes(path)));
  const moved = new Set(pairs.flat());
  return [...pairs.map((pair) => pair.join(" → ")), ...paths.filter((path) => !moved.has(path))];
}

function fileLabel({ path, old_path, kind, lines_added, lines_removed }) {
  const withoutLines = old_path ? " no lines changed " : " no lines of text ";
  const counts = lines_added || lines_removed ? ` +${lines_added} −${lines_removed} ` : withoutLines;
  return [make("code", {}, old_path ? `${old_path} → ${path}` : path), make("span", { class: "quiet" }, counts), badge(kind !== "changed" && kind)];
}

function problemCard(problem) {
  const heading = make("p", {}, make("b", {}, problem.rule), " ", badge(problem.level === "error" ? "rule error" : "warning", problem.level));
  return card(problem.level, heading, facts([["Where", withCode(problem.text)], ["Fix", withCode(problem.fix)]]));
}

function criterionCard(criterion) {
  const tasks = criterion.tasks.flatMap((id) => [" ", taskLink(id, id)]);
  return card(asClass(criterion.state), `${criterion.number}. ${criterion.text} `, badge(gradeInWords(criterion.state), criterion.state), badge(criterion.is_reviewed && "reviewed"), tasks);
}

function deadEndCard(deadEnd) {
  const about = make("p", { class: "quiet" }, deadEnd.task && taskLink(deadEnd.task, deadEnd.task), ` ${deadEnd.model} · ${deadEnd.when}`);
  return card("", make("p", {}, deadEnd.text), about);
}

function decisionCard(decision) {
  const heading = make("p", {}, `${decision.title} `, badge(!decision.current && "superseded"));
  return card("", heading, quiet(decision.when), facts([["Why", decision.why], ["Rejected", decision.rejected]]));
}
