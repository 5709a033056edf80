// The run that `mpitrace view` embedded. Its long tables become a typed array for each column.
import { byId } from "./dom.js";

/** @typedef {{rows: number, columns: Record<string, string>, byPath?: Record<string, string>}} PackedTable */
/**
 * @template {string} Name
 * @typedef {Record<Name, Float64Array> & {rows: number}} Table
 */
/**
 * A line of source, or what is known in place of one. tools/view/catalog.h explains these terms.
 * @typedef {object} Place
 * @property {string} file
 * @property {number} line 0 if unknown
 * @property {number} [last_line] if it is some line from `line` up to this
 * @property {string} function
 * @property {string} label as the reports word a frame
 * @property {number} source an index into the run's sources, or -1
 */
/**
 * A function or a region at one place in the user's own source.
 * @typedef {object} Site
 * @property {string} name
 * @property {number} kind an index into KINDS
 * @property {number} frame that names it
 * @property {string} library the function of a library between that frame and the call, or ""
 * @property {boolean} isRestated its time in MPI is that of the lane `restated`
 */
/**
 * What a rank was doing. `frame` is -1 if it has no line, and `fewSamples` 0 unless it is known from too few.
 * @typedef {{label: string, frame: number, fewSamples: number}} Activity
 */
/** `peers` counts the ranks that took as long over it, but never came last. @typedef {Activity & {place: string, chiefRank: number, peers: number}} Cause */
/**
 * `period` is that of the longer steps that it is an ordinary one of, or 0. `rank` did more of `cause`, if that is known.
 * @typedef {{number: number, begin: number, end: number, usual: number, period: number, rank: number, cause: Activity | null}} SlowStep
 */
/** `slow` has the first of `slowCount`. @typedef {{where: string, usual: number, slow: SlowStep[], slowCount: number}} Steps */
/** @typedef {{path: string, problem: string, lines: Record<number, string>}} Source */
/**
 * @typedef {object} Run
 * @property {string} title
 * @property {number} begin
 * @property {number} end
 * @property {{rank: number | null, site: {line: number} | null, text: string} | null} ending how a job that died came to its end
 * @property {number[][]} cycles of a deadlock: each rank waits for the next
 * @property {Record<number, number[]>} members of the communicators of calls that never returned
 * @property {string[]} notes what the reader must know before trusting the page
 * @property {string} part such as " ranks 0-3 until 2 s", or "" for the whole trace
 * @property {string[]} command the words that made this file, without its ranks, times and name
 * @property {number} maxCalls that such a file holds one by one
 * @property {Cause[]} causes
 * @property {Steps} steps
 * @property {string} whyNoSamples or ""
 * @property {Site[]} sites
 * @property {Place[]} places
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
export const KIND_COLLECTIVE = 4;
/** The kind of a wait that is a part of start-up. */
export const STARTING_UP = 0;

const mostPaths = Math.max(run.tables.paths.rows, run.tables.frames.rows);

/** Undoes tools/view/columns.c. @param {string} base64 @param {Float64Array} pathOf one for each row */
function unpackColumn(base64, pathOf) {
  const bytes = atob(base64);
  const values = new Float64Array(pathOf.length);
  const previous = new Float64Array(mostPaths + 1);
  for (let next = 0, row = 0, inRun = false; next < bytes.length; ) {
    let code = 0;
    for (let weight = 1, byte = 128; byte >= 128; weight *= 128) {
      byte = bytes.charCodeAt(next++);
      code += (byte & 127) * weight;
    }
    // Many columns are all zeros, and take no memory as long as nothing is written to them.
    if (inRun && code === values.length) break;
    if (inRun) for (const end = row + code; row < end; row++) values[row] = previous[pathOf[row] | 0];
    else if (code) values[row] = previous[pathOf[row++] | 0] += code & 1 ? -(code + 1) / 2 : code / 2;
    inRun = !code;
  }
  return values;
}

/** @param {string} name @returns {any} */
function unpack(name) {
  const { rows, columns, byPath = {} } = run.tables[name];
  delete run.tables[name];
  /** @param {Record<string, string>} texts @param {Float64Array} pathOf */
  const unpackAll = (texts, pathOf) => Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, unpackColumn(text, pathOf)]));
  const plain = unpackAll(columns, new Float64Array(rows));
  return { rows, ...plain, ...unpackAll(byPath, plain.path) };
}

