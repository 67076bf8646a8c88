// The box that people write in: attachments, and clearing it once its message is in.

const box = document.querySelector(".composer");
if (box) prepare(box.closest("form"), box.querySelector("textarea"), box.querySelector("[type=file]"));

function prepare(form, text, picker) {
  const list = box.querySelector(".attached");
  let files = [...picker.files];

  function attach(chosen) {
    files = chosen;
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(file);
    picker.files = transfer.files;
    const size = files.reduce((sum, file) => sum + file.size, 0);
    picker.setCustomValidity(size > picker.dataset.mostBytes ? picker.dataset.tooLarge : "");
    picker.reportValidity();
    list.replaceChildren(...files.map(chip));
  }

  function chip(file) {
    const make = (tag, values) => Object.assign(document.createElement(tag), values);
    const ariaLabel = `${list.dataset.remove} ${file.name}`;
    const button = make("button", { type: "button", className: "button small", ariaLabel });
    button.append(make("span", { className: "truncate", textContent: file.name }), "×");
    button.onclick = () => {
      attach(files.filter((each) => each !== file));
      text.focus();
    };
    const item = make("li");
    item.append(button);
    return item;
  }

  function take(event, { files: given }) {
    if (!given.length) return;
    event.preventDefault();
    attach([...files, ...given]);
  }

  picker.addEventListener("change", () => attach([...files, ...picker.files]));
  picker.addEventListener("cancel", () => attach(files));
  box.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  box.addEventListener("drop", (event) => take(event, event.dataTransfer));
  // A word processor copies a picture of the text along with it.
  text.addEventListener("paste", (event) => event.clipboardData.getData("text") || take(event, event.clipboardData));
  if (/Mac|iP/.test(navigator.platform)) box.querySelector("[data-command-key]").textContent = "⌘";

  let sending;
  form.addEventListener("htmx:before:request", () => (sending = { text: text.value, files }));
  form.addEventListener("sent", () => {
    // Whatever was typed meanwhile stays.
    if (text.value.startsWith(sending.text)) text.value = text.value.slice(sending.text.length);
    attach(files.filter((file) => !sending.files.includes(file)));
    following = true;
    setTimeout(() => (following = false), 3000);
  });

  form.addEventListener("change", ({ target }) => {
    const taker = target.closest(".taker");
    if (!taker) return;
    taker.querySelector("[type=radio]").checked = true;
    showDefaults(form);
  });
  showDefaults(form);
}

// An option that is left alone shows what the chosen taker has for it.
function showDefaults(form) {
  const taker = form.querySelector(".taker:has(input:checked)");
  const defaults = (taker?.querySelector("option:checked") ?? taker?.querySelector("input"))?.dataset ?? {};
  for (const [name, value] of Object.entries(defaults)) {
    const field = form.elements[name];
    if (!field.options) field.placeholder = value;
    else field.options[0].text = `${(field.dataset.label ??= field.options[0].text)}: ${value}`;
  }
}

// The page moves to a new run or note only for the person who has just sent it.
let following = false;
const runs = document.querySelector("[data-grows]");
const newest = () => [...runs.querySelectorAll(".said")].at(-1);
if (runs) {
  if (!location.hash && runs.children.length > 1 && !scrollY) runs.lastElementChild.scrollIntoView();
  let seen = newest();
  const follow = () => {
    if (!following || seen === newest()) return;
    following = false;
    seen = newest();
    seen.scrollIntoView({ behavior: "smooth", block: seen.id ? "nearest" : "start" });
  };
  document.addEventListener("htmx:before:request", () => (seen = newest()));
  document.addEventListener("htmx:after:swap", follow);
  document.addEventListener("sent", follow);
}
