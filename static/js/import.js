// Sends what was chosen at once. A folder goes as one file, with a list of the paths and sizes in it.

const form = document.getElementById("import");
const { file: chosen, parts } = form.elements;
const [progress, alert] = form.querySelectorAll("progress, .field-error");
const [wanted, ignored] = [form.dataset.wanted.split(" "), form.dataset.ignored.split(" ")];

const total = (files) => files.reduce((sum, file) => sum + file.size, 0);
const isText = (file) => wanted.some((suffix) => file.name.toLowerCase().endsWith(suffix));

function joinFolder(all) {
  const files = all.filter((file) => !file.webkitRelativePath.split("/").some((name) => ignored.includes(name)));
  const texts = files.filter(isText);
  if (!texts.length) return alert.dataset.empty;
  if (total(texts) > Number(form.dataset.mostBytes)) return alert.dataset.tooLarge;
  const transfer = new DataTransfer();
  transfer.items.add(new File(texts, "folder"));
  chosen.files = transfer.files;
  // The others go by name alone, so that the preview can say what it leaves out.
  parts.value = JSON.stringify(files.map((file) => [file.webkitRelativePath, isText(file) ? file.size : 0]));
  return "";
}

function checkFiles(files) {
  parts.value = "";
  if (files.length > Number(form.dataset.mostFiles)) return alert.dataset.tooMany;
  return total(files) > Number(form.dataset.mostZipBytes) ? alert.dataset.tooLarge : "";
}

function start() {
  form.reset();
  progress.hidden = true;
}

form.addEventListener("change", ({ target: input }) => {
  if (input === chosen && !input.files.length) return;
  alert.textContent = (input === chosen ? checkFiles : joinFolder)([...input.files]);
  if (alert.textContent) return start();
  progress.hidden = false;
  form.submit();
});
addEventListener("pageshow", start);
