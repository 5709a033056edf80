// Draws the rows: what was recorded, the regions, the calls and their waiting.
import { KINDS, KIND_MARKER, endOf, gaps, isCall, paths, run, siteOfSpan, spans, threads, touching, waits } from "./data.js";
import { Density } from "./density.js";
import { focusOf } from "./focus.js";
import { counted } from "./format.js";
import { GUTTER_PX, writeWithin } from "./layout.js";
import { briefPlaceOf } from "./names.js";
import { colour, hatch, inkOn } from "./palette.js";
import { isWaiting } from "./relations.js";
import { drawSamples } from "./samples.js";
import { view } from "./state.js";

/** @typedef {import("./layout.js").Layout} Layout */

/** The narrowest call that gets a box of its own. */
const BOX_PX = 3;
const BAND_PX = 2;

/** A wait must be drawn the way its call is, so in an aggregate the short ones never get boxes. @param {Layout} layout */
export const boxNs = (layout) => Math.max(BOX_PX / layout.scale, run.sliceNs && run.sliceNs + 1);

/**
 * The times in which a thread recorded nothing, and why.
 * @param {number} thread @param {number} from @param {number} to
 * @param {number} [stepNs] of gaps that end closer together than this, only the first is given
 * @returns {{begin: number, end: number, why: string, dropped: boolean}[]}
 */
export function blanksOf(thread, from, to, stepNs = 0) {
  if (!threads.traced[thread]) return [{ begin: run.begin, end: run.end, why: "no calls traced", dropped: false }];
  const blanks = [
    { begin: run.begin, end: threads.begin[thread], why: "not recording", dropped: false },
    { begin: threads.end[thread], end: run.end, why: "not recording", dropped: false },
  ];
  const until = threads.dropped[thread] ? threads.droppedUntil[thread] : NaN;
  let droppedSince = threads.begin[thread];
  const [before] = touching(gaps, thread, until, until);
  if (before < gaps.first[thread + 1] && gaps.begin[before] <= until) droppedSince = gaps.begin[before];
  const [low, high] = touching(gaps, thread, from, to);
  for (let gap = low, end = -Infinity; gap < high; gap++) {
    if (endOf(gaps, gap) < end + stepNs) continue;
    end = endOf(gaps, gap);
    blanks.push({ begin: gaps.begin[gap], end, why: gaps.merged[gap] ? "partly between brackets" : "between brackets", dropped: false });
  }
  if (threads.dropped[thread])
    blanks.push({ begin: droppedSince, end: until, why: `${counted(threads.dropped[thread], "call")} dropped`, dropped: true });
  return blanks.filter(({ begin, end, dropped }) => (dropped || begin < end) && begin <= to && end >= from);
}

/** @param {CanvasRenderingContext2D} pen @param {Layout} layout */
function drawGround(pen, layout) {
  const [unrecorded, lost] = [hatch(pen, "paper", "rule"), hatch(pen, "paper", "alarm")];
  pen.fillStyle = colour("ground");
  if (layout.thin) pen.fillRect(GUTTER_PX, layout.rowTop(0), layout.width, layout.bottom);
  layout.threads.forEach((thread, row) => {
    const top = layout.callTop(thread);
    const height = layout.thin ? layout.rowTop(row + 1) - top : layout.callHeight;
    pen.fillStyle = colour("ground");
    if (!layout.thin) pen.fillRect(GUTTER_PX, top, layout.width, height);
    for (const { begin, end, why, dropped } of blanksOf(thread, view.from, view.to, 1 / layout.scale)) {
      const [left, right] = [Math.round(layout.nearX(begin)), Math.round(layout.nearX(end))];
      if (!dropped && !height) continue;
      pen.fillStyle = dropped ? lost : unrecorded;
      pen.fillRect(left, top, Math.max(1, right - left), height);
      pen.fillStyle = colour(dropped ? "alarm" : "quiet");
      if (dropped) pen.fillRect(Math.max(right - 2, GUTTER_PX - 1), top - 1, 3, height + 2);
      if (height < 13 || right - left < 130) continue;
      pen.fillStyle = colour("paper");
      pen.fillRect(Math.max(left, GUTTER_PX) + 2, top + height / 2 - 6.5, pen.measureText(why).width + 6, 13);
      pen.fillStyle = colour(dropped ? "alarm" : "quiet");
      writeWithin(pen, [why], left, right, top + height / 2);
    }
  });
}

/** @param {number} span */
const isDimmed = (span) => !focusOf(view).maskOf(spans)[span];

