import { all, on } from "./events.js";

const ROWS = "main tbody tr, main [data-row]";
const TYPING = "input:not([type=checkbox], [type=radio]), select, textarea, [contenteditable]";
const enabled = document.getElementById("keys-enabled");

const shown = (selector) => all(selector).filter((element) => element.checkVisibility());
const currentRow = () => document.activeElement.closest(ROWS);
const element = (name, ...children) => {
  const made = document.createElement(name);
  made.append(...children);
  return made;
};

function move(step) {
  const rows = shown(ROWS);
  const row = currentRow() ? rows[rows.indexOf(currentRow()) + step] : rows[0];
  if (!row) return;
  row.tabIndex = -1;
  row.focus();
}

function showKeys() {
  document.getElementById("page-keys").replaceChildren(...all("[data-key]").flatMap(({ dataset, textContent }) => [
    element("dt", element("kbd", dataset.key)),
    element("dd", dataset.keyLabel ?? textContent.trim()),
  ]));
  document.getElementById("keys").showModal();
}

function actionFor({ key: typed, shiftKey, target }) {
  // A capital acts on a whole view, so it takes Shift, and Caps Lock doesn't count.
  const key = typed.length === 1 && !shiftKey ? typed.toLowerCase() : typed;
  const control = shown(`[data-key="${CSS.escape(key)}"]`)[0];
  if (control) return () => (control.matches(TYPING) ? control.focus() : control.click());
  if (key === "Enter" && target.matches(ROWS)) return () => target.querySelector("a[href]")?.click();
  const search = shown("input[type=search]")[0];
  return {
    "/": () => (search ? (search.focus(), search.select()) : location.assign("/items#search")),
    "?": showKeys,
    j: () => move(1),
    k: () => move(-1),
    x: () => currentRow()?.querySelector("[data-select]")?.click(),
  }[key];
}

document.addEventListener("keydown", (event) => {
  if (!enabled.checked || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest(TYPING) || document.querySelector("dialog[open]")) return;
  // A held key may run down a list, but must not give one verdict after another.
  if (event.repeat && !"jk".includes(event.key)) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

on("click", "[data-show-keys]", showKeys);
enabled.checked = localStorage.getItem("shortcuts") !== "off";
enabled.addEventListener("change", () => localStorage.setItem("shortcuts", enabled.checked ? "on" : "off"));
