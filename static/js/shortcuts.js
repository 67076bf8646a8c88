// Keyboard shortcuts, and the two dialogs that they open. search/dialogs.html lists them for people.

const SEQUENCE_MS = 1500;
const APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const FIELDS = "input:not([type=checkbox], [type=radio], [type=file]), textarea, select, [contenteditable]";

const singleKeys = () => localStorage.getItem("single-keys") !== "off";
const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());

function openDialog(name) {
  document.querySelector(".palette[open], .shortcuts[open]")?.close();
  const dialog = document.importNode(document.getElementById(name).content.firstElementChild, true);
  if (APPLE) for (const key of dialog.querySelectorAll("[data-modifier]")) key.textContent = "⌘";
  dialog.querySelector("[data-single-keys]")?.toggleAttribute("checked", singleKeys());
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  dialog.dispatchEvent(new Event(`${name}:opened`, { bubbles: true }));
}

function walk(step) {
  const links = shown("main :is(a.item, a.card)");
  const here = links.indexOf(document.activeElement);
  links[here < 0 ? 0 : here + step]?.focus();
}

function turnTab(step) {
  const tabs = shown("main .tabs a");
  tabs[tabs.findIndex((tab) => tab.ariaCurrent) + step]?.click();
}

function searchHere() {
  const [field] = shown("main input[type=search]");
  if (!field) return openDialog("palette");
  field.focus();
  field.select();
}

function actionFor(keys) {
  const listed = document.getElementById("shortcuts").content.querySelectorAll("[data-keys]");
  const page = [...listed].find((each) => each.dataset.keys === keys);
  if (page) return () => location.assign(page.dataset.url);
  // A page with `data-walk` has its own use for J and K.
  const inLists = document.querySelector("[data-walk]") ? {} : { j: () => walk(1), k: () => walk(-1) };
  return {
    ...inLists,
    "?": () => openDialog("shortcuts"),
    "/": searchHere,
    m: () => shown("main textarea").at(-1)?.focus(),
    "[": () => turnTab(-1),
    "]": () => turnTab(1),
  }[keys];
}

let goingUntil = 0;

function pressed(event) {
  // Autofill sends key events that have no key.
  if (event.isComposing || event.key === undefined || event.key === "Shift") return;
  const key = event.key.toLowerCase();
  const dialog = document.querySelector("dialog[open]");
  // On a Mac, Ctrl+K deletes to the end of the line.
  if (key === "k" && (APPLE ? event.metaKey : event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey) {
    event.preventDefault();
    return dialog?.matches(".palette") ? dialog.close() : openDialog("palette");
  }
  // Many layouts type [ and ] with AltGr or Option.
  const modified = event.metaKey || ((event.ctrlKey || event.altKey) && !(event.altKey && "[]".includes(key)));
  if (dialog || modified) return;
  if (event.target.closest(FIELDS)) return key === "escape" && event.target.blur();
  if (!singleKeys()) return;
  const going = event.timeStamp < goingUntil;
  goingUntil = key === "g" ? event.timeStamp + SEQUENCE_MS : 0;
  const action = actionFor(going ? `g ${key}` : key);
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

if (document.getElementById("shortcuts")) document.addEventListener("keydown", pressed, { capture: true });

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-open=shortcuts]");
  if (opener) openDialog("shortcuts");
  if (target.matches("[data-single-keys]")) localStorage.setItem("single-keys", target.checked ? "on" : "off");
});
