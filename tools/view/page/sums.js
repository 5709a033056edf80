// Adds up the calls and waits of a scope, as `mpitrace waits` does for its ranks and times.
import { FIRST_MPI_KIND, STARTING_UP, endOf, firstAbove, gaps, pathKinds, paths, restated, run, spans, threads, touching, tracedRanks, waits } from "./data.js";
import { focusOf } from "./focus.js";
import { entryOf, remembered } from "./maps.js";
import { scopeKey, shareWithin, threadsOf } from "./scope.js";

/** @typedef {import("./scope.js").Scope} Scope */
/** Start-up is no part of the time elapsed. @typedef {{elapsed: number, mpi: number, wait: number, listening: number, unclassified: number, startup: number}} TimeSplit */
/**
 * @typedef {object} CallSum
 * @property {number} calls that touch the range
 * @property {number} unfinished among them
 * @property {number} bytes
 * @property {number} ns
 * @property {number} counted the time that counts as MPI in the split
 * @property {number} wait
 * @property {number} longest a span, or -1
 * @property {number} longestNs
 */
/**
 * The waits of one kind at one site for one other site.
 * @typedef {{kind: number, site: number, lateSite: number, ns: number, count: number, ranks: number[], longest: number, longestNs: number}} Finding
 */

/** @returns {TimeSplit} */
const noTime = () => ({ elapsed: 0, mpi: 0, wait: 0, listening: 0, unclassified: 0, startup: 0 });
/** @returns {CallSum} */
export const noCalls = () => ({ calls: 0, unfinished: 0, bytes: 0, ns: 0, counted: 0, wait: 0, longest: -1, longestNs: -Infinity });

/** @param {TimeSplit} sum @param {TimeSplit} part */
function addTime(sum, part) {
  for (const key of /** @type {(keyof TimeSplit)[]} */ (Object.keys(part))) sum[key] += part[key];
  return sum;
}

/** @param {CallSum} sum @param {CallSum} part */
export function addCalls(sum, part) {
  for (const key of /** @type {const} */ (["calls", "unfinished", "bytes", "ns", "counted", "wait"])) sum[key] += part[key];
  if (part.longestNs > sum.longestNs) [sum.longest, sum.longestNs] = [part.longest, part.longestNs];
  return sum;
}

/** The time that an interval takes between two times. @param {import("./data.js").Lane} lane @param {number} index @param {number} from @param {number} to */
const busyWithin = (lane, index, from, to) => (lane.length[index] - lane.idle[index]) * shareWithin(lane, index, from, to);

/** Prefers a single interval to merged ones. @param {import("./data.js").Lane} lane @param {number} index @param {number} ns */
export const meritOf = (lane, index, ns) => (lane.merged[index] ? -1 / (ns + 1) : ns);

const COUNTS_AS_TRACED = Uint8Array.from(paths.site, (site, path) => Number(pathKinds[path] >= FIRST_MPI_KIND && !run.sites[site].isRestated));

export class Sums {
  /** @param {Scope} scope */
  constructor(scope) {
    this.from = scope.from;
    this.to = scope.to;
    this.focus = focusOf(scope);
    this.byPath = Array.from(paths.site, noCalls);
    /** @type {Map<number, TimeSplit>} */
    this.byRank = new Map();
    /** @type {Map<number, Finding>} */
    this.waitsByKey = new Map();
    const workers = new Map(Array.from(tracedRanks.rank, (rank, row) => [rank, tracedRanks.threads[row]]));
    for (const thread of threadsOf(scope.ranks)) {
      const rank = threads.rank[thread];
      this.addThread(thread, workers.has(rank) ? entryOf(this.byRank, rank, noTime) : noTime(), workers.get(rank) ?? 0);
    }
    for (const [rank, time] of this.byRank) this.finishRank(rank, time);
    this.time = [...this.byRank.values()].reduce(addTime, noTime());
    this.bySite = run.sites.map(noCalls);
    this.byPath.forEach((sum, path) => addCalls(this.bySite[paths.site[path]], sum));
    this.findings = [...this.waitsByKey.values()].sort((a, b) => b.ns - a.ns);
  }