/** @param {CanvasRenderingContext2D} pen @param {Layout} layout @param {number[]} regions */
function drawRegions(pen, layout, regions) {
  const drawnUntil = new Float64Array(layout.lanes);
  for (const span of regions) {
    const [left, right] = [Math.round(layout.nearX(spans.begin[span])), Math.round(layout.nearX(endOf(spans, span)))];
    const lane = layout.laneOf(span);
    const isChosen = focusOf(view).isChosen(span);
    if (right === left && drawnUntil[lane] === right && !isChosen) continue;
    if (right - left < BOX_PX) drawnUntil[lane] = right;
    const site = siteOfSpan(span);
    const [top, height] = layout.extentOf(span);
    if (site.kind === KIND_MARKER && !spans.merged[span]) {
      pen.fillStyle = colour(isDimmed(span) ? "dimmed" : "ink");
      pen.fill(new Path2D(`M${left} ${top + Math.max(height, 6)}l-4 -7h8z`));
      continue;
    }
    const name = isChosen ? "accent" : paths.site[spans.path[span]] % 2 ? "region" : "region-odd";
    pen.fillStyle = colour("paper");
    if (right - left >= BOX_PX) pen.fillRect(left - 1, top, right - left + 1, height);
    pen.fillStyle = colour(name);
    pen.fillRect(left, top, Math.max(1, right - left - 1), height);
    if (height < 11 || right - left < 24) continue;
    pen.fillStyle = inkOn(name);
    writeWithin(pen, [spans.merged[span] ? `${site.name} ×${spans.count[span]}` : site.name], left, right, top + height / 2 + 0.5);
  }
}

/** @param {number} span */
const colourOf = (span) => (isDimmed(span) ? "dimmed" : KINDS[siteOfSpan(span).kind].colour);

/** @param {CanvasRenderingContext2D} pen @param {Layout} layout @param {number} thread @param {number[]} calls @param {CanvasPattern} waiting */
function drawBoxes(pen, layout, thread, calls, waiting) {
  const [top, height] = [layout.callTop(thread), layout.callHeight];
  /** A pixel's gap tells neighbours apart. @param {number} begin @param {number} end */
  const sides = (begin, end) => [Math.round(layout.nearX(begin)), Math.round(layout.nearX(end)) - 1];
  for (const span of calls) {
    const [left, right] = sides(spans.begin[span], endOf(spans, span));
    pen.fillStyle = colour(colourOf(span));
    // A run of polls is not all spent in MPI.
    pen.globalAlpha = spans.idle[span] ? 0.5 : 1;
    pen.fillRect(left, top, right - left, height);
  }
  pen.globalAlpha = 1;
  // The call's own colour stays as a cap, and where the transfer is.
  const cap = Math.floor(Math.min(4, height / 5));
  const waited = [];
  const shortestNs = boxNs(layout);
  const inFocus = focusOf(view).maskOf(waits);
  pen.fillStyle = waiting;
  const [low, high] = touching(waits, thread, view.from, view.to);
  for (let wait = low; wait < high; wait++) {
    if (waits.callEnd[wait] < shortestNs || waits.merged[wait] || !isWaiting(wait) || !inFocus[wait]) continue;
    const [left, right] = sides(waits.begin[wait], endOf(waits, wait));
    pen.fillRect(left, top + cap, Math.max(0, right - left), height - cap);
    waited.push([left, right]);
  }
  for (const span of height >= 12 ? calls : []) {
    const [left, right] = sides(spans.begin[span], endOf(spans, span));
    if (right - left < 36) continue;
    const site = siteOfSpan(span);
    const name = spans.count[span] > 1 ? `${site.name} ×${spans.count[span]}` : site.name;
    const texts = [`${name}  ${briefPlaceOf(site.frame)}`, name, name.replace(/^MPI_/, "")];
    // The label goes on the wider part, so that it has one colour behind it.
    const split = waited.find(([from, to]) => from <= left && to > left)?.[1] ?? left;
    const onWait = split - left > right - split;
    pen.fillStyle = inkOn(onWait ? "waiting" : colourOf(span));
    writeWithin(pen, texts, onWait ? left : split, onWait ? split : right, top + (height + (onWait ? cap : 0)) / 2 + 0.5);
  }
}

/** @param {CanvasRenderingContext2D} pen @param {Layout} layout */
export function drawRows(pen, layout) {
  drawGround(pen, layout);
  const density = new Density(layout.width, layout.bottom, view.from, view.to, focusOf(view));
  if (layout.thin) {
    const rowsInBand = Math.ceil(BAND_PX / layout.rowHeight);
    for (let row = 0; row < layout.threads.length; row += rowsInBand) {
      const band = layout.threads.slice(row, row + rowsInBand);
      for (const thread of band) density.addThread(thread, Infinity);
      const top = Math.min(layout.rowTop(row), layout.bottom - 1);
      density.paint(top, Math.max(1, layout.rowTop(row + band.length) - top), band.length, true);
    }
  } else {
    const waiting = hatch(pen, "waiting", "waiting-lines");
    for (const thread of layout.threads) {
      const boxes = density.addThread(thread, boxNs(layout));
      density.paint(layout.callTop(thread), layout.callHeight, 1, false);
      drawRegions(pen, layout, boxes.filter((span) => !isCall(span)));
      drawBoxes(pen, layout, thread, boxes.filter(isCall), waiting);
      drawSamples(pen, layout, thread, boxes.filter(isCall));
    }
  }
  density.show(pen, GUTTER_PX);
}
