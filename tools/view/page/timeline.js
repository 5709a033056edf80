// Puts the timeline together, with its axis, its row names and the overview of the whole run.
import { hasAllMessages, threads } from "./data.js";
import { Density } from "./density.js";
import { byId, canvasById, freshPen } from "./dom.js";
import { focusOf } from "./focus.js";
import { clamp, formatMoment, roundStep } from "./format.js";
import { AXIS_PX, GUTTER_PX, Layout, MARGIN_PX, WANTED_HEIGHT_PX } from "./layout.js";
import { drawMessages, drawPath, drawSelection, drawUnfinished } from "./overlays.js";
import { colour } from "./palette.js";
import { drawRows } from "./rows.js";
import { isWholeRange } from "./scope.js";
import { HOME, SCOPE_KEYS, listed, view, watch } from "./state.js";

export const timelineCanvas = canvasById("timeline");
export const overviewCanvas = canvasById("overview");

/** @param {CanvasRenderingContext2D} pen @param {Layout} layout */
function drawAxis(pen, layout) {
  const step = roundStep(90 / layout.scale);
  const first = Math.ceil(view.from / step) * step;
  // Far into a run, ticks count from the first, whose label is then long.
  const relative = view.to / step > 1e4;
  for (let ns = first, freeFrom = 0; ns <= view.to; ns += step) {
    const x = Math.round(layout.x(ns));
    pen.fillStyle = colour("rule");
    pen.fillRect(x, 6, 1, layout.bottom - 6);
    const label = relative && ns > first ? `+${formatMoment(ns - first, step, step * 4)}` : formatMoment(ns, step, view.to);
    const end = x + 4 + pen.measureText(label).width;
    if (x < freeFrom || end > layout.right + MARGIN_PX) continue;
    pen.fillStyle = colour("quiet");
    pen.fillText(label, x + 4, 12);
    freeFrom = end;
  }
}

/** @param {CanvasRenderingContext2D} pen @param {Layout} layout */
function drawRowNames(pen, layout) {
  const every = roundStep((layout.thin ? 24 : 11) / layout.rowHeight);
  pen.textAlign = "right";
  layout.threads.forEach((thread, row) => {
    if ((row + view.top) % every) return;
    const [rank, number] = [threads.rank[thread], threads.number[thread]];
    pen.fillStyle = colour(threads.traced[thread] && !number ? "ink" : "quiet");
    const y = Math.min(layout.callTop(thread) + layout.callHeight / 2, layout.bottom - 5);
    const lines = !number ? [`rank ${rank}`] : layout.rowHeight >= 26 ? [`rank ${rank}`, `thread ${number}`] : [`rank ${rank} t${number}`];
    lines.forEach((line, index) => pen.fillText(line, GUTTER_PX - 7, y + 12 * index - 6 * (lines.length - 1), GUTTER_PX - 9));
  });
  if (!view.rows) return;
  const pixelsPerRow = (layout.bottom - AXIS_PX) / listed.threads.length;
  pen.fillStyle = colour("accent");
  pen.fillRect(0, Math.min(AXIS_PX + view.top * pixelsPerRow, layout.bottom - 8), 3, Math.max(8, view.rows * pixelsPerRow));
}

function drawTimeline() {
  const layout = new Layout(timelineCanvas);
  const pen = freshPen(timelineCanvas);
  drawAxis(pen, layout);
  pen.save();
  pen.beginPath();
  pen.rect(GUTTER_PX - 2, AXIS_PX - 2, layout.width + MARGIN_PX + 2, layout.bottom);
  pen.clip();
  drawRows(pen, layout);
  if (view.path) drawPath(pen, layout);
  byId("arrow-status").textContent = !hasAllMessages ? "too many messages for arrows" : view.arrows ? drawMessages(pen, layout) : "";
  drawUnfinished(pen, layout);
  drawSelection(pen, layout);
  pen.restore();
  drawRowNames(pen, layout);
}

/** @type {Density} */
let wholeRun;

function sumWholeRun() {
  const height = overviewCanvas.clientHeight;
  wholeRun = new Density(new Layout(timelineCanvas).width, height, HOME.from, HOME.to, focusOf(view));
  const traced = listed.threads.filter((thread) => threads.traced[thread]);
  for (const thread of traced) wholeRun.addThread(thread, Infinity);
  wholeRun.paint(2, height - 4, traced.length, false);
}

/** Where a moment lies on a strip of the whole run. @param {HTMLCanvasElement} canvas @param {number} ns */
export const stripX = (canvas, ns) => GUTTER_PX + ((ns - HOME.from) / (HOME.to - HOME.from)) * (canvas.clientWidth - GUTTER_PX - MARGIN_PX);

/** @param {HTMLCanvasElement} canvas @param {number} x */
export const stripTime = (canvas, x) => HOME.from + clamp((x - GUTTER_PX) / (canvas.clientWidth - GUTTER_PX - MARGIN_PX), 0, 1) * (HOME.to - HOME.from);

/** A strip of the whole run, on which all but the range in view is pale. @param {HTMLCanvasElement} canvas @param {string} name @param {(pen: CanvasRenderingContext2D) => void} drawContents */
export function drawStrip(canvas, name, drawContents) {
  const pen = freshPen(canvas);
  const height = canvas.clientHeight;
  const [start, left, right, end] = [HOME.from, view.from, view.to, HOME.to].map((ns) => Math.round(stripX(canvas, ns)));
  pen.fillStyle = colour("ground");
  pen.fillRect(start, 2, end - start, height - 4);
  drawContents(pen);
  pen.fillStyle = `${colour("paper")}80`;
  pen.fillRect(start, 0, left - start, height);
  pen.fillRect(right, 0, end - right, height);
  pen.strokeStyle = colour("accent");
  pen.lineWidth = 2;
  if (!isWholeRange(view)) pen.strokeRect(left - 1, 1, right - left + 2, height - 2);
  pen.fillStyle = colour("quiet");
  pen.textAlign = "right";
  pen.fillText(name, GUTTER_PX - 7, height / 2);
}

export function startTimeline() {
  timelineCanvas.style.setProperty("--wanted", `${WANTED_HEIGHT_PX}px`);
  watch([...SCOPE_KEYS, "top", "rows", "call", "end", "sample", "arrows", "path", "empty"], drawTimeline, timelineCanvas);
  watch(["ranks", "site", "frame"], sumWholeRun, overviewCanvas);
  watch(SCOPE_KEYS, () => drawStrip(overviewCanvas, "overview", (pen) => wholeRun.show(pen, GUTTER_PX)), overviewCanvas);
}
