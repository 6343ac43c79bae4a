// Relative times keep running on a page that doesn't poll, by the server's clock.
import { all, on } from "./events.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
const words = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const skew = Date.parse(document.documentElement.dataset.now) - Date.now();

function relative(time) {
  const seconds = (Date.parse(time.dateTime) - Date.now() - skew) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? words.format(Math.trunc(seconds / size), unit) : "now";
}

setInterval(() => {
  if (document.hidden || !getSelection().isCollapsed) return;
  for (const time of all("time[data-relative]:not([data-exact])")) time.textContent = relative(time);
}, 10000);

// A touch screen has no hover to show the title.
on("click", "time[data-relative]:not(a *, button *, summary *)", (time) => {
  time.textContent = time.toggleAttribute("data-exact") ? time.title : relative(time);
});
