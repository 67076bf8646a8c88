// The seats of a saved roundtable. The form sends them in the order of the list.

const picker = document.getElementById("seat-picker");
const seated = document.getElementById("seated");
const search = picker.querySelector("[type=search]");
const candidates = [...picker.querySelectorAll("#candidates button")];

const offered = () => candidates.filter((candidate) => !candidate.hidden);

function filter() {
  const taken = new Set([...seated.querySelectorAll("input")].map((input) => input.value));
  const words = search.value.toLowerCase().split(/\s+/);
  for (const candidate of candidates) {
    const text = candidate.textContent.toLowerCase();
    candidate.hidden = taken.has(candidate.value) || !words.every((word) => text.includes(word));
    candidate.tabIndex = -1;
  }
  // Tab passes the list in one stop, however long it is. The arrow keys move within it.
  const [first] = offered();
  if (first) first.tabIndex = 0;
  picker.querySelector("#candidates p").hidden = Boolean(first);
}

function seat(candidate) {
  const row = picker.querySelector("template").content.cloneNode(true);
  row.querySelector("input").value = candidate.value;
  row.querySelector("[data-agent]").replaceWith(candidate.querySelector("[data-agent]").cloneNode(true));
  row.querySelector("[role=group]").ariaLabel = candidate.dataset.name;
  seated.append(row);
  seated.scrollTop = seated.scrollHeight;
  filter();
}

function step(from, by) {
  const stops = [search, ...offered()];
  return stops[stops.indexOf(from) + by];
}

for (const candidate of candidates) {
  candidate.addEventListener("click", () => {
    const next = step(candidate, 1) ?? step(candidate, -1);
    seat(candidate);
    next.focus({ preventScroll: true });
  });
}

seated.addEventListener("click", (event) => {
  const button = event.target.closest("[data-move]");
  if (!button) return;
  const row = button.closest("li");
  const { previousElementSibling: above, nextElementSibling: below } = row;
  if (button.dataset.move === "out") {
    row.remove();
    filter();
    ((below ?? above)?.querySelector("[data-move=out]") ?? search).focus();
    return;
  }
  if (button.dataset.move === "up") above?.before(row);
  else below?.after(row);
  button.focus();
});

picker.addEventListener("keydown", (event) => {
  if (seated.contains(event.target)) return;
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (by) {
    event.preventDefault();
    step(event.target, by)?.focus();
  } else if (event.key === "Enter" && event.target === search && !event.isComposing) {
    event.preventDefault();
    const [first] = offered();
    if (!first || !search.value.trim()) return;
    search.value = "";
    seat(first);
  }
});

search.addEventListener("input", filter);
filter();