  /** A rank's longest thread counts once for each of its threads. @param {number} thread @param {TimeSplit} time @param {number} workers */
  addThread(thread, time, workers) {
    const from = Math.max(this.from, threads.countedFrom[thread]);
    const to = Math.max(from, Math.min(this.to, threads.countedTo[thread]));
    let recorded = to - from;
    for (let [gap, high] = touching(gaps, thread, from, to); gap < high; gap++) recorded -= busyWithin(gaps, gap, from, to);
    time.elapsed = Math.max(time.elapsed, recorded * workers);
    const mpi = this.addSpans(thread, from, to) + this.addRestated(thread, from, to) - this.addWaits(thread, from, to, time);
    time.mpi += mpi;
    if (threads.listens[thread]) time.listening += mpi;
  }

  /** @param {number} rank @param {TimeSplit} time */
  finishRank(rank, time) {
    const first = firstAbove(threads.rank, rank - 1, 0, threads.rows);
    time.elapsed = Math.max(time.elapsed - time.startup, time.mpi);
    time.startup += Math.max(0, Math.min(this.to, threads.countedFrom[first]) - Math.max(this.from, threads.begin[first]));
  }

  /** @param {number} thread @param {number} countedFrom @param {number} countedTo @returns {number} the time in MPI */
  addSpans(thread, countedFrom, countedTo) {
    const { from, to, byPath } = this;
    const inFocus = this.focus.maskOf(spans);
    let mpi = 0;
    for (let [span, high] = touching(spans, thread, from, to); span < high; span++) {
      if (!inFocus[span] || endOf(spans, span) < from) continue;
      const path = spans.path[span] | 0;
      const sum = byPath[path];
      const share = shareWithin(spans, span, from, to);
      const ns = (spans.length[span] - spans.idle[span]) * share;
      const countedNs = COUNTS_AS_TRACED[path] ? busyWithin(spans, span, countedFrom, countedTo) : 0;
      sum.calls += spans.count[span] * (spans.merged[span] ? share : 1);
      sum.bytes += spans.bytes[span] * (spans.merged[span] ? share : 1);
      sum.unfinished += spans.unfinished[span];
      sum.ns += ns;
      sum.counted += countedNs;
      mpi += countedNs;
      const merit = spans.unfinished[span] ? Infinity : meritOf(spans, span, ns);
      if (merit > sum.longestNs) [sum.longest, sum.longestNs] = [span, merit];
    }
    return mpi;
  }

  /** @param {number} thread @param {number} from @param {number} to @returns {number} the time in MPI */
  addRestated(thread, from, to) {
    const inFocus = this.focus.maskOf(restated);
    let mpi = 0;
    for (let [index, high] = touching(restated, thread, from, to); index < high; index++) {
      const ns = inFocus[index] * busyWithin(restated, index, from, to);
      this.byPath[restated.path[index]].counted += ns;
      mpi += ns;
    }
    return mpi;
  }

  /** @param {number} thread @param {number} from @param {number} to @param {TimeSplit} time @returns {number} the part that is start-up */
  addWaits(thread, from, to, time) {
    const inFocus = this.focus.maskOf(waits);
    const startupBefore = time.startup;
    for (let [wait, high] = touching(waits, thread, from, to); wait < high; wait++) {
      const ns = inFocus[wait] * busyWithin(waits, wait, from, to);
      const sum = this.byPath[waits.path[wait] | 0];
      if (waits.kind[wait] === STARTING_UP) {
        time.startup += ns;
        sum.counted -= ns;
      } else if (waits.kind[wait] === run.unclassifiedKind) {
        time.unclassified += ns;
      } else if (ns > 0) {
        time.wait += ns;
        sum.wait += ns;
        this.addToFinding(wait, ns);
      }
    }
    return time.startup - startupBefore;
  }

  /** @param {number} wait @param {number} ns */
  addToFinding(wait, ns) {
    const kind = waits.kind[wait];
    const site = paths.site[waits.path[wait] | 0];
    const lateSite = paths.site[waits.latePath[wait] | 0];
    const finding = entryOf(this.waitsByKey, (site * run.sites.length + lateSite) * run.waitKinds.length + kind,
      () => ({ kind, site, lateSite, ns: 0, count: 0, ranks: [], longest: wait, longestNs: -Infinity }));
    finding.ns += ns;
    finding.count += waits.merged[wait] ? (waits.count[wait] * ns) / (waits.length[wait] - waits.idle[wait]) : 1;
    const rank = threads.rank[waits.thread[wait] | 0];
    if (finding.ranks.at(-1) !== rank) finding.ranks.push(rank);
    const merit = meritOf(waits, wait, ns);
    if (merit > finding.longestNs) [finding.longest, finding.longestNs] = [wait, merit];
  }
}

export const sumsOf = remembered(scopeKey, (scope) => new Sums(scope));
