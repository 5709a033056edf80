// Draws the band under a row's calls: the functions that were sampled, and the time off the CPU.
import { ASLEEP, PREEMPTED, RUNNING, endOf, firstAbove, frames, run, samples, spans, touching } from "./data.js";
import { writeWithin } from "./layout.js";
import { entryOf } from "./maps.js";
import { briefFunctionOf } from "./names.js";
import { colour, inkOn } from "./palette.js";
import { view } from "./state.js";

/** @typedef {import("./layout.js").Layout} Layout */

const SAMPLE_COLOURS = 5;
/** A sample that is wider than this is not drawn across the calls before it. */
const WIDEST_SAMPLE_PX = 40;

/** For each frame a number that those of one function share. The most sampled come first, so that they differ in colour. */
function numberFunctions() {
  /** @type {Map<string, {ns: number, number: number}>} */
  const byName = new Map();
  const functionOf = Array.from(frames.place, (place) => entryOf(byName, run.places[place]?.function ?? "", () => ({ ns: 0, number: 0 })));
  for (let sample = 0; sample < samples.rows; sample++) if (samples.kind[sample] === RUNNING) functionOf[samples.path[sample]].ns += samples.ns[sample];
  [...byName.values()].sort((a, b) => b.ns - a.ns).forEach((named, number) => (named.number = number));
  return Int32Array.from(functionOf, ({ number }) => number);
}
const FUNCTION_NUMBERS = numberFunctions();

/** @param {Layout} layout @param {number} sample */
export function drawnBegin(layout, sample) {
  const standsForMore = samples.kind[sample] === RUNNING && samples.ns[sample] * layout.scale <= WIDEST_SAMPLE_PX;
  return Math.min(samples.begin[sample], standsForMore ? endOf(samples, sample) - samples.ns[sample] : Infinity);
}

/** Neighbours of one function or kind are joined, and a pixel shows the one at its middle. @param {Layout} layout @param {number} thread */
function stripesOf(layout, thread) {
  /** @type {{sample: number, what: number, left: number, right: number}[]} */
  const stripes = [];
  const [low, high] = touching(samples, thread, view.from, view.to + WIDEST_SAMPLE_PX / layout.scale);
  for (let sample = low; sample < high; ) {
    const last = stripes.at(-1);
    const what = samples.kind[sample] === RUNNING ? FUNCTION_NUMBERS[samples.path[sample]] : -samples.kind[sample];
    const [begin, end] = [layout.nearX(drawnBegin(layout, sample)), layout.nearX(endOf(samples, sample))];
    const [left, right] = [Math.max(Math.round(begin), last?.right ?? 0), Math.round(end)];
    if (last?.what === what && left <= last.right + Number(what >= 0)) last.right = Math.max(last.right, right);
    else if (right > left) stripes.push({ sample, what, left, right });
    sample = firstAbove(samples.reach, layout.timeAt(right + 0.5), sample + 1, high);
  }
  return stripes;
}

/** @param {CanvasRenderingContext2D} pen @param {Layout} layout @param {number} thread @param {number[]} boxes the calls that are wide enough for one */
export function drawSamples(pen, layout, thread, boxes) {
  if (!layout.bandHeight) return;
  const [top, height] = [layout.bandTop(thread) + 1, layout.bandHeight - 1];
  const calls = boxes.map((span) => [spans.begin[span], endOf(spans, span)].map((ns) => Math.round(layout.nearX(ns))));
  let next = 0;
  for (const { sample, what, left, right } of stripesOf(layout, thread)) {
    const name = what === -ASLEEP ? "asleep" : what === -PREEMPTED ? "descheduled" : `sample-${what % SAMPLE_COLOURS}`;
    /** @param {number} from @param {number} to */
    const paint = (from, to) => {
      pen.fillStyle = colour(name);
      if (to > from) pen.fillRect(from, top, to - from, height);
      pen.fillStyle = inkOn(name);
      if (height >= 11 && to - from > 30) writeWithin(pen, [what < 0 ? name : briefFunctionOf(samples.path[sample])], from, to, top + height / 2 + 0.5);
    };
    // The program's own code does not run during a call.
    let from = left;
    while (next < calls.length && calls[next][1] <= left) next++;
    for (let call = next; what >= 0 && call < calls.length && calls[call][0] < right; from = calls[call++][1]) paint(from, calls[call][0]);
    paint(from, right);
  }
}
