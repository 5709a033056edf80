// Where the ranks of a dead job stopped, and whom they were waiting for.
import { KIND_COLLECTIVE, heldThreads, isCall, paths, placeOfFrame, run, siteOfSpan, spans, threads } from "./data.js";
import { entryOf } from "./maps.js";
import { seekCall } from "./relations.js";

/** @type {number[]} */
export const unfinishedSpans = [];
for (let span = 0; span < spans.rows; span++) if (spans.unfinished[span] && isCall(span)) unfinishedSpans.push(span);

/** By rank: a call that never returned, or else the latest. @type {Map<number, number>} */
export const lastCalls = new Map();
for (const thread of heldThreads) {
  const span = seekCall(thread, spans.first[thread + 1] - 1, -1);
  const known = lastCalls.get(threads.rank[thread]) ?? span;
  if (span >= 0 && (spans.unfinished[span] - spans.unfinished[known] || spans.begin[span] - spans.begin[known]) >= 0)
    lastCalls.set(threads.rank[thread], span);
}

export const cycles = run.cycles.filter((cycle) => Array.isArray(cycle) && cycle.length && cycle.every(Number.isInteger));

/** @param {number} span */
const meetingOf = (span) => `${spans.communicator[span]} ${siteOfSpan(span).name}`;
/** The ranks that stopped in each function on each communicator. @type {Map<string, Set<number>>} */
const arrivals = new Map();
for (const span of unfinishedSpans) entryOf(arrivals, meetingOf(span), () => new Set()).add(threads.rank[spans.thread[span]]);

/** The members that are not in a collective call that never returned, and those of which this file has no call. @param {number} span */
export function absenteesOf(span) {
  const isStuck = spans.unfinished[span] && siteOfSpan(span).kind === KIND_COLLECTIVE;
  const arrived = arrivals.get(meetingOf(span));
  const others = ((isStuck && run.members[spans.communicator[span]]) || []).filter((rank) => !arrived?.has(rank));
  return { missing: others.filter((rank) => lastCalls.has(rank)), unknown: others.filter((rank) => !lastCalls.has(rank)) };
}

/** The ranks that a call that never returned was waiting for; the next of its cycle comes first. @param {number} span */
export function awaitedRanks(span) {
  if (!spans.unfinished[span]) return [];
  const rank = threads.rank[spans.thread[span]];
  const next = cycles.filter((cycle) => cycle.includes(rank)).map((cycle) => cycle[(cycle.indexOf(rank) + 1) % cycle.length]);
  const partners = siteOfSpan(span).kind === KIND_COLLECTIVE ? absenteesOf(span).missing : [spans.peer[span]];
  return [...new Set([...next, ...partners])].filter((other) => other >= 0);
}

/** The peer's sends that a call that never returned has left unreceived. @param {number} span */
export function unreceivedSends(span) {
  if (!spans.unfinished[span] || siteOfSpan(span).kind === KIND_COLLECTIVE) return [];
  const rank = threads.rank[spans.thread[span]];
  const sends = [];
  for (const thread of heldThreads.filter((held) => threads.rank[held] === spans.peer[span]))
    for (let other = spans.first[thread]; other < spans.first[thread + 1]; other++)
      if (spans.lost[other] && spans.peer[other] === rank && !spans.unfinished[other]) sends.push(other);
  return sends;
}

/** The call that the ending names, or the first of a cycle, or any that never returned; or -1. */
export function fatalSpan() {
  const last = lastCalls.get(run.ending?.rank ?? -1) ?? -1;
  if (last >= 0 && placeOfFrame(paths.frame[spans.path[last]]).line === run.ending?.site?.line) return last;
  return cycles.flat().map((rank) => lastCalls.get(rank)).find((span) => span !== undefined) ?? unfinishedSpans[0] ?? -1;
}
