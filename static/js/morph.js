// Makes a live element look like a fresh one, and leaves alone whatever a person is working with.
import { all } from "./events.js";

const FIELDS = "input, select, textarea";
const TICKS = "[data-select], [data-select-all]";
const LEFT_ALONE = "[data-keep], [data-busy], dialog[open], form:has([data-refusal])";

function isEdited(field) {
  if (field.matches(TICKS)) return false;
  if (field.matches("select")) {
    const options = [...field.options];
    if (field.multiple) return options.some((option) => option.selected !== option.defaultSelected);
    return field.selectedOptions[0] !== (options.findLast((option) => option.defaultSelected) ?? options[0]);
  }
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  return field.value !== field.defaultValue;
}

// An edited form keeps all of its fields. With a newer hidden version it would overwrite another's save.
function heldFields(root) {
  const fields = all(FIELDS, root).filter((field) => !field.matches(TICKS));
  const inUse = fields.filter((field) => isEdited(field) || field === document.activeElement);
  const forms = new Set(inUse.map((field) => field.form).filter(Boolean));
  return new Set([...inUse, ...fields.filter((field) => forms.has(field.form))]);
}

function isHighlighted(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

function mustStay(node, held) {
  if (isHighlighted(node)) return true;
  if (!(node instanceof Element)) return false;
  if (node.matches("tr, [data-row]") && node.contains(document.activeElement)) return true;
  if (node.matches(LEFT_ALONE) || node.querySelector("[data-select]:checked, dialog[open]")) return true;
  return [...held].some((field) => node.contains(field) && isEdited(field));
}

function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const tick = node.matches("tr, [data-row]") ? node.querySelector("[data-select]")?.value : "";
  const kind = [...node.classList].find((name) => !name.startsWith("htmx-"));
  const identity = node.getAttribute("id") || tick || node.getAttribute("name") || kind;
  // htmx keeps the listeners of an element that loses its request, so such an element is replaced.
  return [node.nodeName, identity, node.matches("[hx-get], [hx-post]"), node.matches("[data-keep]")].join();
}

function morphAttributes(live, fresh) {
  const isOurs = (name) => name === "open" || (name === "tabindex" && live === document.activeElement);
  for (const name of live.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isOurs(name)) live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (live.getAttribute(name) !== value && !isOurs(name)) live.setAttribute(name, value);
  }
}

function morphChildren(live, fresh, held) {
  const unmatched = Map.groupBy([...live.childNodes].reverse(), keyOf);
  const pairs = [...fresh.childNodes].map((child) => [unmatched.get(keyOf(child))?.pop(), child]);
  const leftovers = new Set([...unmatched.values()].flat());
  for (const node of leftovers) if (!mustStay(node, held)) node.remove();

  let cursor = live.firstChild;
  for (const [match, child] of pairs) {
    while (leftovers.has(cursor)) cursor = cursor.nextSibling;
    // Moving a node drops its focus and highlight, so its neighbours move around it.
    if (match && (match === cursor || match.contains(document.activeElement) || isHighlighted(match))) {
      cursor = match.nextSibling;
    } else {
      live.insertBefore(match ?? child, cursor);
    }
    if (match) morphNode(match, child, held);
  }
}

function morphNode(live, fresh, held) {
  if (!(live instanceof Element)) {
    if (live.data !== fresh.data && !isHighlighted(live)) live.data = fresh.data;
    return;
  }
  if (held.has(live) && live.matches("[data-autosubmit] select, select[data-autosubmit]")) {
    return morphPicker(live, fresh, held);
  }
  if (held.has(live) || live.matches(LEFT_ALONE)) return;
  morphAttributes(live, fresh);
  morphChildren(live, fresh, held);
  if (live.matches(FIELDS) && isEdited(live)) showDefault(live);
}

// A picker's choice is already submitted, so its list may change under it.
function morphPicker(live, fresh, held) {
  const choice = live.value;
  if (![...fresh.options].some((option) => option.value === choice)) return;
  morphChildren(live, fresh, held);
  if (live.value !== choice) live.value = choice;
}

// A field that was once touched no longer follows its attributes.
function showDefault(field) {
  if (field.matches("select")) for (const option of field.options) option.selected = option.defaultSelected;
  else if (field.matches("[type=checkbox], [type=radio]")) field.checked = field.defaultChecked;
  else field.value = field.defaultValue;
}

export function morph(live, fresh) {
  morphNode(live, fresh, heldFields(live));
  htmx.process(live);
  live.dispatchEvent(new Event("console:refreshed", { bubbles: true }));
}
