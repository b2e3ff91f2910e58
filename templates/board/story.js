// The story of a run: when it began, why it stopped, what it cost, and every attempt.
// For each way in which an attempt ends: a word or two, and their colour.
const ENDINGS = {
  "": ["working", "claimed"],
  limit: ["usage limit", "warn"],
  outage: ["outage", "warn"],
  login: ["login failed", "error"],
  crashed: ["crashed", "error"],
  stopped: ["stopped", "warn"],
  "cut-off": ["cut off", "error"],
  exited: ["", "waiting"],
};

const outcomeOf = (task) => task.outcome.replace("-", " ") || "under way";
const usageOf = ({ tokens, cost }) => joined(cost !== null && `$${cost.toFixed(2)}`, tokens !== null && counted(tokens, "token"));

function runHeadline(run) {
  if (run.state === "working") return `At work since ${localTime(run.began)}`;
  if (run.state === "died") return `Began ${localTime(run.began)}, and died`;
  const seconds = (parseTime(run.ended) - parseTime(run.began)) / 1000;
  return `${localTime(run.began)} to ${localTime(run.ended, run.began)} (${duration(seconds)})`;
}

function runOutcomes(run) {
  const groups = [...groupBy(run.tasks, (task) => [outcomeOf(task)])];
  return groups.length ? groups.map(([outcome, tasks]) => badge(`${tasks.length} ${outcome}`, outcome)) : [badge("no tasks")];
}

function runDetails(run) {
  const details = facts([
    ["Why it stopped", withCode(run.why_stopped)],
    ["Cost", run.cost === null ? joined(usageOf(run), "No tool reported a cost") : usageOf(run)],
    ["Tools", Object.entries(run.paused).map(([tool, why]) => withCode(`${tool}: ${why}`))],
  ]);
  return make("div", {}, details, paged(`run ${run.id}`, run.tasks, (task) => taskOfARun(run, task)));
}

function taskOfARun(run, task) {
  const name = make("span", {}, make("b", {}, task.task), ` ${task.title} `, badge(outcomeOf(task)));
  const label = make("span", { class: "told" }, name, make("span", { class: "attempts" }, task.attempts.map(attemptInBrief)));
  const whole = () => make("div", { class: "told-whole" }, taskStory(run, task), tasksById.has(task.task) && taskLink(task.task, `Open ${task.task}`));
  return make("li", {}, foldable(`run ${run.id} ${task.task}`, label, whole, false));
}

function attemptInBrief({ agent, role, ending }) {
  const [words, tone] = ENDINGS[ending] ?? [ending.replace("-", " "), "error"];
  return badge(`${agent}${role === "author" ? "" : ` (${role})`}${words && `: ${words}`}`, tone);
}

function taskStory(run, task) {
  const attempts = task.attempts.map((attempt) => {
    const about = joined(localTime(attempt.began, run.began), attempt.seconds > 0 && duration(attempt.seconds), usageOf(attempt));
    return make(
      "li",
      {},
      make("p", {}, make("b", {}, attempt.agent), `, the ${attempt.role}, `, withCode(attempt.in_words || "is at work"), " ", make("span", { class: "quiet hint" }, about)),
      attempt.result && make("p", {}, make("span", { class: "quiet" }, "Result: "), withCode(attempt.result)),
      make("p", { class: "quiet" }, attempt.output ? ["Output: ", command(attempt.output)] : "There is no output."),
    );
  });
  return [make("ol", {}, attempts), task.reason && make("p", {}, badge(outcomeOf(task)), task.reason)];
}

function storyOfRuns() {
  // A run that found nothing to do, as on a timer, must not fold the night's work away.
  const unfolded = Math.max(0, data.runs.findIndex((run) => run.tasks.length > 0)) + 1;
  const [latest, earlier] = [data.runs.slice(0, unfolded), data.runs.slice(unfolded)];
  const headline = (run) => [make("b", {}, runHeadline(run)), " ", ...runOutcomes(run)];
  const earlierRun = (run) => card(run.id, `run-${run.state}`, foldable(`run ${run.id}`, headline(run), () => runDetails(run), false));
  return [
    make("ul", {}, latest.map((run) => card(run.id, `run-${run.state}`, make("p", {}, headline(run)), runDetails(run)))),
    earlier.length > 0 && foldable("earlier runs", counted(earlier.length, "earlier run"), () => paged("earlier runs", earlier, earlierRun), false),
  ];
}

// For a task's own dialog: its attempts in every run that is remembered.
function attemptsAt(id) {
  const told = data.runs.flatMap((run) => run.tasks.filter((task) => task.task === id).map((task) => [run, task]));
  return told.map(([run, task]) => card(`run ${run.id}`, "", quiet(`The run of ${localTime(run.began)}`), taskStory(run, task)));
}
