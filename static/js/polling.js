import { all, on, parse } from "./events.js";
import { morph } from "./morph.js";
import { errorMessage, leaveIfSignedOut, notify, showUnreachable } from "./notice.js";

const TICK_MS = 100;
const FLOOR_MS = 500;
const TIMEOUT_MS = 10000;
const polls = new WeakMap();
let changes = 0;

const regions = () => all("[data-poll]");
const addressOf = (region) => region.dataset.poll || location.href;
const cadenceOf = (region) => Math.max(FLOOR_MS, region.dataset.pollEvery ?? document.documentElement.dataset.refresh);

function pollOf(region) {
  if (!polls.has(region)) {
    polls.set(region, { due: "pollNow" in region.dataset ? 0 : performance.now() + cadenceOf(region) });
  }
  return polls.get(region);
}

function show(region, html) {
  // Unlike a document, a template keeps table rows that arrive without their table.
  const template = document.createElement("template");
  template.innerHTML = html.trim();
  const reply = template.content;
  for (const fresh of all("[hx-swap-oob=true]", reply)) {
    fresh.remove();
    fresh.removeAttribute("hx-swap-oob");
    const live = document.getElementById(fresh.id);
    if (live) morph(live, fresh);
  }
  let fresh = reply.getElementById(region.id);
  if (!fresh) {
    // A whole page without the region: the page has moved on to something else.
    if (reply.querySelector("main")) return location.reload();
    fresh = region.cloneNode();
    fresh.append(reply);
  }
  morph(region, fresh);
}

async function request(region) {
  const headers = { "HX-Request": "true", "HX-Target": region.id, "HX-Current-URL": location.href };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(addressOf(region), { headers, signal, cache: "no-store" });
    return response.status < 500 ? { response, html: await response.text() } : {};
  } catch {
    return {};
  }
}

function obey(region, response, html) {
  if (leaveIfSignedOut(response.status, response.url)) return;
  if (response.headers.has("HX-Redirect")) return location.assign(response.headers.get("HX-Redirect"));
  if (response.headers.has("HX-Refresh")) return location.reload();
  if (!response.ok && !region.matches("[data-stale], nav *")) {
    notify(errorMessage(parse(html)) ?? "This page can no longer refresh.");
  }
  region.toggleAttribute("data-stale", !response.ok);
  if (response.ok && response.status !== 204) show(region, html);
  if (response.status === 286) region.removeAttribute("data-poll");
}

async function refresh(region, poll) {
  const [address, changesBefore] = [addressOf(region), changes];
  poll.due = Infinity;
  const { response, html } = await request(region);
  // A reply that was read before an action must not undo what the action showed.
  const isOutdated = changes !== changesBefore || address !== addressOf(region);
  poll.due = isOutdated ? 0 : performance.now() + cadenceOf(region);
  if (isOutdated || !region.isConnected) return;
  poll.failed = !response;
  showUnreachable(regions().some((other) => pollOf(other).failed));
  if (response) obey(region, response, html);
  else region.toggleAttribute("data-stale", true);
  if (response && regions().some((other) => pollOf(other).failed && cadenceOf(other) > cadenceOf(region))) {
    hasten(regions().filter((other) => pollOf(other).failed));
  }
}

function hasten(some) {
  for (const poll of some.map(pollOf)) if (poll.due !== Infinity) poll.due = 0;
}

setInterval(() => {
  if (document.hidden) return;
  for (const region of regions()) {
    const poll = pollOf(region);
    if (poll.due <= performance.now()) refresh(region, poll);
  }
}, TICK_MS);

document.addEventListener("console:changed", () => {
  changes += 1;
  hasten(regions());
});
on("click", "[data-retry], [data-refresh-now]", () => hasten(regions()));
addEventListener("online", () => hasten(regions()));
