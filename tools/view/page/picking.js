// What is drawn at a point of the timeline.
import { endOf, isCall, pathKinds, samples, spans, touching, waits } from "./data.js";
import { aboveFloor } from "./density.js";
import { focusOf } from "./focus.js";
import { AXIS_PX, GUTTER_PX } from "./layout.js";
import { isWaiting, spanOfPart } from "./relations.js";
import { boxNs } from "./rows.js";
import { drawnBegin } from "./samples.js";
import { shareWithin } from "./scope.js";
import { view } from "./state.js";

/** @typedef {import("./layout.js").Layout} Layout */
/** The time that one layer of a column has from one call. @typedef {{span: number, layer: number, ns: number}} Slab */

const REACH_PX = 4;

/** The calls in colour within a column of pixels, as density.js stacks them. @param {number} thread @param {number} from @param {number} to */
function slabsOf(thread, from, to) {
  const inFocus = focusOf(view).maskOf(spans);
  /** @type {Map<number, Slab>} */
  const calls = new Map();
  for (let [span, high] = touching(spans, thread, from, to); span < high; span++) {
    const ns = (spans.length[span] - spans.idle[span]) * shareWithin(spans, span, from, to);
    if (ns > 0 && isCall(span) && inFocus[span]) calls.set(span, { span, layer: pathKinds[spans.path[span]], ns });
  }
  const slabs = [...calls.values()];
  for (let [wait, high] = touching(waits, thread, from, to); wait < high; wait++) {
    const call = isWaiting(wait) && calls.get(spanOfPart(waits, wait));
    if (!call) continue;
    const ns = Math.min(call.ns, (waits.length[wait] - waits.idle[wait]) * shareWithin(waits, wait, from, to));
    call.ns -= ns;
    slabs.push({ span: call.span, layer: 0, ns });
  }
  return slabs;
}

/** @param {Slab[]} slabs */
const totalOf = (slabs) => slabs.reduce((sum, { ns }) => sum + ns, 0);

/** The largest call of the layer at a height, or of the whole column above it; or -1. @param {Layout} layout @param {number[]} rowThreads @param {number} x @param {number} y */
function callInColumn(layout, rowThreads, x, y) {
  const left = Math.floor(x);
  const slabs = rowThreads.flatMap((thread) => slabsOf(thread, layout.timeAt(left), layout.timeAt(left + 1))).sort((a, b) => a.layer - b.layer);
  const total = totalOf(slabs);
  const height = (layout.bandTop(rowThreads[0]) - y) / layout.callHeight / aboveFloor(total * layout.scale);
  const isStack = !layout.thin && height >= 0 && slabs.every(({ span }) => spans.merged[span] || spans.length[span] < boxNs(layout));
  let below = 0;
  const hit = isStack && slabs.find(({ ns }) => (below += ns) >= height * total);
  return slabs.filter(({ layer }) => !hit || layer === hit.layer).sort((a, b) => b.ns - a.ns)[0]?.span ?? -1;
}

/** The nearest interval within a few pixels, the innermost first; or -1. @param {Layout} layout @param {import("./data.js").Lane} lane @param {number[]} rowThreads @param {number} x @param {(index: number) => boolean} counts */
function nearestIn(layout, lane, rowThreads, x, counts) {
  const ns = layout.timeAt(x);
  let [best, nearest] = [-1, REACH_PX / layout.scale];
  for (const thread of rowThreads) {
    for (let [index, high] = touching(lane, thread, ns - nearest, ns + nearest); index < high; index++) {
      const distance = Math.max(lane.begin[index] - ns, ns - endOf(lane, index), 0);
      if (distance <= nearest && counts(index)) [best, nearest] = [index, distance];
    }
  }
  return best;
}

/** @param {Layout} layout @param {number} x @param {number} y */
const isOnRows = (layout, x, y) => x >= GUTTER_PX && y >= AXIS_PX && y <= layout.bottom;

/** A call in colour wins over its dimmed neighbours. -1 if there is none. @param {Layout} layout @param {number} x @param {number} y */
export function spanAt(layout, x, y) {
  if (!isOnRows(layout, x, y)) return -1;
  const row = layout.rowAt(y);
  const spread = Math.floor(1 / layout.rowHeight);
  const rowThreads = layout.threads.slice(Math.max(0, row - spread), row + spread + 1);
  const lane = Math.max(0, Math.floor((y - layout.rowTop(row) - layout.padding) / layout.laneHeight));
  if (lane < layout.lanes) return nearestIn(layout, spans, rowThreads, x, (span) => !isCall(span) && layout.laneOf(span) === lane);
  const inFocus = focusOf(view).maskOf(spans);
  return [
    callInColumn(layout, rowThreads, x, y),
    nearestIn(layout, spans, rowThreads, x, (span) => isCall(span) && inFocus[span] > 0),
    nearestIn(layout, spans, rowThreads, x, isCall),
  ].find((span) => span >= 0) ?? -1;
}

/** -1 if there is none. @param {Layout} layout @param {number} x @param {number} y */
export function sampleAt(layout, x, y) {
  const thread = layout.threads[layout.rowAt(y)];
  if (!isOnRows(layout, x, y) || !layout.bandHeight || y < layout.bandTop(thread)) return -1;
  const nearest = nearestIn(layout, samples, [thread], x, () => true);
  const [next] = touching(samples, thread, layout.timeAt(x), Infinity);
  return nearest < 0 && next < samples.first[thread + 1] && drawnBegin(layout, next) <= layout.timeAt(x) ? next : nearest;
}
