// What one call has to do with others: its wait, its messages and their other ends.
import { STARTING_UP, endOf, firstAbove, isCall, messages, run, spans, waits } from "./data.js";
import { remembered } from "./memo.js";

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

/** The parts of a call that are start-up, waiting or unclassified. @param {number} span */
export function waitsOf(span) {
  if (spans.merged[span]) return [];
  const { thread, path, end } = keyOf(span);
  const found = [];
  for (let wait = firstAbove(waits.begin, end - 1, waits.first[thread], waits.first[thread + 1]) - 1; wait >= waits.first[thread]; wait--) {
    if (waits.merged[wait] || waits.path[wait] !== path || waits.begin[wait] + waits.callEnd[wait] !== end) break;
    found.push(wait);
  }
  return found;
}

/** The call that holds a wait, or the calls that hold merged ones; or -1. @param {number} wait */
export function spanOfWait(wait) {
  const end = waits.merged[wait] ? endOf(waits, wait) : waits.begin[wait] + waits.callEnd[wait];
  return findSpan({ thread: waits.thread[wait], path: waits.path[wait], end });
}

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
