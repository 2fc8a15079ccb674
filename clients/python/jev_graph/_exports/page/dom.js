// Builds elements and words. A string only ever becomes a text node, so no name is read as markup.

const PAGE_OF_ROWS = 50;
// Control characters, line separators and the marks that reorder text.
const UNSEEN = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const byId = (id) => document.getElementById(id);
const visible = (text) => text.replace(UNSEEN, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const enumWords = (value, prefix) => String(value).replace(prefix, "").replaceAll("_", " ").toLowerCase();

function clipped(text, most = 200) {
  const letters = Array.from(text.slice(0, 2 * most + 2));
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups.values();
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

// An attribute whose value is a function is a listener. Children may come in lists, and false ones are skipped.
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(byId("drawing").namespaceURI, tag), attributes, children);
const faint = (text) => html("p", { class: "faint" }, text);

function refill(element, ...children) {
  element.replaceChildren();
  filled(element, {}, children);
}

// Text of several lines.
const linesNode = (text) => document.createTextNode(text.split("\n").map(visible).join("\n"));

// A browser has a clipboard only for HTTPS, loopback and files. Elsewhere, a click selects all the text.
function codeElement(text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => refill(button, "Copied"), () => refill(button, "Select the text to copy it"));
  const button = navigator.clipboard && html("button", { click: copy }, "Copy");
  return html("div", { class: "code" }, html("pre", {}, linesNode(text)), button);
}

function stepElement(type, outgoing) {
  return html("span", { class: "step" }, outgoing ? `–${clipped(type)}→` : `←${clipped(type)}–`);
}

const stepParts = (step) => [" ", stepElement(step.type, step.direction === "DIRECTION_OUTGOING")];

// Puts the first page of rows into the list, and gives the button that adds the next.
function moreButton(list, items, row) {
  const more = html("button", { class: "more", click: extend });
  function extend() {
    const start = list.children.length;
    list.append(...items.slice(start, start + PAGE_OF_ROWS).map((item, offset) => row(item, start + offset)));
    const left = items.length - list.children.length;
    more.textContent = left ? `Show more (${left.toLocaleString("en")} left)` : "";
    more.hidden = !left;
  }
  extend();
  return more;
}

function pagedList(kind, items, row) {
  const list = html("ul", { class: kind });
  return html("div", {}, list, moreButton(list, items, row));
}
