// An upload's preview follows each choice without leaving the page, so that the person keeps their place.
// One choice is sent at a time: the form is held still until its preview has come.
document.addEventListener("change", async ({ target }) => {
  const form = target.closest("[data-preview]");
  if (!form || target.type === "text") return;
  const body = new FormData(form);
  form.inert = true;
  const reply = await fetch(form.action, { method: "POST", body }).catch(() => null);
  const page = reply?.ok && new DOMParser().parseFromString(await reply.text(), "text/html");
  const fresh = page && page.getElementById("import");
  form.inert = false;
  if (!fresh) return form.submit(); // the server's own page says what went wrong
  document.getElementById("import").replaceWith(fresh);
  document.getElementById(target.id)?.focus();
});
