// Where the critical path spends the time of a scope.
import { RUNNING, criticalPath, endOf, firstAbove, frames, paths, run, samples, spans, threads, touching } from "./data.js";
import { focusOf } from "./focus.js";
import { addTo, entryOf, largestFirst } from "./maps.js";
import { seekCall } from "./relations.js";
import { shareWithin, threadsOf } from "./scope.js";

/** In place of a site. */
export const [EDGE, INSIDE, MERGED] = [-1, -2, -3];

/**
 * A rank's time between the calls of two sites, or INSIDE those of `after`.
 * @typedef {object} PathPart
 * @property {number} rank
 * @property {number} before
 * @property {number} after
 * @property {number} ns
 * @property {{call: number, previous: number, begin: number, ns: number}} longest with the spans after and before it, or -1
 * @property {Map<number, number>} sampled the time by frame
 */

class PathWalk {
  /** @param {import("./scope.js").Scope} scope */
  constructor(scope) {
    this.scope = scope;
    this.focus = focusOf(scope);
    /** @type {Map<number, PathPart>} */
    this.parts = new Map();
  }

  /** @param {number} thread @param {number} before @param {number} after */
  partAt(thread, before, after) {
    const rank = threads.rank[thread];
    const sites = run.sites.length - MERGED;
    return entryOf(this.parts, (rank * sites + before - MERGED) * sites + after - MERGED,
      () => ({ rank, before, after, ns: 0, longest: { call: -1, previous: -1, begin: 0, ns: 0 }, sampled: new Map() }));
  }

  /** @param {PathPart} part @param {number} thread @param {number} begin @param {number} end */
  addSamples(part, thread, begin, end) {
    for (let [sample, high] = touching(samples, thread, begin, end); sample < high; sample++) {
      const [frame, at] = [samples.path[sample], endOf(samples, sample)];
      if (samples.kind[sample] === RUNNING && at > begin && at <= end) addTo(part.sampled, frame, samples.ns[sample]);
    }
  }

  /** A stretch passes the filters with the call that ends it. @param {number} thread @param {number} previous a span, EDGE or INSIDE @param {number} call @param {number} begin @param {number} end */
  addPiece(thread, previous, call, begin, end) {
    if (end <= begin || !(this.focus.isAll || (call >= 0 && this.focus.holds(thread, spans.path[call], (begin + end) / 2)))) return;
    const part = this.partAt(thread, previous < 0 ? previous : paths.site[spans.path[previous] | 0], call < 0 ? EDGE : paths.site[spans.path[call] | 0]);
    part.ns += end - begin;
    if (end - begin > part.longest.ns) part.longest = { call, previous, begin, ns: end - begin };
    if (samples.rows && previous !== INSIDE) this.addSamples(part, thread, begin, end);
  }

  /** @param {number} thread @param {number} segment @param {number} call one in it @param {number} begin @param {number} end */
  addMerged(thread, segment, call, begin, end) {
    const part = this.partAt(thread, MERGED, MERGED);
    const ns = (criticalPath.length[segment] - criticalPath.idle[segment]) * shareWithin(criticalPath, segment, begin, end);
    part.ns += ns;
    if (ns > part.longest.ns) part.longest = { call, previous: -1, begin, ns };
    if (!criticalPath.merged[segment]) this.addSamples(part, thread, begin, end);
  }

  /** @param {number} thread @param {number} segment */
  addSegment(thread, segment) {
    const { from, to } = this.scope;
    const end = Math.min(to, endOf(criticalPath, segment));
    let now = Math.max(from, criticalPath.begin[segment]);
    const later = firstAbove(spans.begin, now, spans.first[thread], spans.first[thread + 1]);
    if (spans.hasMerged || criticalPath.hasMerged) return this.addMerged(thread, segment, seekCall(thread, later, 1), now, end);
    for (let previous = seekCall(thread, later - 1, -1), call = seekCall(thread, later, 1); now < end; previous = call, call = seekCall(thread, call + 1, 1)) {
      const returned = previous < 0 ? now : Math.max(now, Math.min(end, endOf(spans, previous)));
      this.addPiece(thread, INSIDE, previous, now, returned);
      now = call < 0 ? end : Math.min(end, spans.begin[call]);
      this.addPiece(thread, previous, call, returned, now);
    }
  }
}

/** Longest first. @param {import("./scope.js").Scope} scope */
export function pathPartsOf(scope) {
  const walk = new PathWalk(scope);
  for (const thread of threadsOf(scope.ranks))
    for (let [segment, high] = touching(criticalPath, thread, scope.from, scope.to); segment < high; segment++) walk.addSegment(thread, segment);
  return [...walk.parts.values()].filter(({ ns }) => ns > 0).sort((a, b) => b.ns - a.ns);
}

/** The chief line of the function that has over half of a part's samples, or -1. @param {PathPart} part */
export function chiefFrameOf({ sampled }) {
  /** @type {Map<string, {ns: number, frame: number}>} */
  const functions = new Map();
  let total = 0;
  for (const [frame, ns] of largestFirst(sampled)) {
    entryOf(functions, run.places[frames.place[frame]].function, () => ({ ns: 0, frame })).ns += ns;
    total += ns;
  }
  return [...functions].find(([name, { ns }]) => name && ns > total / 2)?.[1].frame ?? -1;
}
