// Changes of the view, as patches for state.js. None of them drops a filter that it is not about.
import { endOf, spans, threads } from "./data.js";
import { make } from "./dom.js";
import { chosenEnd } from "./ends.js";
import { clamp } from "./format.js";
import { NARROWEST_NS } from "./scope.js";
import { HOME, addressOf, go, listed, rowsInView, rowsUnder, view } from "./state.js";
import { rankFilter, ranksIn } from "./typing.js";

/** @typedef {Partial<import("./state.js").View>} Patch */

const READABLE_ROWS = 12;
const NEIGHBOURS = [-1, 0, 1];

/** @type {Patch} */
export const WHOLE_RUN = { from: HOME.from, to: HOME.to, top: 0, rows: 0 };
/** @type {Patch} */
export const NO_FILTERS = { ranks: "", site: -1, frame: -1, top: 0, rows: 0 };

export function centreOfInterest() {
  const selected = view.call < 0 ? NaN : spans.begin[view.call] + spans.length[view.call] / 2;
  return selected >= view.from && selected <= view.to ? selected : (view.from + view.to) / 2;
}

/** @param {number} factor above 1 shows more @param {number} [fixed] the time that stays put @returns {Patch} */
export function zoomed(factor, fixed = centreOfInterest()) {
  const bounded = Math.max(factor, NARROWEST_NS / (view.to - view.from));
  return { from: fixed - (fixed - view.from) * bounded, to: fixed + (view.to - fixed) * bounded };
}

/** @param {number} widths @returns {Patch} */
export function panned(widths) {
  const ns = widths * (view.to - view.from);
  return { from: view.from + ns, to: view.to + ns };
}

function placeOfSelectedRow() {
  const row = view.call < 0 ? -1 : listed.rowOf[spans.thread[view.call]] - view.top;
  return row >= 0 && row < rowsInView() ? (row + 0.5) / rowsInView() : 0.5;
}

/**
 * @param {number} factor @param {import("./layout.js").Layout} layout
 * @param {number} [fixed] the place that stays put, from 0 at the top to 1 @returns {Patch}
 */
export function zoomedRows(factor, layout, fixed = placeOfSelectedRow()) {
  const rows = Math.max(Math.min(layout.fewestRows, rowsInView()), (factor < 1 ? Math.floor : Math.ceil)(rowsInView() * factor));
  return { rows, top: view.top + (rowsInView() - rows) * fixed };
}

/** @param {number} begin @param {number} end @returns {Patch} */
export function rangeWithMargin(begin, end) {
  const margin = Math.max((end - begin) * 0.3, 50);
  return { from: Math.max(begin - margin, HOME.from), to: Math.min(end + margin, HOME.to) };
}

/** A call of no length at the end of a dead job is shown with the one before it. @param {number} span @param {number} [begin] @returns {Patch} */
export function rangeAround(span, begin = spans.begin[span]) {
  if (span < 0) return {};
  const needsContext = spans.unfinished[span] && !spans.length[span] && span > spans.first[spans.thread[span]];
  return rangeWithMargin(needsContext ? spans.begin[span - 1] : begin, endOf(spans, span));
}

/** The filter of ranks, widened by a thread's if need be. @param {number} thread */
const ranksWith = (thread) => view.ranks && rankFilter([...ranksIn(view.ranks), threads.rank[thread]]);

/** Makes a thread's row readable, and those of others that the filter lists. @param {number} thread @param {...number} others @returns {Patch} */
function rowsAround(thread, ...others) {
  const ranks = ranksWith(thread);
  const rows = rowsUnder(ranks);
  const places = [thread, ...others].map((one) => rows.indexOf(one)).filter((row) => row >= 0);
  const [first, last] = [Math.min(...places), Math.max(...places)];
  if (rows.length > READABLE_ROWS && places.length && last - first < READABLE_ROWS) return { ranks, top: first - 2, rows: last - first + 5 };
  if (rows.length <= READABLE_ROWS || ranks) return { ranks, top: 0, rows: 0 };
  return { ranks: rankFilter([thread, ...others].flatMap((one) => NEIGHBOURS.map((step) => threads.rank[one] + step))) };
}

/** Selects a call, and zooms to it and its other end. @param {number} call @param {{end?: string, begin?: number}} [choice] @returns {Patch} */
export function around(call, { end = "", begin } = {}) {
  if (call < 0) return {};
  const other = chosenEnd({ call, end })?.span ?? -1;
  return { ...rangeAround(call, begin), ...rowsAround(spans.thread[call], ...(other < 0 ? [] : [spans.thread[other]])), call, end, tab: "source" };
}

/** Selects a call, and moves the view just enough to show it. @param {number} call @returns {Patch} */
export function revealing(call) {
  if (call < 0) return {};
  const ranks = ranksWith(spans.thread[call]);
  const row = rowsUnder(ranks).indexOf(spans.thread[call]);
  const isInRange = endOf(spans, call) >= view.from && spans.begin[call] <= view.to;
  return {
    ...(!isInRange && panned((spans.begin[call] - view.from) / (view.to - view.from) - 0.5)),
    call, tab: "source", ranks, rows: view.rows, top: clamp(view.top, row - rowsInView() + 1, row),
  };
}

/** Shows only these ranks, or all again if it did so. With Shift it adds them, or takes them away. @param {number[]} ranks @param {MouseEvent} event */
export function filterRanks(ranks, event) {
  if (!event.shiftKey || !view.ranks) return go({ ranks: view.ranks === rankFilter(ranks) ? "" : rankFilter(ranks) });
  const chosen = ranksIn(view.ranks);
  const takesAway = ranks.every((rank) => chosen.has(rank));
  return go({ ranks: rankFilter(takesAway ? [...chosen].filter((rank) => !ranks.includes(rank)) : [...chosen, ...ranks]) });
}

/** @param {() => Patch} patchOf asked when the link is used, since the view may have changed @param {...import("./dom.js").Child} children */
export function link(patchOf, ...children) {
  const anchor = make("a", { href: "#" }, ...children);
  for (const type of ["pointerenter", "focus"]) anchor.addEventListener(type, () => (anchor.href = addressOf(patchOf())));
  anchor.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    // The first click of a double click may have put another link here.
    if (event.detail < 2) go(patchOf());
  });
  return anchor;
}
