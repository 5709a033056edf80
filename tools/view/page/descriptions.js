// A call or a sample in words.
import { ASLEEP, KIND_COLLECTIVE, RUNNING, costs, isCall, messages, placeOfFrame, run, samples, siteOfSpan, spans, threads, waits } from "./data.js";
import { absenteesOf } from "./ending.js";
import { counted, exactBytes, formatMoment, formatTime, namedList } from "./format.js";
import { siteName, threadName } from "./names.js";
import { costsOf, exchangesOf, isWaiting, partsOf } from "./relations.js";

/** @param {number} span */
export function timingOf(span) {
  const busy = formatTime(spans.length[span] - spans.idle[span]);
  const start = formatMoment(spans.begin[span], 1);
  const over = `${busy} within ${formatTime(spans.length[span])} from ${start}`;
  if (spans.unfinished[span]) return `Began at ${start} and never ${isCall(span) ? "returned" : "ended"}${spans.length[span] ? `: ${busy} or more` : ""}`;
  if (spans.merged[span]) return `${counted(spans.count[span], isCall(span) ? "call" : "visit")} merged, ${over}`;
  return spans.count[span] > 1 ? `${counted(spans.count[span], "unsuccessful poll")}, ${over}` : `${busy} from ${start}`;
}

/** @param {number} index */
const communicatorName = (index) => run.communicators[index] || `communicator ${index}`;

const ROLE_WORDS = { send: "sent", recv: "received", post: "posted for" };

/** "sent 8 B to rank 1, tag 7; received 4 messages, 32 B in all, from ranks 2-3, tags 0-3" @param {ReturnType<typeof exchangesOf>} exchanges */
function messagesInWords(exchanges) {
  const parts = Object.entries(ROLE_WORDS).flatMap(([wanted, verb]) => {
    const list = exchanges.filter(({ role }) => role === wanted).map(({ message }) => message);
    if (!list.length) return [];
    const bytes = exactBytes(list.reduce((sum, message) => sum + messages.bytes[message], 0));
    const peers = list.map((message) => threads.rank[messages[wanted === "send" ? "recvThread" : "sendThread"][message]]);
    return [`${verb} ${list.length > 1 ? `${list.length} messages, ${bytes} in all,` : bytes} ${wanted === "send" ? "to" : "from"} ` +
      `${namedList("rank", peers)}, ${namedList("tag", list.map((message) => messages.tag[message]))}`];
  });
  const communicators = new Set(exchanges.map(({ message }) => messages.communicator[message]));
  return `${parts.join("; ")}, ${[...communicators].map(communicatorName).join(", ")}`;
}

/** A span has the sum of its transfers' bytes, but the peer and tag of the first only. @param {number} span */
export function argumentsOf(span) {
  const exchanges = exchangesOf(span);
  const transfers = spans.transfers[span] + spans.unpaired[span] + spans.ambiguous[span];
  if (exchanges.length && exchanges.length >= transfers) return messagesInWords(exchanges);
  const bytes = exactBytes(spans.bytes[span]);
  const first = [
    spans.peer[span] >= 0 && `${siteOfSpan(span).kind === KIND_COLLECTIVE ? "root" : "peer"} rank ${spans.peer[span]}`,
    spans.tag[span] >= 0 && `tag ${spans.tag[span]}`,
    spans.communicator[span] >= 0 && communicatorName(spans.communicator[span]),
  ].filter(Boolean).join(", ");
  if (transfers > 1) return `${transfers} transfers, ${bytes} known in all${first && `; the first: ${first}`}`;
  return [spans.bytes[span] > 0 && `${bytes}${spans.merged[span] ? " in all" : ""}`, first].filter(Boolean).join(", ");
}

/** Whom a collective call that never returned lacks, or "". @param {number} span */
export function absenteesInWords(span) {
  const { missing, unknown } = absenteesOf(span);
  return [missing.length && `Not in this call: ${namedList("rank", missing)}.`, unknown.length && `Not known of ${namedList("rank", unknown)}.`].filter(Boolean).join(" ");
}

/** @param {number} span */
export function remarksOn(span) {
  const parts = partsOf(waits, span);
  const wait = parts.find(isWaiting);
  const unrecorded = spans.unpaired[span] - spans.lost[span];
  const returned = !spans.unfinished[span];
  return [
    absenteesInWords(span),
    wait !== undefined && `Waited ${formatTime(waits.length[wait])} for ${threadName(waits.lateThread[wait])} (${run.waitKinds[waits.kind[wait]]}), ` +
      `then took ${formatTime(waits.callEnd[wait] - waits.length[wait])}.`,
    returned && parts.some((part) => waits.kind[part] === run.unclassifiedKind) && "A partner is unknown, so this may or may not be waiting.",
    returned && unrecorded > 0 && `The other end of ${counted(unrecorded, "operation")} was not recorded.`,
    spans.lost[span] > 0 && `The receive of ${counted(spans.lost[span], "message")} was never made or completed, failed or was freed.`,
    spans.ambiguous[span] > 0 && `The place of ${counted(spans.ambiguous[span], "message")} on the channel is unknown.`,
  ].flatMap((text) => text || []);
}

/** @param {number} span */
export function describeSpan(span) {
  const causes = costsOf(span).slice(0, 1).map((cost) => `Chief cause: ${run.causes[costs.cause[cost]].label} on rank ${costs.rank[cost]}.`);
  return [`${siteName(siteOfSpan(span))}, ${threadName(spans.thread[span])}`, timingOf(span), argumentsOf(span), ...remarksOn(span), ...causes].filter(Boolean);
}

/** A title and a line. @param {number} sample */
export function describeSample(sample) {
  const [kind, count, ns] = [samples.kind[sample], samples.count[sample], formatTime(samples.ns[sample])];
  const { function: name, file, label } = placeOfFrame(samples.path[sample]);
  const what = kind === RUNNING ? (name || file ? label : "Unknown code") : kind === ASLEEP ? "Asleep" : "Descheduled";
  const until = formatMoment(samples.begin[sample] + samples.length[sample], 1);
  return [`${what} on ${threadName(samples.thread[sample])}`,
    kind === RUNNING ? `${counted(count, "sample")} for ${ns} of CPU time, until ${until}` : `Off the CPU for ${ns}${count > 1 ? `, in ${count} parts` : ""}, until ${until}`];
}
