import { all, on } from "./events.js";

const ticksOf = (form) => all("[data-select]:enabled", form);

function summarize() {
  for (const form of all("form:has([data-select])")) {
    const ticks = ticksOf(form);
    const count = ticks.filter((tick) => tick.checked).length;
    for (const label of all("[data-selected-count]", form)) label.textContent = count.toLocaleString("en");
    for (const master of all("[data-select-all]", form)) {
      master.checked = count > 0 && count === ticks.length;
      master.indeterminate = count > 0 && count < ticks.length;
    }
  }
}

function tickAll(form, checked) {
  for (const tick of ticksOf(form)) tick.checked = checked;
  summarize();
}

on("change", "[data-select]", summarize);
on("change", "[data-select-all]", (master) => tickAll(master.form, master.checked));
on("click", "[data-select-none]", (button) => tickAll(button.form, false));
document.addEventListener("console:refreshed", summarize);
document.addEventListener("htmx:afterSettle", summarize);
addEventListener("pageshow", summarize);
