// What one call has to do with others: its wait, its messages and their other ends.
import { endOf, isCall, messages, run, spans, threads, touching, waits } from "./data.js";

/** Names a call, which the file may not hold. @typedef {{thread: number, site: number, end: number}} CallKey */

/** @param {number} span @returns {CallKey} */
export const keyOf = (span) => ({ thread: spans.thread[span], site: spans.site[span], end: endOf(spans, span) });

/** The span of a call, or the one that it was merged into, or -1. @param {CallKey} key */
export function findSpan({ thread, site, end }) {
  const [low, high] = touching(spans, thread, end, end);
  let found = -1;
  for (let span = low; span < high; span++) {
    if (spans.site[span] !== site || endOf(spans, span) < end) continue;
    if (endOf(spans, span) === end) return span;
    found = span;
  }
  return found;
}

/** The wait that ends in this call, or -1. @param {number} span */
export function waitOf(span) {
  const end = endOf(spans, span);
  const [low, high] = touching(waits, spans.thread[span], spans.begin[span], end);
  // A polling loop's wait may be over before its last call begins.
  for (let wait = Math.max(low - 1, waits.first[spans.thread[span]]); wait < high && !spans.merged[span]; wait++)
    if (!waits.merged[wait] && waits.site[wait] === spans.site[span] && waits.begin[wait] + waits.callEnd[wait] === end) return wait;
  return -1;
}

/** @param {number} wait @returns {CallKey} */
export function causeOf(wait) {
  return { thread: waits.causeThread[wait], site: waits.causeSite[wait], end: waits.begin[wait] + waits.causeEnd[wait] };
}

/** @param {number} message @param {"send" | "post" | "recv"} role @returns {CallKey} */
function messageEnd(message, role) {
  return {
    thread: messages[`${role}Thread`][message],
    site: messages[`${role}Site`][message],
    end: messages.left[message] + messages[`${role}End`][message],
  };
}

/** @typedef {{message: number, sent: boolean, other: CallKey}} Exchange */

/** The messages that a call sent, posted or received. @param {number} span @returns {Exchange[]} */
export function exchangesOf(span) {
  if (span < 0 || spans.merged[span]) return [];
  const { thread, site, end } = keyOf(span);
  /** @param {"send" | "post" | "recv"} role */
  const matches = (role) => {
    const [roleThread, roleSite, roleEnd] = [messages[`${role}Thread`], messages[`${role}Site`], messages[`${role}End`]];
    const found = [];
    for (let message = 0; message < messages.rows; message++)
      if (roleSite[message] === site && roleThread[message] === thread && messages.left[message] + roleEnd[message] === end)
        found.push(message);
    return found;
  };
  const received = [...new Set([...matches("recv"), ...matches("post")])];
  return [
    ...received.map((message) => ({ message, sent: false, other: messageEnd(message, "send") })),
    ...matches("send").map((message) => ({ message, sent: true, other: messageEnd(message, "recv") })),
  ];
}

/** The longest single call, or else merged span, of a site; or of any MPI function if it is -1. @param {number} site */
export function longestSpan(site) {
  let best = -1;
  for (let span = 0, longest = -Infinity; span < spans.rows; span++) {
    const ns = spans.merged[span] ? -1 : spans.length[span] - spans.idle[span];
    if (ns > longest && (site < 0 ? isCall(span) : spans.site[span] === site)) [best, longest] = [span, ns];
  }
  return best;
}

/** @type {number[]} */
export const unfinishedSpans = [];
for (let span = 0; span < spans.rows; span++) if (spans.unfinished[span] && isCall(span)) unfinishedSpans.push(span);

/** The call that the ending names, or -1: the file may not hold it. */
export function endingSpan() {
  const { rank, site } = run.ending ?? {};
  let last = -1;
  for (let span = 0; site && span < spans.rows; span++) {
    if (threads.rank[spans.thread[span]] === rank && isCall(span) && (last < 0 || spans.begin[span] >= spans.begin[last])) last = span;
  }
  return last >= 0 && run.sites[spans.site[last]].innermostLine === site?.line ? last : -1;
}

/** The call whose source the page opens with. */
export function mostTellingSpan() {
  const last = endingSpan();
  if (last >= 0) return last;
  const worst = run.findings.length ? findSpan(run.findings[0].call) : -1;
  return unfinishedSpans[0] ?? (worst >= 0 ? worst : longestSpan(-1));
}
