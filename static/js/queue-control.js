const picker = document.getElementById("picker");
const CAME_BY_PICKER = "queue-control:picked";

// While the next queue loads, nothing of this one may stand under its name. Replies to removed parts are dropped.
picker.addEventListener("submit", () => {
  for (const part of document.querySelectorAll("[data-of-queue]")) part.remove();
  sessionStorage.setItem(CAME_BY_PICKER, "yes");
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Arrow keys go on through the list.
if (sessionStorage.getItem(CAME_BY_PICKER)) picker.elements.queue.focus();
sessionStorage.removeItem(CAME_BY_PICKER);

document.addEventListener("input", ({ target: { form, name, value } }) => {
  form?.querySelector("[data-saved]")?.remove();
  if (form?.id !== "rate-limit-form") return;
  const { lifetime, ttl } = form.elements;
  if (name === "ttl" && value) lifetime.value = "expiring";
  if (name === "lifetime" && value === "permanent") ttl.value = "";
  ttl.required = lifetime.value === "expiring";
});
