// What every htmx request shares: its CSRF token, and what becomes of a reply that can't be shown.
import { parse } from "./events.js";
import { errorMessage, leaveIfSignedOut, notify, showUnreachable } from "./notice.js";

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = document.querySelector("meta[name=csrf-token]").content;
});

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, requestConfig } }) => {
  xhr.addEventListener("loadend", () => {
    if (requestConfig.verb !== "get") document.dispatchEvent(new Event("console:changed"));
  });
});

function dropIfReplaced(event) {
  if (!event.detail.target.isConnected) event.preventDefault();
}

// The listener sits on the element that asked: once that leaves the page, its events no longer bubble here.
document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  detail.elt.addEventListener("htmx:beforeOnLoad", dropIfReplaced);
});

document.addEventListener("htmx:beforeSwap", (event) => {
  const { status, responseURL, responseText } = event.detail.xhr;
  if (leaveIfSignedOut(status, responseURL)) return event.preventDefault();
  if (status < 400) return;
  const cause = errorMessage(parse(responseText));
  if (cause || status >= 500) {
    event.preventDefault();
    notify(cause ?? "The server couldn’t finish this request.");
  }
});

document.addEventListener("htmx:sendError", () => {
  showUnreachable(true);
  notify("The server didn’t answer. Check whether your action took effect before you repeat it.");
});

document.addEventListener("htmx:afterSettle", ({ target }) => {
  target.querySelector?.("[aria-invalid=true]")?.focus();
});
