// What can be shown beside a call: the call that it waited for, the ends of its messages, or the code that caused its wait.
import { costs, endOf, firstAbove, frames, messages, run, spans, threads, waits } from "./data.js";
import { awaitedRanks, lastCalls, unreceivedSends } from "./ending.js";
import { exactBytes, formatTime } from "./format.js";
import { remembered } from "./maps.js";
import { threadName } from "./names.js";
import { costsOf, exchangesOf, findSpan, isWaiting, keyOf, lateCallOf, messageEnd, partsOf, seekCall } from "./relations.js";

/** @typedef {import("./relations.js").CallKey} CallKey */
/**
 * @typedef {object} OtherEnd
 * @property {string} id as the address has it
 * @property {string} label
 * @property {number} span to outline, or -1
 * @property {CallKey} [call] to show; or else:
 * @property {{title: string, frame: number}} [code] whose frame may be -1
 */

/** @param {string} id @param {string} label @param {CallKey} call @returns {OtherEnd} */
const endAtCall = (id, label, call) => ({ id, label, call, span: findSpan(call) });

/** @param {CallKey} one @param {CallKey} other */
const isSameCall = (one, other) => one.thread === other.thread && one.end === other.end;

/** @param {ReturnType<typeof exchangesOf>[number]} exchange */
function messageLabel({ message, role }) {
  const way = role === "send" ? `to ${threadName(messages.recvThread[message])}` : `from ${threadName(messages.sendThread[message])}`;
  return `${exactBytes(messages.bytes[message])} ${way}, tag ${messages.tag[message]}, ${formatTime(Math.max(0, messages.recvEnd[message]))} from send to receive`;
}

/** The call that came late is first. A late receiver is the call that posted the receive. @param {number} span */
function partnersOf(span) {
  const wait = partsOf(waits, span).find(isWaiting);
  const late = wait === undefined ? null : lateCallOf(wait);
  const exchanges = exchangesOf(span);
  /** @param {typeof exchanges[number]} exchange */
  const callsOf = ({ message, role }) => (role === "send" ? [messageEnd(message, "recv"), messageEnd(message, "post")] : [messageEnd(message, "send")]);
  const lateExchange = late && exchanges.find((exchange) => callsOf(exchange).some((call) => isSameCall(call, late)));
  const others = exchanges.filter((exchange) => !(late && exchange === lateExchange && isSameCall(callsOf(exchange)[0], late)));
  return [
    ...(late ? [endAtCall("late", lateExchange ? `Came late: ${messageLabel(lateExchange)}` : "This call came late.", late)] : []),
    ...others.map((exchange) => endAtCall(`${exchange.role}${exchange.message}`, messageLabel(exchange), callsOf(exchange)[0])),
  ];
}

/** @param {number} span */
function awaitedCallsOf(span) {
  return awaitedRanks(span).flatMap((rank) => {
    const last = lastCalls.get(rank);
    if (last === undefined) return [];
    const label = spans.unfinished[last] ? `Rank ${rank} never returned from this call.` : `This is the last call of rank ${rank} in this file.`;
    return [endAtCall(`rank${rank}`, label, keyOf(last))];
  });
}

/** @param {number} span */
const unreceivedOf = (span) => unreceivedSends(span).map((send) => endAtCall(`unreceived${send}`, "No receive completed with this call's message.", keyOf(send)));

/** The id of the end that shows a cost's cause. @param {number} cost */
export function causeId(cost) {
  const cause = costs.cause[cost];
  return `cause${cause}on${costs.rank[cost] < 0 ? run.causes[cause].chiefRank : costs.rank[cost]}`;
}

/** The id of the end that shows a frame of the code before the call. @param {number} frame */
export const codeBefore = (frame) => `before${frame}`;

/** The call with which a rank ended a wait: the late one if that is its own, and else its latest. @param {number} span @param {number} rank */
function callAfterCause(span, rank) {
  const wait = partsOf(waits, span).find(isWaiting);
  if (wait !== undefined && threads.rank[waits.lateThread[wait]] === rank) return findSpan(lateCallOf(wait));
  const thread = threads.rank.indexOf(rank);
  const until = wait === undefined ? endOf(spans, span) : endOf(waits, wait);
  return thread < 0 ? -1 : seekCall(thread, firstAbove(spans.begin, until, spans.first[thread], spans.first[thread + 1]) - 1, -1);
}

/** The end that an id of code stands for, if any. @param {number} span @param {string} id @param {string} [label] @returns {OtherEnd[]} */
function codeEnd(span, id, label = "This caused waiting in calls such as this one.") {
  const [, before, index, rank] = (/^before(\d+)$|^cause(\d+)on(\d+)$/.exec(id) ?? []).map(Number);
  if (frames.place[before] >= 0)
    return [{ id, label: "This code ran before the call.", span: -1, code: { title: `On ${threadName(spans.thread[span])}`, frame: before } }];
  const cause = run.causes[index];
  return cause ? [{ id, label, span: callAfterCause(span, rank), code: { title: `Rank ${rank}: ${cause.label}`, frame: cause.frame } }] : [];
}

/** @param {number} span */
const causesOf = (span) => costsOf(span).flatMap((cost) =>
  codeEnd(span, causeId(cost), `Cause of ${formatTime(costs.ns[cost])}: ${run.causes[costs.cause[cost]].label} on rank ${costs.rank[cost]}`));

const relatedEnds = remembered((/** @type {number} */ span) => span, (span) => [...partnersOf(span), ...causesOf(span), ...unreceivedOf(span), ...awaitedCallsOf(span)]);

/** @param {{call: number, end: string}} selection @returns {OtherEnd[]} */
export function otherEndsOf({ call, end }) {
  if (call < 0) return [];
  const ends = relatedEnds(call);
  return ends.some(({ id }) => id === end) ? ends : [...codeEnd(call, end), ...ends];
}

/** @param {{call: number, end: string}} selection @returns {OtherEnd | undefined} */
export function chosenEnd(selection) {
  const ends = otherEndsOf(selection);
  return ends.find(({ id }) => id === selection.end) ?? ends[0];
}
