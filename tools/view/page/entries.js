// What the lists of findings are made of.
import { make } from "./dom.js";
import { link } from "./moves.js";

/** @typedef {import("./dom.js").Child} Child */

export const LISTED = 4;

/** @param {string} id @param {string} title @param {...Child} children */
export const section = (id, title, ...children) => make("section", { id }, make("h2", {}, title), ...children);

/** The style sheet marks it where it is an estimate. @param {string} text */
export const figure = (text) => make("b", { class: "figure" }, text);

/** Nothing in it is cut short: it wraps. @param {() => import("./moves.js").Patch} patchOf @param {string} what @param {string} amount @param {...Child} more lines */
export function entry(patchOf, what, amount, ...more) {
  return make("li", {}, link(patchOf, amount && figure(amount), make("span", {}, what), ...more.filter(Boolean).map((line) => make("small", {}, line))));
}

/** @param {Child[]} entries @param {number} total of which these are the first */
export function entryList(entries, total = entries.length) {
  return make("ol", {}, ...entries, total > entries.length && make("li", { class: "aside" }, `and ${total - entries.length} more`));
}

/** @param {HTMLElement} element @param {boolean} estimated */
export function markedAs(element, estimated) {
  element.classList.toggle("estimated", estimated);
  return element;
}
