// Times in the browser's own zone, and spans of time in words.
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const DAY = { weekday: "short", day: "numeric", month: "short" };
const [asClock, asDayAndClock, withYear] = [CLOCK, { ...DAY, ...CLOCK }, { ...DAY, ...CLOCK, year: "numeric" }].map((form) => new Intl.DateTimeFormat(undefined, form));

// The log writes UTC and names no zone. A date with no time belongs to no zone, and stays as it is.
function parseTime(text = "") {
  const parts = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d[\d:.]*)(Z|[+-]\d\d:\d\d)?$/.exec(text);
  const time = parts && new Date(`${parts[1]}T${parts[2]}${parts[3] ?? "Z"}`);
  return time && !Number.isNaN(time.getTime()) ? time : null;
}

// The day is left out if it is that of `sameDayAs`.
function localTime(text, sameDayAs) {
  const time = parseTime(text);
  if (!time) return text;
  if (time.toDateString() === parseTime(sameDayAs)?.toDateString()) return asClock.format(time);
  return (time.getFullYear() === new Date().getFullYear() ? asDayAndClock : withYear).format(time);
}

function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.max(1, Math.floor(seconds))} s`;
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : counted(Math.floor(minutes / 60 / 24), "day");
}

function ago(text) {
  const seconds = (Date.now() - parseTime(text)) / 1000;
  return seconds < 60 ? "under a minute ago" : `${duration(seconds)} ago`;
}
