// The line that says what a box's figures cover.
import { gaps, restated, spans, waits } from "./data.js";
import { isEstimate, scopeInWords } from "./scope.js";

/** @typedef {import("./scope.js").Scope} Scope */

/** Of the sums over calls and waits. @param {Scope} scope */
export const sumsAreEstimates = (scope) => isEstimate(scope, spans, waits, restated, gaps);

/** @param {HTMLElement} box @param {Scope} scope @param {boolean} estimated @param {string} [caveat] */
export function showCover(box, scope, estimated, caveat = "") {
  const cover = /** @type {HTMLElement} */ (box.querySelector(".covers"));
  cover.title = cover.textContent = [scopeInWords(scope), caveat, estimated && "≈ is estimated from merged calls"].filter(Boolean).join(" · ");
}

/** For a panel of sums over calls and waits. @param {HTMLElement} panel @param {Scope} scope */
export function coverPanel(panel, scope) {
  showCover(panel, scope, panel.classList.toggle("estimated", sumsAreEstimates(scope)));
}
