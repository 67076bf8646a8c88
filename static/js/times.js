// Keeps each <time data-relative> current, in the reader's own time zone.

const language = document.documentElement.lang;
const relative = new Intl.RelativeTimeFormat(language);
const named = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
const day = new Intl.DateTimeFormat(language, { dateStyle: "medium" });
const exact = new Intl.DateTimeFormat(language, { dateStyle: "full", timeStyle: "long" });
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

function describe(moment) {
  const seconds = (moment - Date.now()) / 1000;
  if (Math.abs(seconds) > 14 * 86400) return day.format(moment);
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.round(seconds / size), unit) : named.format(0, "second");
}

function refresh() {
  for (const time of document.querySelectorAll("time[data-relative]")) {
    const text = describe(new Date(time.dateTime));
    if (time.textContent !== text) time.textContent = text;
  }
}

refresh();
setInterval(refresh, 30_000);
document.addEventListener("htmx:after:swap", refresh);
document.addEventListener("pointerover", ({ target }) => {
  if (target.matches?.("time[data-relative]")) target.title = exact.format(new Date(target.dateTime));
});
