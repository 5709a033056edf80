// The run that `mpitrace view` embedded. Its long tables become a typed array for each column.
import { byId } from "./dom.js";

/** @typedef {{rows: number, columns: Record<string, string>, bySite?: Record<string, string>}} PackedTable */
/**
 * @template {string} Name
 * @typedef {Record<Name, Float64Array> & {rows: number}} Table
 */
/**
 * A function or a region at one place in the user's own source, with its totals.
 * @typedef {object} Site
 * @property {string} name
 * @property {number} kind an index into KINDS
 * @property {string} file
 * @property {number} line 0 if unknown
 * @property {number} [last_line] if the call is on some line from `line` up to this
 * @property {string} function
 * @property {string} library the function of a library between that place and the call, or ""
 * @property {number} innermostLine
 * @property {number} source an index into the run's sources, or -1
 * @property {number} calls
 * @property {number} ns
 * @property {number} waitNs
 * @property {number} bytes
 */
/** @typedef {{path: string, problem: string, lines: Record<number, string>}} Source */
/** @typedef {{thread: number, site: number, begin: number, end: number}} CallView */
/** Some code on one rank, and its share from 0 to 1. @typedef {{rank: number, label: string, share: number}} Stretch */
/**
 * @typedef {object} Finding
 * @property {number} kind
 * @property {number} ns
 * @property {number} count
 * @property {number} rankCount
 * @property {CallView} call the longest wait
 * @property {CallView} cause
 * @property {Stretch} origin what held up the late rank
 */
/** @typedef {{elapsed: number, mpi: number, wait: number, listening: number, unclassified: number}} TimeSplit */
/**
 * @typedef {object} Run
 * @property {string} title
 * @property {number} begin
 * @property {number} end
 * @property {{rank: number | null, site: {line: number} | null, text: string} | null} ending how a job that died came to its end
 * @property {string[]} notes what the reader must know before trusting the page
 * @property {string} part such as " ranks 0-3 until 2 s", or "" for the whole trace
 * @property {TimeSplit} time
 * @property {Finding[]} findings
 * @property {number} findingCount
 * @property {Stretch[]} pathStretches
 * @property {Site[]} sites
 * @property {string[]} frameLabels
 * @property {Source[]} sources
 * @property {string[]} hosts
 * @property {string[]} communicators
 * @property {string[]} waitKinds
 * @property {number} unclassifiedKind
 * @property {number} messageCount
 * @property {number} sliceNs calls up to this length may be merged; 0 if none are
 * @property {number} matrixBlock how many ranks share a row or a column of the matrix
 * @property {Record<string, PackedTable>} tables
 */

/** @type {Run} */
export const run = JSON.parse(byId("run").textContent ?? "");

/** In the order of enum region_kind. */
export const KINDS = [
  { label: "Region", colour: "region" },
  { label: "Marker", colour: "ink" },
  { label: "Send, receive", colour: "message" },
  { label: "Wait, Test", colour: "completion" },
  { label: "Collective", colour: "collective" },
  { label: "One-sided", colour: "one-sided" },
  { label: "File", colour: "file" },
  { label: "Other MPI", colour: "other" },
];
export const KIND_MARKER = 1;
export const FIRST_MPI_KIND = 2;

/** Undoes tools/view/columns.c. @param {string} base64 @param {Float64Array} sites one for each row */
function unpackColumn(base64, sites) {
  const bytes = atob(base64);
  const values = new Float64Array(sites.length);
  const previous = new Float64Array(run.sites.length + 1);
  for (let next = 0, row = 0, inRun = false; next < bytes.length; ) {
    let code = 0;
    for (let weight = 1, byte = 128; byte >= 128; weight *= 128) {
      byte = bytes.charCodeAt(next++);
      code += (byte & 127) * weight;
    }
    // Many columns are all zeros, and take no memory as long as nothing is written to them.
    if (inRun && code === values.length) break;
    if (inRun) for (const end = row + code; row < end; row++) values[row] = previous[sites[row] | 0];
    else if (code) values[row] = previous[sites[row++] | 0] += code & 1 ? -(code + 1) / 2 : code / 2;
    inRun = !code;
  }
  return values;
}

/** @param {string} name @returns {any} */
function unpack(name) {
  const { rows, columns, bySite = {} } = run.tables[name];
  delete run.tables[name];
  /** @param {Record<string, string>} texts @param {Float64Array} sites */
  const unpackAll = (texts, sites) => Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, unpackColumn(text, sites)]));
  const plain = unpackAll(columns, new Float64Array(rows));
  return { rows, ...plain, ...unpackAll(bySite, plain.site) };
}

