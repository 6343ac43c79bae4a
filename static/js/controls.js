import { all, on } from "./events.js";
import { notify } from "./notice.js";

on("change", "[data-autosubmit]", (_, { target }) => target.form?.requestSubmit());

// After Back a browser shows the choice that led away, above the page of the choice before it.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  for (const control of all("[data-autosubmit]")) {
    const form = control.closest("form");
    if (form?.matches(":not([method=post i])")) setTimeout(() => form.reset());
  }
});

on("click", "[data-toggle]", (button) => {
  button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true");
});

on("click", "[data-copy]", async ({ dataset }) => {
  try {
    await navigator.clipboard.writeText(dataset.copy);
    notify("Copied");
  } catch {
    // Browsers offer no clipboard to a page served over plain HTTP.
    prompt("Copy this text:", dataset.copy);
  }
});

for (const type of ["dragenter", "dragleave", "drop"]) {
  on(type, "input[type=file]", (input) => input.toggleAttribute("data-dragging", type === "dragenter"));
}
