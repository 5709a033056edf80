// Which calls the filters by site, region and frame let through.
import { FIRST_MPI_KIND, endOf, firstAbove, frames, messages, paths, run, spans, threads } from "./data.js";
import { entryOf, remembered } from "./maps.js";

export class Focus {
  /** @param {number} site a call site, or a region with all that is inside it; or -1 @param {number} frame with all that it calls; or -1 */
  constructor(site, frame) {
    this.site = site;
    this.isAll = site < 0 && frame < 0;
    this.isRegion = site >= 0 && run.sites[site].kind < FIRST_MPI_KIND;
    const below = new Uint8Array(frames.rows);
    frames.outer.forEach((outer, index) => (below[index] = Number(frame < 0 || index === frame || below[outer] > 0)));
    this.pathPasses = Uint8Array.from(paths.site, (own, path) => below[paths.frame[path]] & Number(site < 0 || this.isRegion || own === site));
    this.visits = this.findVisits();
    /** @type {Map<object, Uint8Array>} */
    this.masks = new Map();
  }

  /** @param {number} span */
  isChosen(span) {
    return paths.site[spans.path[span] | 0] === this.site;
  }

  /** The outermost visits to the region, by thread. */
  findVisits() {
    const visits = { first: new Uint32Array(threads.rows + 1), begin: /** @type {number[]} */ ([]), end: /** @type {number[]} */ ([]) };
    for (let thread = 0; this.isRegion && thread < threads.rows; thread++) {
      for (let span = spans.first[thread], until = -Infinity; span < spans.first[thread + 1]; span++) {
        if (!this.isChosen(span) || endOf(spans, span) <= until) continue;
        visits.begin.push(spans.begin[span]);
        visits.end.push((until = endOf(spans, span)));
      }
      visits.first[thread + 1] = visits.end.length;
    }
    return visits;
  }

  /** Whether a call of this path passes, at this moment of a thread. @param {number} thread @param {number} path @param {number} ns */
  holds(thread, path, ns) {
    if (!this.pathPasses[path | 0]) return false;
    if (!this.isRegion) return true;
    const { first, begin, end } = this.visits;
    const visit = firstAbove(begin, ns, first[thread], first[thread + 1]) - 1;
    return visit >= first[thread] && ns <= end[visit];
  }

  /** @param {{rows: number}} table @param {(row: number) => boolean} passes */
  maskBy(table, passes) {
    return entryOf(this.masks, table, () => {
      const mask = new Uint8Array(table.rows).fill(1);
      for (let row = 0; !this.isAll && row < table.rows; row++) mask[row] = Number(passes(row));
      return mask;
    });
  }

  /** 1 for each interval that passes. @param {import("./data.js").Lane} lane */
  maskOf(lane) {
    return this.maskBy(lane, (index) => this.holds(lane.thread[index], lane.path[index], lane.begin[index] + lane.length[index] / 2));
  }

  /** 1 for each message with a call that passes. */
  messageMask() {
    const ends = /** @type {const} */ (["send", "post", "recv"]).map((role) => [messages[`${role}Thread`], messages[`${role}Path`], messages[`${role}End`]]);
    return this.maskBy(messages, (message) =>
      ends.some(([thread, path, end]) => this.holds(thread[message], path[message], messages.left[message] + end[message] - 0.5)));
  }
}

export const focusOf = remembered((/** @type {{site: number, frame: number}} */ { site, frame }) => (site + 1) * (frames.rows + 1) + frame,
  ({ site, frame }) => new Focus(site, frame));
