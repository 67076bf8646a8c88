// Checkpoint cards: what was typed outlives its checkpoint, and the Inbox can be walked by keyboard.

const cards = () => [...document.querySelectorAll(".ask")];

function leave(card) {
  if (card.contains(document.activeElement)) {
    const all = cards();
    (all[all.indexOf(card) + 1] ?? all[all.indexOf(card) - 1])?.focus();
  }
  card.remove();
}

// A card that is being sent, or that holds text, stays in place although the update no longer has it.
document.addEventListener("live:update", ({ target, detail }) => {
  const held = cards().filter(
    (card) => target.contains(card) && (card.querySelector("textarea")?.value || card.querySelector(".htmx-request")),
  );
  const closed = held.filter((card) => card.matches(".cards > *") && !detail.html.includes(`<article id="${card.id}"`));
  if (!closed.length) return;
  const next = Object.assign(document.createElement("template"), { innerHTML: detail.html });
  for (const card of closed) {
    card.setAttribute("hx-morph-skip", "");
    if (!card.querySelector(".htmx-request")) card.classList.add("closed");
    const list = next.content.getElementById(card.parentElement.id);
    const place = [...card.parentElement.children].indexOf(card);
    list.insertBefore(card.cloneNode(true), list.children[place] ?? null);
  }
  detail.html = next.innerHTML;
});

document.addEventListener("answered", ({ target }) => leave(target.closest(".ask")));

document.addEventListener("click", (event) => {
  const card = event.target.closest(".ask");
  if (event.target.closest("[data-discard]")) leave(card);
  if (!event.target.closest("[data-as-message]")) return;
  event.preventDefault();
  const values = { text: card.querySelector("textarea").value };
  const source = card.querySelector(".problem");
  source.addEventListener("sent", () => leave(card), { once: true });
  htmx.ajax("POST", event.target.closest("button").formAction, { source, target: source, values });
});

document.addEventListener("keydown", (event) => {
  const step = { j: 1, k: -1 }[event.key];
  const typing = event.target.closest("input, textarea, select");
  if (!step || typing || event.ctrlKey || event.metaKey || !document.querySelector("[data-walk]")) return;
  const all = cards();
  const here = all.indexOf(event.target.closest(".ask"));
  all[here < 0 ? 0 : here + step]?.focus();
});
