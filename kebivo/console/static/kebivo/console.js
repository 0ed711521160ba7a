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
    button.textContent = "Press Ctrl+C to copy";
  }
});

// A panel that waits for the worker is fetched again by itself, so that nothing typed elsewhere on the page is lost.
setInterval(async () => {
  const panel = document.querySelector("[data-refresh]");
  const reply = panel && (await fetch(location.pathname).catch(() => null));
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
