// A frame's source code, and a call path whose frames lead to theirs.
import { frames, placeOfFrame, run } from "./data.js";
import { make } from "./dom.js";
import { frameName } from "./names.js";

/** @param {number} frame */
export function sourceOf(frame) {
  const place = placeOfFrame(frame);
  const source = run.sources[place.source];
  if (!source) {
    const why = place.line ? "This file was made with --no-source." : place.file ? "No source line: this code was built without -g." : "The trace has no source line for this.";
    return [make("p", { class: "empty" }, why, make("br", {}), place.function)];
  }
  const lines = [];
  let number = place.line;
  while (place.line in source.lines && number - 1 in source.lines) number--;
  for (; number in source.lines; number++) {
    const isMarked = number >= place.line && number <= (place.last_line ?? place.line);
    lines.push(make(isMarked ? "mark" : "div", {}, make("span", { class: "number" }, `${number}`), source.lines[number]));
  }
  return [
    source.problem && make("p", { class: "problem" }, source.problem),
    lines.length > 0 && make("pre", { tabindex: "0", "aria-label": `Source of ${source.path}` }, ...lines),
  ];
}

/** From a frame outwards. @param {number} innermost */
export function framesFrom(innermost) {
  const list = [];
  for (let frame = innermost; frame >= 0; frame = frames.outer[frame]) list.push(frame);
  return list;
}

/**
 * The frames as buttons, with the user's own set off; null if there is only one.
 * @param {number} innermost @param {number} shown @param {string} key @param {(frame: number) => void} choose
 */
export function pathList(innermost, shown, key, choose) {
  if (frames.outer[innermost] < 0 && !frames.cut[innermost]) return null;
  const items = framesFrom(innermost).map((frame) => {
    const button = make("button", { "aria-pressed": `${frame === shown}`, "data-key": `${key}${frame}` }, frameName(frame));
    button.addEventListener("click", () => choose(frame));
    return make("li", frames.own[frame] ? { class: "own" } : {}, button);
  });
  return make("ol", { class: "frames scrolls", "aria-label": "Call path, innermost first" }, ...items, frames.cut[innermost] > 0 && make("li", {}, "(path cut)"));
}

/** Scrolls a pane's marked line and chosen frame to the middle of their boxes. @param {HTMLElement} pane */
export function centreMarks(pane) {
  for (const [boxSelector, selector] of [["pre", "mark"], [".frames", "[aria-pressed=true]"]]) {
    const box = pane.querySelector(boxSelector);
    const marked = /** @type {HTMLElement | null} */ (box?.querySelector(selector));
    if (box && marked) box.scrollTop = marked.offsetTop - marked.offsetHeight * Math.floor((box.clientHeight / marked.offsetHeight - 1) / 2);
  }
}
