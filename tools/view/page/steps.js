// The strip of step times, and the findings' list of slow steps.
import { roughness } from "./causes.js";
import { endOf, firstAbove, run, steps } from "./data.js";
import { addTip, canvasById, make } from "./dom.js";
import { LISTED, entry, entryList, section } from "./entries.js";
import { focusOf } from "./focus.js";
import { clamp, counted, formatCount, formatTime } from "./format.js";
import { GUTTER_PX } from "./layout.js";
import { rangeWithMargin } from "./moves.js";
import { mostTellingIn } from "./opening.js";
import { colour } from "./palette.js";
import { go, view, watch } from "./state.js";
import { drawStrip, stripTime, stripX } from "./timeline.js";

/** @typedef {import("./data.js").SlowStep} SlowStep */

const stepCanvas = canvasById("steps");
const SNAP_PX = 4;
/** A step of this many usual ones fills the strip's height, so that one outlier does not flatten the rest. */
const TALLEST_STEP = 4;

/** The mean, where steps are merged. @param {number} step */
const stepTime = (step) => (steps.length[step] - steps.idle[step]) / steps.count[step];

/** Zooms to a step, and selects its worst wait beside the cause. @param {{begin: number, end: number, cause?: SlowStep["cause"]}} step */
const intoStep = ({ begin, end, cause }) => ({ ...rangeWithMargin(begin, end), ...mostTellingIn({ ...view, from: begin, to: end }, cause?.label), tab: "source" });

/** @param {SlowStep} step */
const slowInWords = ({ rank, cause, period }) =>
  [cause && `rank ${rank}: ${cause.label}`, cause && roughness(cause), period && `one step in ${period} is longer`].flatMap((line) => line || []);

/** Steps belong to the whole job, so only the range selects among them. */
export function slowStepSection() {
  const slow = run.steps.slow.filter(({ begin, end }) => begin < view.to && end > view.from);
  if (!slow.length) return null;
  const entries = slow.slice(0, LISTED - 1).map((step) =>
    entry(() => intoStep(step), `Step ${formatCount(step.number)}`, formatTime(step.end - step.begin), ...slowInWords(step)));
  const caveats = [
    `A usual one takes ${formatTime(slow[0].usual)}.`,
    (view.ranks || !focusOf(view).isAll) && "They are of all ranks and calls.",
    run.steps.slowCount > run.steps.slow.length && `Of ${counted(run.steps.slowCount, "slow step")}, this file has the first ${formatCount(run.steps.slow.length)}.`,
  ];
  return section("slow", "Slow steps", make("p", {}, caveats.filter(Boolean).join(" ")), entryList(entries, slow.length));
}

/** For each column of pixels its longest step, and whether a slow one touches it. */
let stepColumns = { times: new Float64Array(), kinds: new Uint8Array(), tallest: 1 };

function sumSteps() {
  const [times, kinds] = [new Float64Array(stepCanvas.clientWidth), new Uint8Array(stepCanvas.clientWidth)];
  const scale = (stripX(stepCanvas, run.end) - GUTTER_PX) / (run.end - run.begin);
  /** A pixel's gap tells wide steps apart. @param {number} begin @param {number} end @param {number} ns @param {number} kind */
  function raise(begin, end, ns, kind) {
    const [left, right] = [begin, end].map((at) => Math.floor(GUTTER_PX + (clamp(at, run.begin, run.end) - run.begin) * scale));
    for (let x = left; x < Math.max(left + 1, right - Number(right - left > 3)); x++) {
      times[x] = Math.max(times[x], ns);
      kinds[x] = Math.max(kinds[x], kind);
    }
  }
  for (let step = 0; step < steps.rows; step++) raise(steps.begin[step], endOf(steps, step), stepTime(step), 0);
  for (const { begin, end, period } of run.steps.slow) raise(begin, end, end - begin, period ? 1 : 2);
  stepColumns = { times, kinds, tallest: Math.min(Math.max(...times), TALLEST_STEP * run.steps.usual || Infinity) };
}

/** @param {CanvasRenderingContext2D} pen */
function drawStepColumns(pen) {
  const { times, kinds, tallest } = stepColumns;
  const room = stepCanvas.clientHeight - 4;
  times.forEach((ns, x) => {
    const height = Math.ceil(Math.min(1, ns / tallest) * room);
    pen.fillStyle = colour(["unclassified", "mpi", "alarm"][kinds[x]]);
    pen.fillRect(x, 2 + room - height, 1, height);
  });
}

/** A slow step wins if it is near. @param {MouseEvent} event @returns {{begin: number, end: number, lines: string[]} | null} */
function stepAt({ offsetX }) {
  if (offsetX < GUTTER_PX) return null;
  const [early, ns, late] = [-SNAP_PX, 0, SNAP_PX].map((step) => stripTime(stepCanvas, offsetX + step));
  const slow = run.steps.slow.find(({ begin, end }) => begin <= late && end >= early);
  if (slow) return { ...slow, lines: [`Step ${formatCount(slow.number)}: ${formatTime(slow.end - slow.begin)}, usually ${formatTime(slow.usual)}`, ...slowInWords(slow)] };
  const step = firstAbove(steps.begin, ns, 0, steps.rows) - 1;
  if (step < 0 || endOf(steps, step) < early) return null;
  const name = steps.merged[step] ? `${counted(steps.count[step], "step")}, each` : `Step ${formatCount(steps.number[step])}:${steps.partial[step] ? " at least" : ""}`;
  return { begin: steps.begin[step], end: endOf(steps, step), lines: [`${name} ${formatTime(stepTime(step))}`, `A step begins at ${run.steps.where}`] };
}

export function startSteps() {
  stepCanvas.hidden = !steps.rows;
  if (!steps.rows) return;
  watch([], sumSteps, stepCanvas);
  watch(["from", "to"], () => drawStrip(stepCanvas, "steps", drawStepColumns), stepCanvas);
  addTip(stepCanvas, (event) => stepAt(event)?.lines ?? []);
  stepCanvas.addEventListener("click", (event) => {
    const step = stepAt(event);
    if (step) go(intoStep(step));
  });
}
