document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages that are served over plain HTTP.
    source.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(source);
    button.textContent = "Press Ctrl+C to copy";
  }
});

// A panel that waits for the worker is fetched again by itself, so that nothing typed elsewhere on the page is lost.
setInterval(async () => {
  const panel = document.querySelector("[data-refresh]");
  const reply = panel && (await fetch(location.pathname + location.search).catch(() => null));
  if (!reply?.ok) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById(panel.id);
  if (fresh && !fresh.hasAttribute("data-refresh")) {
    panel.removeAttribute("data-refresh");
    panel.replaceChildren(...fresh.childNodes);
  }
}, 1500);

// The theme's menus and filters open on a click alone, and some of its controls have no name. This mends both.
const NAMES = {
  ".select2-search__field, #searchbar": "Search",
  "#changelist-search button": "Search",
  "select[name=action]": "What to do with the ticked rows",
};

function mendControls() {
  for (const control of document.querySelectorAll(":is(a:not([href]), span, div, h2)[x-on\\:click]:not([tabindex])")) {
    if (control.querySelector("a, button, input") || !control.textContent.trim()) continue;
    control.tabIndex = 0;
    control.setAttribute("role", "button");
  }
  for (const [selector, name] of Object.entries(NAMES)) {
    for (const control of document.querySelectorAll(selector)) control.setAttribute("aria-label", name);
  }
}

addEventListener("load", () => setTimeout(mendControls));
document.addEventListener("keydown", (event) => {
  if (["Enter", " "].includes(event.key) && event.target.matches("[role=button]:not(button)")) {
    event.preventDefault();
    event.target.click();
  }
});

// A page that shows a secret is the reply to a form. Reloading it, or coming back to it, leads to the list instead.
addEventListener("DOMContentLoaded", () => {
  const link = document.querySelector("[data-on-reload]");
  if (link) history.replaceState(null, "", link.href);
});

// The server answers a second send as it did the first. But a password changes the session's cookie, and a browser
// that dropped the first reply would be signed out, so such a form isn't sent again while its reply is on the way.
const SENT_AT = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.querySelector("input[type=password]")) return;
  if (event.timeStamp - (SENT_AT.get(form) ?? -Infinity) < 5000) event.preventDefault();
  else SENT_AT.set(form, event.timeStamp);
});

// On a phone a cell has its label beside it, and CSS can't tell that a cell holds only the admin's dash for "nothing".
addEventListener("DOMContentLoaded", () => {
  for (const cell of document.querySelectorAll("#result_list td[class*=field-]")) {
    if (!cell.children.length && ["", "-"].includes(cell.textContent.trim())) cell.classList.add("k-blank");
  }
});

// A part of a page with `data-live` shows the worker's progress. It is fetched again while anything in it is busy, and
// its buttons are sent without leaving the page, so that nothing typed in the form below it is lost.
async function refreshLive(part) {
  const reply = await fetch(part.dataset.live).catch(() => null);
  if (!reply?.ok) return;
  const parts = new DOMParser().parseFromString(await reply.text(), "text/html").querySelectorAll("[data-live]");
  const fresh = [...parts].find((each) => each.dataset.live === part.dataset.live);
  const state = (each) => [each.textContent, each.querySelectorAll("[data-busy]").length].join();
  if (fresh && state(fresh) !== state(part)) part.replaceChildren(...fresh.childNodes);
}

async function watchLive() {
  await Promise.all([...document.querySelectorAll("[data-live]:has([data-busy])")].map(refreshLive));
  setTimeout(watchLive, 1500);
}

addEventListener("DOMContentLoaded", () => setTimeout(watchLive, 1500));
document.addEventListener("submit", async (event) => {
  const form = event.target;
  const part = form.closest("[data-live]");
  if (!part) return;
  event.preventDefault();
  const reply = await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => null);
  const isSignedIn = reply?.ok && (await reply.text()).includes("data-live");
  if (isSignedIn) await refreshLive(part);
  else form.submit(); // the server's own page says what went wrong
});

// The server drops a body that is far too large unread, and so couldn't say which field was at fault.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("input[data-most-bytes]")) return;
  const isTooLarge = target.files[0]?.size > Number(target.dataset.mostBytes);
  target.setCustomValidity(isTooLarge ? target.dataset.tooLarge : "");
  if (isTooLarge) target.reportValidity();
});
