// The command palette. The server draws its options; this asks for them and moves among them.

function startPalette(dialog) {
  const input = dialog.querySelector("input");
  const list = dialog.querySelector("[role=listbox]");
  const problem = dialog.querySelector("[role=alert]");
  const options = () => [...list.querySelectorAll("[role=option]")];
  const chosen = () => list.querySelector("[aria-selected=true]");
  let asking = new AbortController();
  let answered = Promise.resolve();

  function choose(option) {
    for (const each of options()) each.ariaSelected = each === option;
    input.setAttribute("aria-activedescendant", option?.id ?? "");
  }

  function show(html) {
    problem.hidden = html !== null;
    list.innerHTML = html ?? "";
    list.scrollTop = 0;
    options().forEach((option, number) => (option.id = `palette-option-${number}`));
    choose(options()[0]);
  }

  async function ask({ signal }, pause) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const address = `${dialog.dataset.url}?${new URLSearchParams({ q: input.value })}`;
    // A redirect leads to the sign-in page, which is no list of options.
    const html = await fetch(address, { signal, redirect: "manual" })
      .then((response) => (response.ok ? response.text() : null))
      .catch(() => null);
    if (!signal.aborted) show(html);
  }

  function refresh(pause) {
    asking.abort();
    asking = new AbortController();
    answered = ask(asking, pause);
  }

  input.addEventListener("input", () => refresh(80));
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    // A quick typist means the options for what was typed, not those still on show.
    await answered;
    if (!dialog.open || !chosen()) return;
    if (step) {
      const all = options();
      choose(all.at((all.indexOf(chosen()) + step) % all.length));
      chosen().scrollIntoView({ block: "nearest" });
    } else if (event.ctrlKey || event.metaKey) open(chosen().href);
    else chosen().click();
  });
  list.addEventListener("pointermove", ({ target }) => choose(target.closest("[role=option]") ?? chosen()));
  list.addEventListener("click", ({ target }) => target.closest("[role=option]") && dialog.close());
  dialog.addEventListener("close", () => asking.abort());
  refresh(0);
}

document.addEventListener("palette:opened", ({ target }) => startPalette(target));
