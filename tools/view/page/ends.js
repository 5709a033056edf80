// What can be shown beside a call: the call that it waited for, the ends of its messages, or some code.
import { frames, messages, spans } from "./data.js";
import { awaitedRanks, lastCalls } from "./ending.js";
import { exactBytes, formatTime } from "./format.js";
import { remembered } from "./memo.js";
import { threadName } from "./names.js";
import { exchangesOf, findSpan, isWaiting, keyOf, lateCallOf, messageEnd, waitsOf } from "./relations.js";

const MOST_ENDS = 200;

/** @typedef {import("./relations.js").CallKey} CallKey */
/**
 * @typedef {object} OtherEnd
 * @property {string} id as the address has it
 * @property {string} label
 * @property {number} span to outline, or -1
 * @property {CallKey} [call] to show; or else:
 * @property {{title: string, frame: number}} [code]
 */

/** @param {string} id @param {string} label @param {CallKey} call @returns {OtherEnd} */
const callEnd = (id, label, call) => ({ id, label, call, span: findSpan(call) });

/** @param {CallKey} one @param {CallKey} other */
const isSameCall = (one, other) => one.thread === other.thread && one.end === other.end;

/** @param {ReturnType<typeof exchangesOf>[number]} exchange */
function messageLabel({ message, role }) {
  const way = role === "send" ? `to ${threadName(messages.recvThread[message])}` : `from ${threadName(messages.sendThread[message])}`;
  return `${exactBytes(messages.bytes[message])} ${way}, tag ${messages.tag[message]}, ${formatTime(Math.max(0, messages.recvEnd[message]))} from send to receive`;
}

/** The call that came late is first. A late receiver is the call that posted the receive. @param {number} span */
function partnersOf(span) {
  const wait = waitsOf(span).find(isWaiting);
  const late = wait === undefined ? null : lateCallOf(wait);
  const exchanges = exchangesOf(span);
  /** @param {typeof exchanges[number]} exchange */
  const callsOf = ({ message, role }) => (role === "send" ? [messageEnd(message, "recv"), messageEnd(message, "post")] : [messageEnd(message, "send")]);
  const lateExchange = late && exchanges.find((exchange) => callsOf(exchange).some((call) => isSameCall(call, late)));
  const others = exchanges.filter((exchange) => !(late && exchange === lateExchange && isSameCall(callsOf(exchange)[0], late)));
  return [
    ...(late ? [callEnd("late", lateExchange ? `Came late: ${messageLabel(lateExchange)}` : "This call came late.", late)] : []),
    ...others.slice(0, MOST_ENDS).map((exchange) => callEnd(`${exchange.role}${exchange.message}`, messageLabel(exchange), callsOf(exchange)[0])),
  ];
}

/** @param {number} span */
function awaitedCallsOf(span) {
  return awaitedRanks(span).slice(0, MOST_ENDS).flatMap((rank) => {
    const last = lastCalls.get(rank);
    if (last === undefined) return [];
    const label = spans.unfinished[last] ? `Rank ${rank} never returned from this call.` : `Rank ${rank} stopped outside MPI, after this call.`;
    return [callEnd(`rank${rank}`, label, keyOf(last))];
  });
}

const relatedEnds = remembered((/** @type {number} */ span) => span, (span) => [...partnersOf(span), ...awaitedCallsOf(span)]);

/** The id of an end that shows a frame of the code before the call. @param {number} frame */
export const codeBefore = (frame) => `before${frame}`;

/** @param {{call: number, end: string}} selection @returns {OtherEnd[]} */
export function otherEndsOf({ call, end }) {
  if (call < 0) return [];
  const frame = Number(/^before(\d+)$/.exec(end)?.[1]);
  if (!(frames.place[frame] >= 0)) return relatedEnds(call);
  const code = { title: `On ${threadName(spans.thread[call])}`, frame };
  return [{ id: end, label: "This code ran before the call.", span: -1, code }, ...relatedEnds(call)];
}

/** @param {{call: number, end: string}} selection @returns {OtherEnd | undefined} */
export function chosenEnd(selection) {
  const ends = otherEndsOf(selection);
  return ends.find(({ id }) => id === selection.end) ?? ends[0];
}