/** Every thread of the job. @type {Table<"rank" | "number" | "host" | "begin" | "end" | "traced" | "included" | "dropped" | "droppedUntil">} */
export const threads = unpack("threads");
/** @type {Table<"rank" | "elapsed" | "mpi" | "wait" | "listening" | "unclassified">} */
export const rankTotals = unpack("ranks");
/** The tree of call paths; empty if the trace has none. @type {Table<"label" | "outer" | "own" | "cut">} */
export const frames = unpack("frames");
/** @type {Table<"from" | "to" | "messages" | "bytes">} */
export const matrix = unpack("matrix");
/**
 * By the time at which they left, from which the ends of their three calls are counted.
 * @type {Table<"left" | "bytes" | "tag" | "communicator" | `${"send" | "post" | "recv"}${"Thread" | "Site" | "End"}`>}
 */
export const messages = unpack("messages");

/**
 * Intervals by thread, then by beginning. One may stand for `count` calls, which leave `idle` of it
 * unused. Thread t has those from first[t] to first[t + 1], and `reach` is its latest end so far.
 * @typedef {Table<"thread" | "site" | "begin" | "length" | "idle" | "count" | "merged" | "reach"> & {first: Uint32Array}} Lane
 */

/** @param {string} name @returns {any} */
function unpackLane(name) {
  /** @type {Lane} */
  const lane = unpack(name);
  const { thread, begin, length } = lane;
  const first = new Uint32Array(threads.rows + 1);
  const reach = new Float64Array(lane.rows);
  for (let index = 0; index < lane.rows; index++) {
    const end = begin[index] + length[index];
    reach[index] = first[thread[index] + 1]++ ? Math.max(reach[index - 1], end) : end;
  }
  for (let index = 0; index < threads.rows; index++) first[index + 1] += first[index];
  return { ...lane, first, reach };
}

/** Calls and regions. @type {Lane & Table<"depth" | "unfinished" | "bytes" | "peer" | "tag" | "communicator" | "unpaired" | "ambiguous" | "path">} */
export const spans = unpackLane("spans");
/** The calls' ends count from the wait's beginning. @type {Lane & Table<"kind" | "callEnd" | "causeThread" | "causeSite" | "causeEnd">} */
export const waits = unpackLane("waits");
/** @type {Lane} */
export const gaps = unpackLane("gaps");
/** @type {Lane} */
export const criticalPath = unpackLane("path");

export const siteKinds = Uint8Array.from(run.sites, (site) => site.kind);

/**
 * The first index in [low, high) of a rising column whose value is above the limit, or `high`.
 * @param {Float64Array} column @param {number} limit @param {number} low @param {number} high
 */
export function firstAbove(column, limit, low, high) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (column[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Bounds a thread's intervals that touch a time range. Nested ones in between may end before it.
 * @param {Lane} lane @param {number} thread @param {number} from @param {number} to
 */
export function touching(lane, thread, from, to) {
  const high = firstAbove(lane.begin, to, lane.first[thread], lane.first[thread + 1]);
  return [firstAbove(lane.reach, Math.ceil(from) - 1, lane.first[thread], high), high];
}

/** @param {Lane} lane @param {number} index */
export const endOf = (lane, index) => lane.begin[index] + lane.length[index];

/** @param {number} span */
export const isCall = (span) => siteKinds[spans.site[span]] >= FIRST_MPI_KIND;

/** @param {number} thread */
export function threadName(thread) {
  return `rank ${threads.rank[thread]}${threads.number[thread] ? ` thread ${threads.number[thread]}` : ""}`;
}

/** "solver.f90:212", or what stands for it. @param {Site} site */
export function placeOf(site) {
  const name = site.file.slice(site.file.lastIndexOf("/") + 1);
  return site.line ? `${name}:${site.line}${site.last_line ? `-${site.last_line}` : ""}` : name;
}

/** "Grid::exchange" for "app::Grid::exchange(int)". Any other form of name stays whole. @param {Site} site */
export const briefFunctionOf = (site) => /^(?:\w+::)*?((?:\w+::)?~?\w+)(?:\(|$)/.exec(site.function)?.[1] ?? site.function;

/** Without a line, the function says more than an address. @param {Site} site */
export const briefPlaceOf = (site) => (site.line || !site.function ? placeOf(site) : briefFunctionOf(site));

/** @param {Site} site */
export function siteName(site) {
  const place = briefPlaceOf(site);
  if (site.library) return `${site.name} at ${place}, in ${site.library}`;
  return place ? `${site.name} ${place === placeOf(site) ? "at" : "in"} ${place}` : site.name;
}
