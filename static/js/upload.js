// Sends the chosen files at once, in as many requests as the server's limits on one request need.

const form = document.getElementById("upload");

function batches(files) {
  const all = [];
  let room = -1;
  for (const file of files) {
    if (file.size > room || all.at(-1).length >= Number(form.dataset.mostFiles)) {
      all.push([]);
      room = Number(form.dataset.mostBytes);
    }
    all.at(-1).push(file);
    room -= file.size;
  }
  return all;
}

async function send(files) {
  const body = new FormData();
  body.append("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  for (const file of files) body.append("files", file);
  // Following the redirect would use up the messages that it carries for the next page.
  const response = await fetch(form.action, { method: "POST", body, redirect: "manual" }).catch(() => null);
  return response?.type === "opaqueredirect";
}

async function upload(files, problem) {
  const tooLarge = files.filter((file) => file.size > Number(form.dataset.mostBytes));
  if (tooLarge.length) return `${problem.tooLarge} ${tooLarge.map((file) => file.name).join(", ")}`;
  for (const batch of batches(files)) {
    if (!(await send(batch))) return problem.failed;
  }
  location.assign(form.action);
  return "";
}

form?.addEventListener("change", async ({ target: input }) => {
  if (!input.files.length) return;
  const [progress, alert] = form.querySelectorAll("progress, [role=alert]");
  input.disabled = true;
  progress.hidden = false;
  alert.textContent = "";
  alert.textContent = await upload([...input.files], alert.dataset);
  input.value = "";
  input.disabled = false;
  progress.hidden = true;
});
