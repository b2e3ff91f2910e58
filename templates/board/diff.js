// A change, file by file. Each part is drawn only once it is opened, as it may be long.
const MOST_FILES_UNFOLDED = 20;

// The choices are kept in the history, so that they are still there after filtering, Back or a reload.
const folds = history.state?.folds ?? {};

function foldable(key, label, drawContent, isOpen) {
  const folded = make("details", {}, make("summary", {}, label));
  const draw = () => folded.open && folded.children.length === 1 && folded.append(drawContent());
  folded.open = folds[key] ?? isOpen;
  draw();
  folded.firstChild.addEventListener("click", () => {
    folds[key] = !folded.open;
    remember();
    // Folding a long file from its sticky name would leave the reader far below it.
    if (folded.open) requestAnimationFrame(() => folded.scrollIntoView({ block: "nearest" }));
  });
  folded.addEventListener("toggle", draw);
  return folded;
}

function foldedDiff(item) {
  const patches = item.diff.replace(/\n$/, "").split(/\n(?=diff --git )/);
  const label = `The whole change, ${counted(patches.length, "file")}`;
  return foldable(item.task ?? item.when, label, () => fileByFile(item, patches), false);
}

function fileByFile(item, patches) {
  const files = patches.map((patch) => {
    const [header] = patch.split("\n", 1);
    const change = item.changes.find(({ path, old_path }) => header === `diff --git a/${old_path || path} b/${path}`);
    const isCause = Boolean(change) && item.awaits === "held" && item.why.some((reason) => reason.includes(change.path) || reason.includes(change.old_path || change.path));
    return { patch, header, change, isCause };
  });
  files.sort((a, b) => b.isCause - a.isCause);
  const drawFile = ({ patch, header, change, isCause }) => {
    const label = [change ? fileLabel(change) : header, badge(isCause && "held for this", "held")].flat();
    return foldable(`${item.task} ${header}`, label, () => colouredDiff(patch), isCause || files.length <= MOST_FILES_UNFOLDED);
  };
  return make("div", { class: "files" }, files.map(drawFile));
}

function colouredDiff(patch) {
  const runs = [];
  let isInHeader = true;
  for (const line of patch.split("\n")) {
    if (line.startsWith("@@")) isInHeader = false;
    if (isInHeader && /^(diff --git|index|similarity|rename|---|\+\+\+) /.test(line)) continue; // The label says as much.
    const kind = isInHeader ? "hunk" : ({ "+": "plus", "-": "minus", "@": "hunk" }[line[0]] ?? "same");
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1).lines.push(line);
  }
  return make("pre", { class: "diff" }, runs.map((run) => make("span", { class: run.kind }, `${run.lines.join("\n")}\n`)));
}
