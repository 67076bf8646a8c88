// The Inbox's count in the tab's title, and the browser's notifications. It must run before live.js,
// which reads the page's regions once.

const region = document.querySelector("[data-alerts]");
const { user, since } = region.dataset;
const WANTED = `opc.notifications.${user}`;
const title = document.title;

function showCount() {
  const count = document.getElementById("inbox-count").textContent.trim();
  document.title = count ? `(${count}) ${title}` : title;
}

function state() {
  if (!window.isSecureContext || !window.Notification) return "unavailable";
  if (Notification.permission === "denied") return "blocked";
  return Notification.permission === "granted" && localStorage.getItem(WANTED) ? "on" : "off";
}

const told = new Set();

function notify() {
  for (const alert of region.querySelectorAll("a")) {
    const { key, at, title, for: starter = user } = alert.dataset;
    if (told.has(key) || Date.parse(at) < Date.parse(since) || starter !== user) continue;
    told.add(key);
    const address = alert.href;
    if (state() !== "on" || (document.hasFocus() && location.pathname === alert.pathname)) continue;
    // The tag makes one notification of those from several tabs.
    const notification = new Notification(title, { body: alert.textContent, tag: key });
    notification.onclick = () => {
      window.focus();
      notification.close();
      // Leaving this page could lose what is typed in it.
      if (location.href !== address) window.open(address);
    };
  }
}

const CHANGES = { subtree: true, childList: true, characterData: true, attributes: true };
showCount();
new MutationObserver(showCount).observe(document.getElementById("inbox-count").parentElement, CHANGES);
if (state() === "on") {
  region.dataset.live = "alerts";
  new MutationObserver(notify).observe(region, CHANGES);
}

for (const part of document.querySelectorAll("[data-notifications]")) {
  part.hidden = part.dataset.notifications !== state();
  part.querySelector("button")?.addEventListener("click", async () => {
    if (state() === "on") localStorage.removeItem(WANTED);
    else if ((await Notification.requestPermission()) === "granted") localStorage.setItem(WANTED, "on");
    location.reload();
  });
}