/**
 * Every thread of the job. Its time counts from `countedFrom` to `countedTo`, which leaves out start-up.
 * @type {Table<"rank" | "number" | "host" | "begin" | "end" | "traced" | "included" | "dropped" | "droppedUntil" | "countedFrom" | "countedTo" | "listens">}
 */
export const threads = unpack("threads");
/** Those that are traced and included, with the most threads that called MPI at a time. @type {Table<"rank" | "threads">} */
export const tracedRanks = unpack("ranks");
/** `frame` is the innermost, and `leading` the one that names the call. @type {Table<"site" | "frame" | "leading">} */
export const paths = unpack("paths");
/** A tree, in which a frame comes after its `outer`. @type {Table<"place" | "outer" | "own" | "cut">} */
export const frames = unpack("frames");
/** @type {Table<"from" | "to" | "messages" | "bytes">} */
export const matrix = unpack("matrix");
/**
 * By the time at which they left, from which the ends of their three calls are counted.
 * @type {Table<"left" | "bytes" | "tag" | "communicator" | `${"send" | "post" | "recv"}${"Thread" | "Path" | "End"}`>}
 */
export const messages = unpack("messages");

/**
 * Intervals by thread, then by beginning. One may stand for `count` calls, which leave `idle` of it
 * unused. Thread t has those from first[t] to first[t + 1], and `reach` is its latest end so far.
 * @typedef {Table<"thread" | "path" | "begin" | "length" | "idle" | "count" | "merged" | "reach"> & {first: Uint32Array, hasMerged: boolean}} Lane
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
  return { ...lane, first, reach, hasMerged: lane.merged.includes(1) };
}

/** Calls and regions. @type {Lane & Table<"depth" | "unfinished" | "bytes" | "peer" | "tag" | "communicator" | "unpaired" | "lost" | "ambiguous" | "transfers">} */
export const spans = unpackLane("spans");
/** The calls' ends count from the wait's beginning. @type {Lane & Table<"kind" | "callEnd" | "lateThread" | "latePath" | "lateEnd">} */
export const waits = unpackLane("waits");
/**
 * Each wait once for each of its causes, which cost `ns` of it. `cause` is -1 for the unexplained part, and
 * `rank` where merging lost it.
 * @type {Lane & Table<"cause" | "rank" | "ns" | "callEnd">}
 */
export const costs = unpackLane("costs");
/** Those of the job, all on thread 0. @type {Lane & Table<"number" | "partial">} */
export const steps = unpackLane("steps");
/** Polling loops and the like, as the analysis counts them. @type {Lane} */
export const restated = unpackLane("restated");
/** @type {Lane} */
export const gaps = unpackLane("gaps");
/** @type {Lane} */
export const criticalPath = unpackLane("criticalPath");
/**
 * Here `path` is a frame. A running sample stands for `ns`, but begins no earlier than the call before it ends.
 * @type {Lane & Table<"kind" | "ns">}
 */
export const samples = unpackLane("samples");
/** In the order of enum sample_kind. */
export const [RUNNING, ASLEEP, PREEMPTED] = [0, 1, 2];

export const pathKinds = Uint8Array.from(paths.site, (site) => run.sites[site].kind);
export const heldThreads = [...threads.rank.keys()].filter((thread) => threads.included[thread]);
export const heldRanks = [...new Set(heldThreads.map((thread) => threads.rank[thread]))];
export const jobRanks = threads.rank[threads.rows - 1] + 1;
export const hasAllMessages = messages.rows >= run.messageCount;

/**
 * The first index in [low, high) of a rising column whose value is above the limit, or `high`.
 * @param {ArrayLike<number>} column @param {number} limit @param {number} low @param {number} high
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
export const isCall = (span) => pathKinds[spans.path[span] | 0] >= FIRST_MPI_KIND;

/** @param {number} path */
export const siteOfPath = (path) => run.sites[paths.site[path]];

/** @param {number} span */
export const siteOfSpan = (span) => siteOfPath(spans.path[span]);

/** @param {number} frame */
export const placeOfFrame = (frame) => run.places[frames.place[frame]];
