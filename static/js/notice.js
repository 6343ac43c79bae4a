const SHOWN_MS = 8000;
const notice = document.getElementById("notice");
let timer;

export function notify(text) {
  // Everything outside a modal dialog is hidden from screen readers.
  const host = document.querySelector("dialog[open]") ?? document.body;
  if (notice.parentNode !== host) host.append(notice);
  notice.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => notice.replaceChildren(), SHOWN_MS);
}

export const errorMessage = (page) => page.querySelector("[data-error-message]")?.textContent.trim();

export function showUnreachable(unreachable) {
  document.getElementById("unreachable")?.toggleAttribute("hidden", !unreachable);
}

export function leaveIfSignedOut(status, url) {
  const signedOut = location.pathname !== "/login" && (status === 401 || new URL(url).pathname === "/login");
  if (signedOut) location.assign(`/login?next=${encodeURIComponent(location.pathname + location.search)}`);
  return signedOut;
}
