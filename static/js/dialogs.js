import { on } from "./events.js";

const dialog = document.getElementById("dialog");

on("htmx:afterSwap", "#dialog", (_, { target }) => {
  if (target !== dialog) return;
  if (!dialog.childElementCount) return dialog.close();
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("[autofocus], input:not([type=hidden]), select, textarea")?.focus();
});

// An action whose success is shown somewhere else is done with its dialog.
on("htmx:afterRequest", "#dialog", (_, { detail: { xhr, successful, target, requestConfig } }) => {
  if (successful && requestConfig.verb !== "get" && (xhr.status === 204 || !dialog.contains(target))) dialog.close();
});

dialog.addEventListener("close", () => dialog.open || dialog.replaceChildren());
on("click", "dialog [data-close]", (button) => button.closest("dialog").close());
