// Keeps each <time data-relative> current, in the reader's own time zone.
// The attribute holds the words for less than a minute.

const language = document.documentElement.lang;
const relative = new Intl.RelativeTimeFormat(language);
const day = new Intl.DateTimeFormat(language, { dateStyle: "medium" });
const exact = new Intl.DateTimeFormat(language, { dateStyle: "full", timeStyle: "long" });
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

function describe(time) {
  const moment = new Date(time.dateTime);
  const seconds = (moment - Date.now()) / 1000;
  if (Math.abs(seconds) > 14 * 86400) return day.format(moment);
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.round(seconds / size), unit) : time.dataset.relative;
}

function refresh() {
  for (const time of document.querySelectorAll("time[data-relative]")) {
    const text = describe(time);
    if (time.textContent !== text) time.textContent = text;
  }
}

refresh();
setInterval(refresh, 30_000);
document.addEventListener("htmx:after:swap", refresh);
document.addEventListener("pointerover", ({ target }) => {
  if (target.matches?.("time[data-relative]")) target.title = exact.format(new Date(target.dateTime));
});
