// Adds up the messages of a scope by pair of ranks. They count at the time of sending, as in `mpitrace messages`.
import { firstAbove, hasAllMessages, jobRanks, matrix, messages, run, threads } from "./data.js";
import { focusOf } from "./focus.js";
import { entryOf, remembered } from "./maps.js";
import { EVERYTHING, scopeKey } from "./scope.js";

/** Between the blocks of ranks that begin at `from` and at `to`. @typedef {{id: number, from: number, to: number, messages: number, bytes: number}} Pair */

export const PAIR_BLOCK = hasAllMessages ? 1 : run.matrixBlock;

/** @param {number} size @param {...number} firsts */
export const ranksOfBlocks = (size, ...firsts) => firsts.flatMap((first) => Array.from({ length: Math.min(size, jobRanks - first) }, (_, step) => first + step));

/** @param {number} from @param {number} to @returns {Pair} */
const noTraffic = (from, to) => ({ id: from * jobRanks + to, from, to, messages: 0, bytes: 0 });

/** Of all ranks. A file without single messages has only the pairs of the whole. */
export const pairsOf = remembered((/** @type {import("./scope.js").Scope} */ scope) => hasAllMessages && scopeKey({ ...scope, ranks: "" }), (scope) => {
  if (!hasAllMessages) return Array.from(matrix.from, (from, row) => ({ ...noTraffic(from, matrix.to[row]), messages: matrix.messages[row], bytes: matrix.bytes[row] }));
  /** @type {Map<number, Pair>} */
  const pairs = new Map();
  const inFocus = focusOf(scope).messageMask();
  // A range leaves out its last moment, unless no later range could have it.
  const last = scope.to < EVERYTHING.to ? scope.to - 1 : scope.to;
  const [low, high] = [scope.from - 1, last].map((ns) => firstAbove(messages.left, ns, 0, messages.rows));
  for (let message = low; message < high; message++) {
    if (!inFocus[message]) continue;
    const from = threads.rank[messages.sendThread[message] | 0];
    const to = threads.rank[messages.recvThread[message] | 0];
    const pair = entryOf(pairs, from * jobRanks + to, () => noTraffic(from, to));
    pair.messages++;
    pair.bytes += messages.bytes[message];
  }
  return [...pairs.values()];
});
