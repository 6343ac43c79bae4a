const showQueue = (shown) => document.querySelectorAll("[data-of-queue]").forEach((part) => (part.hidden = !shown));

// While the next queue loads, nothing of this one may stand under its name.
document.getElementById("picker").addEventListener("submit", () => showQueue(false));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

document.addEventListener("input", ({ target: { form, name, value } }) => {
  form?.querySelector("[data-saved]")?.remove();
  if (form?.id !== "rate-limit-form") return;
  const { lifetime, ttl } = form.elements;
  if (name === "ttl" && value) lifetime.value = "expiring";
  if (name === "lifetime" && value === "permanent") ttl.value = "";
  ttl.required = lifetime.value === "expiring";
});
