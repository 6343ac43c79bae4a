// `aria-disabled`, because `disabled` would drop the button's focus and its name from the submission.
import { all, on } from "./events.js";

function lock(source) {
  const scope = source.closest("[data-busy-scope]") ?? source.closest("form") ?? source;
  const buttons = [scope, ...all("button, .button", scope)].filter((element) =>
    element.matches("button, .button") && !element.matches("[aria-disabled=true], [data-close]"));
  for (const button of buttons) {
    button.setAttribute("aria-disabled", "true");
    button.toggleAttribute("data-busy", true);
  }
  source.toggleAttribute("data-busy", true);
  return [source, ...buttons];
}

function unlock(elements) {
  for (const element of elements) {
    element.removeAttribute("aria-disabled");
    element.removeAttribute("data-busy");
  }
}

function swallow(_, event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

on("click", "[aria-disabled=true]", swallow, { capture: true });
on("submit", "form[data-busy]", swallow, { capture: true });

on("submit", "form[method=post i]", (form, event) => {
  const staysOnPage = form.matches("[data-download]") || event.submitter?.matches("[data-download]");
  if (!event.defaultPrevented && !staysOnPage) lock(form);
});

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
  if (requestConfig.verb === "get" && !elt.matches("button")) return;
  const locked = lock(elt);
  xhr.addEventListener("loadend", () => {
    const isLeaving = xhr.getResponseHeader("HX-Redirect") || xhr.getResponseHeader("HX-Refresh");
    if (!isLeaving) unlock(locked);
  });
});

addEventListener("pageshow", () => unlock(all("[data-busy]")));
