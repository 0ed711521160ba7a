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
