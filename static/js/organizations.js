// The editor works without this file, which adds search to long lists of choices.

for (const find of document.querySelectorAll(".picker .find")) {
  const search = find.querySelector("input");
  const options = find.closest(".picker").querySelector(".options");
  const choices = [...options.querySelectorAll("label")];
  const offered = () => choices.find((choice) => !choice.hidden)?.control;

  find.hidden = false;
  search.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const choice of choices) {
      const text = `${choice.control.value} ${choice.textContent}`.toLowerCase();
      choice.hidden = !words.every((word) => text.includes(word));
    }
    options.querySelector("p").hidden = Boolean(offered());
  });
  for (const button of find.closest(".picker").querySelectorAll("[data-tick]")) {
    button.hidden = false;
    button.addEventListener("click", () => {
      for (const choice of choices) if (!choice.hidden) choice.control.checked = button.dataset.tick === "all";
    });
  }
  search.addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    offered()?.focus();
    if (event.key === "Enter" && search.value.trim()) offered()?.click();
  });
}

const chart = document.querySelector(".role-editor > .org");
const chosen = chart?.querySelector("[aria-current]");
if (chosen) {
  chart.scrollTop += chosen.getBoundingClientRect().top - chart.getBoundingClientRect().top - chart.clientHeight / 2;
}
