// What one call has to do with others: its wait, its messages and their other ends.
import { STARTING_UP, costs, endOf, firstAbove, isCall, messages, run, spans, waits } from "./data.js";
import { remembered } from "./maps.js";

/** Names a call, which the file may not hold. @typedef {{thread: number, path: number, end: number}} CallKey */

/** @param {number} span @returns {CallKey} */
export const keyOf = (span) => ({ thread: spans.thread[span], path: spans.path[span], end: endOf(spans, span) });

/** The span of a call, or the one that it was merged into, or -1. @param {CallKey} key */
export function findSpan({ thread, path, end }) {
  const first = spans.first[thread];
  let found = -1;
  for (let span = firstAbove(spans.begin, end, first, spans.first[thread + 1]) - 1; span >= first && spans.reach[span] >= end; span--) {
    if (spans.path[span] !== path) continue;
    if (endOf(spans, span) === end) return span;
    if (endOf(spans, span) < end) break;
    found = span;
  }
  return found;
}

/** The nearest call from a span on, within its thread; or -1. @param {number} thread @param {number} span @param {number} direction @param {(span: number) => boolean} [counts] */
export function seekCall(thread, span, direction, counts = isCall) {
  for (; span >= spans.first[thread] && span < spans.first[thread + 1]; span += direction) if (counts(span)) return span;
  return -1;
}

/** Not start-up, and not unclassified. @param {number} wait */
export const isWaiting = (wait) => waits.kind[wait] !== STARTING_UP && waits.kind[wait] !== run.unclassifiedKind;

/** Its intervals lie in calls. @typedef {import("./data.js").Lane & {callEnd: Float64Array}} CallParts */

/** The parts of a call in a lane, such as start-up, waiting and unclassified time. @param {CallParts} lane @param {number} span */
export function partsOf(lane, span) {
  if (spans.merged[span]) return [];
  const { thread, path, end } = keyOf(span);
  const found = [];
  for (let part = firstAbove(lane.begin, end - 1, lane.first[thread], lane.first[thread + 1]) - 1; part >= lane.first[thread]; part--) {
    if (lane.merged[part] || lane.path[part] !== path || lane.begin[part] + lane.callEnd[part] !== end) break;
    found.push(part);
  }
  return found;
}

/** The call that holds a part, or those that hold the last of merged ones; or -1. @param {CallParts} lane @param {number} part */
export function spanOfPart(lane, part) {
  const end = lane.merged[part] ? endOf(lane, part) : lane.begin[part] + lane.callEnd[part];
  return findSpan({ thread: lane.thread[part], path: lane.path[part], end });
}

/** The causes of a call's wait, the costliest first. @param {number} span */
export const costsOf = (span) => partsOf(costs, span).filter((cost) => costs.cause[cost] >= 0).sort((a, b) => costs.ns[b] - costs.ns[a]);

/** @param {number} wait @returns {CallKey} */
export function lateCallOf(wait) {
  return { thread: waits.lateThread[wait], path: waits.latePath[wait], end: waits.begin[wait] + waits.lateEnd[wait] };
}

/** @typedef {"send" | "post" | "recv"} Role */

/** @param {number} message @param {Role} role @returns {CallKey} */
export function messageEnd(message, role) {
  return {
    thread: messages[`${role}Thread`][message],
    path: messages[`${role}Path`][message],
    end: messages.left[message] + messages[`${role}End`][message],
  };
}

/** The messages that a call received, only posted a receive for, or sent. */
export const exchangesOf = remembered((/** @type {number} */ span) => span, (span) => {
  /** @type {Map<string, {message: number, role: Role}>} */
  const found = new Map();
  const { thread, path, end } = keyOf(span);
  for (const role of /** @type {Role[]} */ (spans.merged[span] ? [] : ["post", "recv", "send"])) {
    const [roleThread, rolePath, roleEnd] = [messages[`${role}Thread`], messages[`${role}Path`], messages[`${role}End`]];
    for (let message = 0; message < messages.rows; message++)
      if (rolePath[message] === path && roleThread[message] === thread && messages.left[message] + roleEnd[message] === end)
        found.set(`${message} ${role === "send"}`, { message, role });
  }
  return [...found.values()];
});
