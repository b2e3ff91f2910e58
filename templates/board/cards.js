// One card for each kind of row.
const CARD_TEXT = 160;

// On a card that opens on the whole text.
function shortened(text = "") {
  const letters = [...text];
  return letters.length > CARD_TEXT ? `${letters.slice(0, CARD_TEXT).join("")}… (open it for the rest)` : text;
}

function taskBadges(task) {
  const finish = task.status === "done" && itemsOf(task).find((item) => item.outcome === "done");
  const grade = task.status === "done" && (finish?.proof ?? (finish?.evidence ? "no proof" : "no evidence"));
  const priority = !isFinished(task) && task.priority !== "normal" && task.priority;
  return [badge(STATES[task.state], task.state), badge(grade === "unknown" ? "proof unknown" : grade, grade), badge(priority), badge(task.rejected && "rejected")];
}

function taskCard(task) {
  const holder = task.state === "claimed" && `claimed by ${task.holder}`;
  const waiting = task.waiting_for.length && `waits for ${task.waiting_for.join(", ")}`;
  const title = taskLink(task.id, make("b", {}, task.id), ` ${shortened(task.title)}`);
  return card(`task ${task.state}`, make("p", {}, title), make("p", {}, taskBadges(task)), quiet(holder, shortened(waiting || ""), shortened(task.blocked)));
}

const itemTone = (item) => asClass(item.awaits ?? item.proof ?? item.outcome);

function itemHeading(item) {
  const title = item.task ? taskLink(item.task, make("b", {}, item.task), ` ${item.title ?? ""}`) : make("b", {}, "No task");
  return make("p", {}, title, " ", badge(item.standing, itemTone(item)));
}

// A handoff, or something that awaits a person, with nothing left out.
function itemCard(item, heading = itemHeading(item)) {
  const details = facts([
    ["Why", item.why],
    ["Summary", !item.why.includes(item.summary) && item.summary],
    ["Evidence", item.evidence],
    ["Proof", item.reason && [item.proof, item.reason].filter(Boolean).join(": ")],
    ["Risks", item.risks],
    ["Dead ends", item.dead_ends],
    ["Context", item.context],
    ["Notes", item.notes],
    [item.approved_by ? `Approved by ${item.approved_by}` : "Let through", item.let_through],
    ["Files", changedFiles(item)],
    [item.outcome === "held" ? "Saved as" : "Commit", item.commit && make("code", {}, item.commit.slice(0, 7))],
    ...item.actions.map((action) => [action.label, make("code", { class: "command" }, action.command)]),
  ]);
  return card(itemTone(item), heading, quiet(item.model, item.when), details, item.diff && foldedDiff(item.diff));
}

function handoffCard(item) {
  if (!tasksById.has(item.task)) return itemCard(item); // There is no task to open.
  return card(itemTone(item), itemHeading(item), make("p", {}, shortened(item.summary)), quiet(item.model, item.when, item.commit?.slice(0, 7)));
}

function changedFiles(item) {
  if (!item.changes.length) return item.files.join(", ");
  const deletedFirst = [...item.changes].sort((a, b) => (b.kind === "deleted") - (a.kind === "deleted"));
  return paged(deletedFirst, (change) => {
    const counts = make("span", { class: "quiet" }, ` +${change.lines_added} −${change.lines_removed} `);
    return make("li", {}, make("code", {}, change.path), counts, badge(change.kind !== "changed" && change.kind));
  });
}

// Drawn only once it is opened, as it may be long.
function foldedDiff(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  const folded = make("details", {}, make("summary", {}, `The whole change, ${counted(lines.length, "line")}`));
  folded.addEventListener("toggle", () => folded.append(colouredDiff(lines)), { once: true });
  return folded;
}

function colouredDiff(lines) {
  const runs = [];
  let isInHeader = true;
  for (const line of lines) {
    if (line.startsWith("diff --git ")) isInHeader = true;
    else if (line.startsWith("@@")) isInHeader = false;
    const kind = isInHeader ? "file" : ({ "+": "plus", "-": "minus", "@": "hunk" }[line[0]] ?? "same");
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1).lines.push(line);
  }
  return make("pre", { class: "diff" }, runs.map((run) => make("span", { class: run.kind }, `${run.lines.join("\n")}\n`)));
}

function problemCard(problem) {
  const heading = make("p", {}, make("b", {}, problem.rule), " ", badge(problem.level === "error" ? "rule error" : "warning", problem.level));
  return card(problem.level, heading, facts([["Where", problem.text], ["Fix", problem.fix]]));
}

function criterionCard(criterion) {
  const tasks = criterion.tasks.flatMap((id) => [" ", taskLink(id, id)]);
  return card(asClass(criterion.state), `${criterion.number}. ${criterion.text} `, badge(criterion.state), tasks);
}

function deadEndCard(deadEnd) {
  const about = make("p", { class: "quiet" }, deadEnd.task && taskLink(deadEnd.task, deadEnd.task), ` ${deadEnd.model} · ${deadEnd.when}`);
  return card("", make("p", {}, deadEnd.text), about);
}

function decisionCard(decision) {
  const heading = make("p", {}, `${decision.title} `, badge(!decision.current && "superseded"));
  return card("", heading, quiet(decision.when), facts([["Why", decision.why], ["Rejected", decision.rejected]]));
}
