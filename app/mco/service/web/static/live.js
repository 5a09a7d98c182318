// Keeps a page up to date while the server marks it as live. Without scripts, reloading does the same.
const PAUSE_MS = 2000;

async function refresh() {
  const shown = document.getElementById("content");
  if (!shown.hasAttribute("data-live")) return;
  try {
    if (!document.hidden && getSelection().isCollapsed) {
      const response = await fetch(location.href, { redirect: "manual" });
      if (response.type === "opaqueredirect") return location.reload(); // the session has ended
      if (response.ok) replace(shown, await response.text());
    }
  } catch {
    // The server is restarting; the next turn asks again.
  }
  setTimeout(refresh, PAUSE_MS);
}

function replace(shown, html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const open of shown.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
  const focused = document.activeElement.closest("details")?.id;
  shown.replaceWith(page.getElementById("content"));
  if (focused) document.getElementById(focused)?.querySelector("summary").focus({ preventScroll: true });
}

setTimeout(refresh, PAUSE_MS);
