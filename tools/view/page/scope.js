// What a figure covers: a range of time, some ranks and some calls.
import { heldRanks, heldThreads, run, threads } from "./data.js";
import { focusOf } from "./focus.js";
import { counted, formatMoment, namedList } from "./format.js";
import { frameName, siteName } from "./names.js";
import { ranksIn } from "./typing.js";

/** @typedef {{from: number, to: number, ranks: string, site: number, frame: number}} Scope */

export const NARROWEST_NS = 10;

/** @type {Readonly<Scope>} */
export const EVERYTHING = { from: run.begin, to: Math.max(run.end, run.begin + NARROWEST_NS), ranks: "", site: -1, frame: -1 };

/** @param {Scope} scope */
export const scopeKey = ({ from, to, ranks, site, frame }) => `${from} ${to} ${ranks} ${site} ${frame}`;

/** @param {string} filter */
export function threadsOf(filter) {
  const ranks = ranksIn(filter);
  return heldThreads.filter((thread) => ranks.has(threads.rank[thread]));
}

/** @param {Scope} scope */
export const isWholeRange = ({ from, to }) => from <= EVERYTHING.from && to >= EVERYTHING.to;

/** The share of an interval that lies between two times. @param {import("./data.js").Lane} lane @param {number} index @param {number} from @param {number} to */
export function shareWithin(lane, index, from, to) {
  const begin = lane.begin[index];
  const end = begin + lane.length[index];
  if (begin >= from && end <= to) return 1;
  return end <= from || begin >= to ? 0 : (Math.min(end, to) - Math.max(begin, from)) / (end - begin);
}

/** Whether sums over these lanes must divide merged intervals, which are then taken to be evenly filled. @param {Scope} scope @param {...import("./data.js").Lane} lanes */
export const isEstimate = (scope, ...lanes) => (!isWholeRange(scope) || focusOf(scope).isRegion) && lanes.some((lane) => lane.hasMerged);

/** The filters by call, in words. @param {Scope} scope */
export function callFilters({ site, frame }) {
  return [site >= 0 && siteName(run.sites[site]), frame >= 0 && `calls from ${frameName(frame)}`].flatMap((text) => text || []);
}

/** "400.0 ms to 450.0 ms · ranks 0-3 · only MPI_Send at app.c:20" @param {Scope} scope */
export function scopeInWords(scope) {
  const [from, to] = [scope.from, scope.to].map((ns) => formatMoment(ns, (scope.to - scope.from) / 100, scope.to));
  const calls = callFilters(scope).join(", ");
  return [
    isWholeRange(scope) ? `Whole ${run.part ? "file" : "run"}` : `${from} to ${to}`,
    scope.ranks ? namedList("rank", ranksIn(scope.ranks)) : counted(heldRanks.length, "rank"),
    calls ? `only ${calls}` : "all calls",
  ].join(" · ");
}
