// Building blocks. A string child always becomes a text node, so that nothing a user wrote is parsed as markup.
import { language, t } from "./language.js";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);
export const badge = (label, tone = "") => h("span", { class: `badge ${tone}` }, label);
export const scopeBadge = (scope) => badge(t(`scope.${scope}`), scope);
export const muted = (...text) => h("p", { class: "muted" }, text);
export const empty = (text) => h("p", { class: "empty" }, text);
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}` }, content);
export const bullets = (items) => items.length > 0 && h("ul", {}, items.map((item) => h("li", {}, item)));
export const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);

/** The daemon speaks English. In another language `gist` stands for its words, which are a click away. */
export const daemonSaid = (gist, ...words) =>
  language() === "en" ? words : [h("p", {}, gist), h("details", { class: "original" }, h("summary", {}, t("inEnglish")), h("div", { lang: "en" }, words))];

let fields = 0;

export function field(label, control, hint) {
  control.id = `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const below = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, below);
}

export const checkbox = (label, attributes) => h("label", { class: "check" }, h("input", { type: "checkbox", ...attributes }), label);

/** `choices` are pairs of value and label. */
export function select(choices, chosen, attributes = {}) {
  return h("select", attributes, choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export const choices = (group, values) => values.map((value) => [value, t(`${group}.${value}`)]);

/** Pairs of term and description. A pair with no description is left out. */
export function facts(pairs) {
  return h("dl", {}, pairs.filter(([, value]) => value).map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]));
}

export function table(headings, rows) {
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))));
  return h("div", { class: "card table" }, h("table", {}, head, body));
}

/** Fills `element` anew. Focus that was in it goes to the same `data-key`, else to the nearest that encloses it. */
export function refill(element, ...children) {
  const keys = [];
  const hadFocus = element.contains(document.activeElement);
  for (let at = document.activeElement; hadFocus && at !== element; at = at.parentElement) keys.push(at.dataset.key);
  fill(element, children);
  if (!hadFocus) return;
  const same = keys.map((key) => key && element.querySelector(`[data-key="${CSS.escape(key)}"]:not(:disabled)`)).find(Boolean);
  const target = same?.querySelector(":scope > summary") ?? same ?? element;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus();
}

export const onEscape = (cancel) => (event) => {
  // In an input method, Escape only drops the characters being composed.
  if (event.key !== "Escape" || event.isComposing) return;
  event.stopPropagation();
  cancel();
};

export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

let toastTimer;

export function toast(text) {
  const place = fill(document.getElementById("toast"), h("span", {}, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), 5000);
}
