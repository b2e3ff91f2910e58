// The sessions in order, on one lane for each model.
const TIMELINE_SESSIONS = 150;

function timeline(sessions) {
  const shown = sessions.slice(0, TIMELINE_SESSIONS).reverse();
  const lanes = [...new Set(shown.map((session) => session.model))].flatMap((model) => {
    const dots = shown.map((session, index) => {
      const about = make("title", {}, `${session.when} ${session.task ?? ""} ${session.in_words}`);
      const cx = `${3 + (94 * (index + 0.5)) / shown.length}%`;
      return session.model === model && make("circle", { cx, cy: 13, r: 5, class: asClass(session.outcome) }, about);
    });
    const label = counted(dots.filter(Boolean).length, "session");
    const track = make("line", { x1: 0, x2: "100%", y1: 13, y2: 13 });
    return [make("span", {}, model), make("svg", { width: "100%", height: 26, role: "img", "aria-label": label }, track, dots)];
  });
  const which = shown.length < sessions.length ? `The last ${shown.length}` : "In order";
  return make("div", { class: "lanes" }, lanes, quiet(`${which}, from ${shown[0].when} to ${shown.at(-1).when}. A filled dot is a finished task.`));
}
