// Draws what lies over the rows: the critical path, messages, unfinished calls and the selection.
import { criticalPath, endOf, firstAbove, messages, samples, spans, touching } from "./data.js";
import { unfinishedSpans } from "./ending.js";
import { chosenEnd } from "./ends.js";
import { focusOf } from "./focus.js";
import { counted } from "./format.js";
import { AXIS_PX, GUTTER_PX } from "./layout.js";
import { colour } from "./palette.js";
import { exchangesOf } from "./relations.js";
import { listed, view } from "./state.js";

/** More would hide the calls. */
const MOST_ARROWS = 600;
const MOST_JUMPS = 60;

/** @param {CanvasRenderingContext2D} pen @param {import("./layout.js").Layout} layout */
export function drawPath(pen, layout) {
  const { begin, length, idle, merged, reach } = criticalPath;
  const thickness = layout.padding >= 5 ? 3 : 2;
  const yOf = (/** @type {number} */ thread) => layout.callTop(thread) + (layout.thin ? 0 : layout.callHeight + layout.bandHeight + Number(layout.padding > 3));
  /** @type {number[]} */
  const segments = [];
  pen.fillStyle = colour("path");
  for (const thread of layout.threads) {
    const [low, high] = touching(criticalPath, thread, view.from, view.to);
    for (let segment = low, drawnUntil = 0; segment < high; segment++) {
      const left = Math.round(layout.nearX(begin[segment]));
      const right = Math.max(left + 1, Math.round(layout.nearX(begin[segment] + length[segment])));
      if (segments.length <= MOST_JUMPS && !merged[segment]) segments.push(segment);
      if (right <= drawnUntil) continue;
      pen.globalAlpha = idle[segment] ? 1 - (0.85 * idle[segment]) / length[segment] : 1;
      pen.fillRect(left, yOf(thread), right - left, thickness);
      drawnUntil = right;
      if (segments.length > MOST_JUMPS) segment = firstAbove(reach, layout.timeAt(right), segment + 1, high) - 1;
    }
  }
  pen.globalAlpha = 1;
  if (segments.length > MOST_JUMPS) return;
  segments.sort((a, b) => begin[a] - begin[b]);
  pen.strokeStyle = colour("path");
  pen.beginPath();
  segments.slice(1).forEach((segment, index) => {
    const previous = segments[index];
    // A distance means that the path went through rows that are not in view.
    if (layout.x(begin[segment]) - layout.x(endOf(criticalPath, previous)) > 1) return;
    const x = Math.round(layout.nearX(begin[segment])) - 0.5;
    pen.moveTo(x, yOf(criticalPath.thread[previous]) + 1);
    pen.lineTo(x, yOf(criticalPath.thread[segment]) + 1);
  });
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {import("./layout.js").Layout} layout @param {number[]} list @param {number} head */
function drawArrows(pen, layout, list, head) {
  for (const message of list) {
    const [x0, x1] = [0, Math.max(0, messages.recvEnd[message])].map((ns) => layout.x(messages.left[message] + ns));
    let [y0, y1] = [messages.sendThread, messages.recvThread].map((column) => layout.callTop(column[message]) + layout.callHeight / 2);
    if (Number.isNaN(y0 + y1) || x1 < GUTTER_PX || x0 > layout.right) continue;
    // Arrows leave and arrive off the middle, where the labels are.
    const inset = Math.sign(y1 - y0) * layout.callHeight * 0.3;
    [y0, y1] = [y0 + inset, y1 - inset];
    const yAt = (/** @type {number} */ x) => y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
    const [left, right] = [Math.max(x0, 0), Math.min(x1, layout.right + 20)];
    pen.beginPath();
    pen.moveTo(left, left === x0 ? y0 : yAt(left));
    pen.lineTo(right, right === x1 ? y1 : yAt(right));
    pen.stroke();
    if (right !== x1) continue;
    const angle = Math.atan2(y1 - y0, x1 - x0);
    pen.beginPath();
    pen.moveTo(x1, y1);
    for (const side of [-0.42, 0.42]) pen.lineTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
    pen.fill();
  }
}

/** @param {CanvasRenderingContext2D} pen @param {import("./layout.js").Layout} layout @returns {string} what it did */
export function drawMessages(pen, layout) {
  const { left, recvEnd, sendThread, recvThread } = messages;
  const { from, to, top } = view;
  const inFocus = focusOf(view).messageMask();
  const { rowOf } = listed;
  const bottom = top + layout.threads.length;
  const list = [];
  let count = 0;
  for (let message = 0, high = firstAbove(left, to, 0, messages.rows); message < high; message++) {
    if (left[message] + recvEnd[message] < from || !inFocus[message]) continue;
    const sender = rowOf[sendThread[message] | 0];
    const receiver = rowOf[recvThread[message] | 0];
    if (sender < 0 || receiver < 0 || !((sender >= top && sender < bottom) || (receiver >= top && receiver < bottom))) continue;
    if (++count <= MOST_ARROWS) list.push(message);
  }
  if (count > MOST_ARROWS) return `${counted(count, "message")}: zoom in`;
  pen.strokeStyle = pen.fillStyle = colour("ink");
  pen.globalAlpha = count > 150 ? 0.3 : 0.6;
  drawArrows(pen, layout, list, count > 150 ? 4 : 6);
  pen.globalAlpha = 1;
  return `${counted(count, "message")} in view`;
}

/** @param {CanvasRenderingContext2D} pen @param {import("./layout.js").Layout} layout */
export function drawUnfinished(pen, layout) {
  const size = Math.max(2, Math.min(10, layout.callHeight / 2));
  pen.fillStyle = colour("alarm");
  for (const span of unfinishedSpans) {
    const [x, top] = [layout.x(endOf(spans, span)), layout.callTop(spans.thread[span])];
    if (top >= AXIS_PX && x >= GUTTER_PX && x <= layout.right + 1)
      pen.fill(new Path2D(`M${x - 3} ${top}h3l${size} ${layout.callHeight / 2}l${-size} ${layout.callHeight / 2}h-3z`));
  }
}

/**
 * @param {CanvasRenderingContext2D} pen @param {import("./layout.js").Layout} layout
 * @param {import("./data.js").Lane} lane @param {number} index @param {[number, number]} extent its top and its height
 */
function outline(pen, layout, lane, index, [top, height]) {
  const [left, right] = [lane.begin[index], endOf(lane, index)].map((ns) => layout.nearX(ns));
  if (right < GUTTER_PX || left > layout.right + 1) return;
  const outset = right - left < 4 ? 4 : 1;
  pen.strokeRect(Math.round(left) - outset, top - 1, Math.round(right) - Math.round(left) - 1 + 2 * outset, height + 2);
}

/** @param {CanvasRenderingContext2D} pen @param {import("./layout.js").Layout} layout */
export function drawSelection(pen, layout) {
  const { call, sample } = view;
  pen.strokeStyle = pen.fillStyle = colour("ink");
  pen.lineWidth = 2;
  if (sample >= 0) outline(pen, layout, samples, sample, [layout.bandTop(samples.thread[sample]) + 1, layout.bandHeight - 1]);
  if (call < 0) return;
  outline(pen, layout, spans, call, layout.extentOf(call));
  if (view.arrows) drawArrows(pen, layout, exchangesOf(call).slice(0, MOST_ARROWS).map(({ message }) => message), 9);
  const other = chosenEnd(view)?.span ?? -1;
  pen.setLineDash([3, 3]);
  if (other >= 0) outline(pen, layout, spans, other, layout.extentOf(other));
}
