// Where times and rows fall on the timeline's canvas, in CSS pixels.
import { isCall, samples, spans } from "./data.js";
import { clamp } from "./format.js";
import { listed, rowsInView, view } from "./state.js";

export const GUTTER_PX = 76;
export const AXIS_PX = 22;
export const MARGIN_PX = 10;
/** Below this a row has no room for heights and words, and only colour is left. */
export const THIN_ROW_PX = 8;
const TALLEST_ROW_PX = 130;

let regionDepth = 0;
for (let span = 0; span < spans.rows; span++)
  if (!isCall(span)) regionDepth = Math.max(regionDepth, spans.depth[span] + 1);

/** The height at which every row is comfortable. It does not follow the filters, so that nothing below it moves. */
export const WANTED_HEIGHT_PX = AXIS_PX + listed.threads.length * (60 + 14 * Math.min(regionDepth, 4) + (samples.rows ? 16 : 0));

/**
 * Writes the first of the texts that fits.
 * @param {CanvasRenderingContext2D} pen @param {string[]} texts @param {number} left @param {number} right @param {number} y
 */
export function writeWithin(pen, texts, left, right, y) {
  const start = Math.max(left, GUTTER_PX) + 5;
  const text = texts.find((candidate) => pen.measureText(candidate).width < right - start - 3);
  if (text) pen.fillText(text, start, y);
}

/** From its top, a row has lanes of regions, the calls, and a band of samples. */
export class Layout {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.width = Math.max(1, canvas.clientWidth - GUTTER_PX - MARGIN_PX);
    this.right = GUTTER_PX + this.width;
    this.bottom = clamp(canvas.clientHeight, AXIS_PX + 1, AXIS_PX + rowsInView() * TALLEST_ROW_PX);
    /** Fewer would hardly be taller. */
    this.fewestRows = Math.max(1, Math.round((canvas.clientHeight - AXIS_PX) / TALLEST_ROW_PX));
    this.scale = this.width / (view.to - view.from);
    this.threads = listed.threads.slice(view.top, view.top + rowsInView());
    this.rowHeight = (this.bottom - AXIS_PX) / this.threads.length;
    this.thin = this.rowHeight < THIN_ROW_PX;
    this.padding = this.thin ? 0 : clamp(Math.floor(this.rowHeight * 0.11), 1, 7);
    this.bandHeight = !samples.rows || this.thin ? 0 : this.rowHeight >= 36 ? 13 : Math.ceil(this.rowHeight / 6);
    const inside = Math.floor(this.rowHeight) - 2 * this.padding - this.bandHeight;
    this.laneHeight = inside >= 24 ? 13 : 3;
    this.lanes = this.thin ? 0 : Math.min(regionDepth, Math.max(1, Math.floor((inside * 0.55) / 13)));
    this.callOffset = this.padding + this.lanes * this.laneHeight;
    this.callHeight = Math.max(1, inside - this.lanes * this.laneHeight);
  }

  /** @param {number} ns */
  x(ns) {
    return GUTTER_PX + (ns - view.from) * this.scale;
  }

  /** Deep in a zoom, positions outgrow what a canvas can draw. @param {number} ns */
  nearX(ns) {
    return clamp(this.x(ns), GUTTER_PX - 4, this.right + 4);
  }

  /** @param {number} x */
  timeAt(x) {
    return view.from + (x - GUTTER_PX) / this.scale;
  }

  /** @param {number} row counted from the first in view */
  rowTop(row) {
    return Math.round(AXIS_PX + row * this.rowHeight);
  }

  /** @param {number} y */
  rowAt(y) {
    return clamp(Math.floor((y - AXIS_PX) / this.rowHeight), 0, this.threads.length - 1);
  }

  /** The top of a thread's calls; NaN if it is filtered out. @param {number} thread */
  callTop(thread) {
    return listed.rowOf[thread] < 0 ? NaN : this.rowTop(listed.rowOf[thread] - view.top) + this.callOffset;
  }

  /** @param {number} thread */
  bandTop(thread) {
    return this.callTop(thread) + this.callHeight;
  }

  /** Regions too deep for the row share its last lane. @param {number} span */
  laneOf(span) {
    return Math.min(spans.depth[span], this.lanes - 1);
  }

  /** @param {number} span @returns {[number, number]} its top and its height */
  extentOf(span) {
    const top = this.callTop(spans.thread[span]);
    if (isCall(span) || !this.lanes) return [top, this.callHeight];
    return [top - (this.lanes - this.laneOf(span)) * this.laneHeight, this.laneHeight - 1];
  }
}
