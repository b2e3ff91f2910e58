// The code of a change, file by file. Whatever is not shown is named, with the command that shows it.
const LINES_UNFOLDED = 200;

function codeOf(item) {
  const parts = [item.code ? shownFiles(item) : namedFiles(item), unsavedFiles(item)].flat().filter(Boolean);
  return parts.length > 0 && make("div", { class: "files" }, parts);
}

function shownFiles(item) {
  const changes = new Map(item.changes.map((change) => [change.path, change]));
  const cameFrom = new Map(Object.entries(item.moves ?? {}).map((pair) => pair.toReversed()));
  const files = item.code.map((file) => {
    const change = changes.get(file.path) ?? { path: file.path, old_path: cameFrom.get(file.path) };
    const names = [change.path, change.old_path].filter(Boolean);
    const isCause = item.awaits === "held" && item.why.some((reason) => names.some((name) => reason.includes(name)));
    return { ...file, change, isCause };
  });
  files.sort((a, b) => b.isCause - a.isCause);
  let lines = 0;
  for (const file of files) {
    const own = file.patch?.split("\n").length ?? 0;
    file.isOpen = lines + own <= LINES_UNFOLDED || file.isCause;
    if (file.isOpen) lines += own;
  }
  const drawFile = ({ path, patch, left_out, command: shows, change, isCause, isOpen }) => {
    const label = [...fileLabel(change), badge(isCause && "held for this", "held"), badge(left_out && "not shown", "warn")];
    if (left_out) return make("li", { class: "left-out" }, make("p", { class: "name" }, label), make("p", {}, `${left_out} `, command(shows)));
    return make("li", {}, foldable(`${keyOf(item)} ${path}`, label, () => colouredDiff(patch), isOpen));
  };
  const missing = files.filter((file) => file.left_out).length;
  return [quiet(counted(files.length, "changed file"), missing && `${missing} not shown`), paged(`files ${keyOf(item)}`, files, drawFile)];
}

// For a change that was seen, or for which the page has no room.
function namedFiles(item) {
  const deletedFirst = item.changes.toSorted((a, b) => (b.kind === "deleted") - (a.kind === "deleted"));
  const changes = item.changes.length ? deletedFirst : withMoves(item.files, item.moves).map((path) => ({ path }));
  const names = changes.length > 0 && paged(`files ${keyOf(item)}`, changes, (change) => make("li", { class: "name" }, fileLabel(change)));
  if (!item.commit) {
    if (!names && item.outcome !== "done") return [];
    return [make("p", {}, "relay knows no commit of this work, so it cannot show the code. To look for it: ", command("git log --patch")), names];
  }
  if (!names) return item.unsaved ? [] : [quiet("No files changed, apart from relay's own records.")];
  const why = item.is_new || item.awaits ? "The page has no room left for this code." : "The code of earlier work is not on this page.";
  const shows = tasksById.has(item.task) ? `relay review ${item.task}` : `git diff ${item.start?.slice(0, 12) ?? `${item.commit.slice(0, 12)}~`} ${item.commit.slice(0, 12)}`;
  return [make("p", {}, `${why} To see it: `, command(shows)), names];
}

function unsavedFiles(item) {
  if (!item.unsaved) return [];
  const names = paged(`unsaved ${keyOf(item)}`, withMoves(item.unsaved, item.moves), (path) => make("li", { class: "name" }, fileLabel({ path })));
  return [make("p", {}, "No handoff saved these files, so they are only in the worktree:"), names];
}

// As `with_moves` in wording.py: one name in place of the two paths of a moved file.
function withMoves(paths = [], moves = {}) {
  const pairs = Object.entries(moves).filter((pair) => pair.every((path) => paths.includes(path)));
  const moved = new Set(pairs.flat());
  return [...pairs.map((pair) => pair.join(" → ")), ...paths.filter((path) => !moved.has(path))];
}

function fileLabel({ path, old_path, kind, lines_added, lines_removed }) {
  const withoutLines = kind === "renamed" ? " no lines changed " : " ";
  const counts = lines_added || lines_removed ? ` +${lines_added} −${lines_removed} ` : withoutLines;
  return [make("code", {}, old_path ? `${old_path} → ${path}` : path), make("span", { class: "quiet" }, counts), badge(kind !== "changed" && kind)];
}

function colouredDiff(patch) {
  const runs = [];
  let isInHeader = true;
  // Characters that reorder text can make code read as other code.
  for (const line of patch.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd").replace(/\n$/, "").split("\n")) {
    if (line.startsWith("@@")) isInHeader = false;
    if (line.startsWith("diff --git ")) isInHeader = true;
    if (isInHeader && /^((diff --git|index|similarity|rename|---|\+\+\+) |(new|deleted) file mode 100644)/.test(line)) continue; // The label says as much.
    const kind = isInHeader ? "hunk" : ({ "+": "plus", "-": "minus", "@": "hunk" }[line[0]] ?? "same");
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1).lines.push(line);
  }
  return make("pre", { class: "diff" }, runs.map((run) => make("span", { class: run.kind }, `${run.lines.join("\n")}\n`)));
}
