// The whole of one task, in a dialog. The address says which, so Back and links work.
const dialog = document.getElementById("task");
let opener = null;

function linkWithState(id) {
  const task = tasksById.get(id);
  if (!task) return `${id}, which does not exist`;
  return make("span", {}, taskLink(id, `${id} ${task.title}`), " ", badge(STANDINGS[task.standing], task.standing));
}

function wholeTask(task) {
  const details = facts([
    ["Claimed by", task.standing === "claimed" && task.holder],
    ["Rejected", task.rejected],
    ["Blocked", task.blocked],
    ["Spec", task.spec],
    ["Acceptance", task.acceptance ?? "None is given."],
    ["Proof", task.proof === "optional" && "optional"],
    ["May change", task.may_change],
    ["Notes", task.notes],
    ["Answers", task.answers],
    ["Comes after", task.after.map(linkWithState)],
    ["Needed by", dependantsOf(task).map((one) => linkWithState(one.id))],
  ]);
  const showChain = () => {
    closeTask();
    showInGraph(task);
  };
  const handoffs = itemsOf(task).map((item) => itemCard(item, { isInItsTask: true }));
  const attempts = attemptsAt(task.id);
  return [
    make("p", {}, taskBadges(task)),
    details,
    isLinked(task) && button("Show its chain in the graph", showChain),
    make("h3", {}, "History"),
    handoffs.length ? make("ul", {}, handoffs) : quiet("Nothing is handed over yet."),
    attempts.length > 0 && make("h3", {}, "Attempts"),
    make("ul", {}, attempts),
  ];
}

function drawTask(id) {
  const task = tasksById.get(id);
  const title = make("h2", { id: "task-title", tabindex: -1 }, task ? `${id} ${task.title}` : `There is no task ${id}`);
  dialog.replaceChildren(make("div", {}, button("Close", closeTask, { class: "close" }), title, task && wholeTask(task)));
}

function openTask(id) {
  drawTask(id);
  if (!dialog.open) {
    opener ??= document.querySelector(`:is(#matches, #tasks) a[href="#${id}"]`);
    dialog.showModal();
  }
  dialog.querySelector("h2").focus();
  dialog.scrollTop = 0;
}

function hideTask() {
  if (!dialog.open) return;
  dialog.close();
  if (opener?.isConnected) opener.focus();
  else filterBox.focus({ preventScroll: true });
  opener = null;
}

function closeTask() {
  history.pushState(history.state, "", location.pathname + location.search);
  hideTask();
}

function followAddress() {
  const id = asTaskId(location.hash.slice(1));
  if (id) openTask(id);
  else if (dialog.open) hideTask();
  else if (location.hash) document.getElementById(location.hash.slice(1))?.focus({ preventScroll: true });
}

document.querySelector("main").addEventListener("click", (event) => (opener = event.target.closest('a[href^="#T"], .node')));
// By where the press began: selecting text may end outside.
let isPressedOutside = false;
dialog.addEventListener("pointerdown", (event) => (isPressedOutside = event.target === dialog));
dialog.addEventListener("click", (event) => isPressedOutside && event.target === dialog && closeTask());
dialog.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.preventDefault();
  closeTask();
});
// The browser can close it too, as on a phone's back gesture.
dialog.addEventListener("close", () => !dialog.open && asTaskId(location.hash.slice(1)) && closeTask());
