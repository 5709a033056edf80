// The timeline's wheel, drags and clicks.
import { run, threads } from "./data.js";
import { describeSample, describeSpan } from "./descriptions.js";
import { addTip, byId } from "./dom.js";
import { clamp } from "./format.js";
import { AXIS_PX, GUTTER_PX, Layout } from "./layout.js";
import { panned, rangeAround, zoomed, zoomedRows } from "./moves.js";
import { threadName } from "./names.js";
import { sampleAt, spanAt } from "./picking.js";
import { blanksOf } from "./rows.js";
import { adjust, go, view } from "./state.js";
import { overviewCanvas, stripTime, timelineCanvas } from "./timeline.js";

const CLICK_SLOP_PX = 4;

/** @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  const layout = new Layout(timelineCanvas);
  const [across, down] = [event.deltaX, event.deltaY].map((delta) => clamp(delta * (event.deltaMode ? 30 : 1), -300, 300));
  const factor = 2 ** (down / 200);
  if (event.offsetX < GUTTER_PX) adjust("wheel", zoomedRows(factor, layout, (event.offsetY - AXIS_PX) / (layout.bottom - AXIS_PX)));
  else if (event.shiftKey || Math.abs(across) > Math.abs(down)) adjust("wheel", panned((across || down) / layout.width));
  else adjust("wheel", zoomed(factor, layout.timeAt(event.offsetX)));
}

/** @param {MouseEvent} event */
function tipAt(event) {
  const layout = new Layout(timelineCanvas);
  if (event.offsetY < AXIS_PX || event.offsetY > layout.bottom) return [];
  const sample = sampleAt(layout, event.offsetX, event.offsetY);
  if (sample >= 0) return describeSample(sample);
  const span = spanAt(layout, event.offsetX, event.offsetY);
  if (span >= 0) return describeSpan(span);
  const thread = layout.threads[layout.rowAt(event.offsetY)];
  if (event.offsetX < GUTTER_PX) return [threadName(thread), run.hosts[threads.host[thread]]];
  const ns = layout.timeAt(event.offsetX);
  return blanksOf(thread, ns, ns).slice(-1).flatMap(({ why }) => [threadName(thread), why]);
}

/** @typedef {{x0: number, y0: number, x: number, y: number}} Drag */

/**
 * Follows a press until its release.
 * @param {PointerEvent} press @param {(drag: Drag) => void} onMove @param {(drag: Drag, moved: boolean) => void} onRelease
 */
function followDrag(press, onMove, onRelease) {
  const canvas = /** @type {HTMLCanvasElement} */ (press.target);
  const drag = { x0: press.offsetX, y0: press.offsetY, x: press.offsetX, y: press.offsetY };
  const following = new AbortController();
  const options = { signal: following.signal };
  let moved = false;
  canvas.setPointerCapture(press.pointerId);
  canvas.addEventListener("pointermove", (event) => {
    Object.assign(drag, { x: event.offsetX, y: event.offsetY });
    moved ||= Math.hypot(drag.x - drag.x0, drag.y - drag.y0) > CLICK_SLOP_PX;
    if (moved) onMove(drag);
  }, options);
  canvas.addEventListener("pointerup", () => onRelease(drag, moved), options);
  canvas.addEventListener("lostpointercapture", () => {
    following.abort();
    byId("band").hidden = true;
  }, options);
}

/** @param {HTMLCanvasElement} canvas @param {number[]} xs @param {number[]} ys */
function showBand(canvas, xs, ys) {
  const { left, top } = canvas.getBoundingClientRect();
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  byId("band").hidden = false;
  byId("band").style.cssText = `left:${left + x}px;top:${top + y}px;width:${Math.max(...xs) - x}px;height:${Math.max(...ys) - y}px`;
}

/** @param {PointerEvent} press */
function onTimelinePress(press) {
  const layout = new Layout(timelineCanvas);
  if (press.button > 1) return;
  if (press.shiftKey || press.button) {
    const { from, to, top } = view;
    return followDrag(press, ({ x0, y0, x, y }) =>
      adjust(press, { from: from + (x0 - x) / layout.scale, to: to + (x0 - x) / layout.scale, top: top + (y0 - y) / layout.rowHeight }), () => {});
  }
  const onNames = press.offsetX < GUTTER_PX;
  /** Rows that are too thin to read are chosen by the same drag as the time. @param {Drag} drag */
  const boxOf = ({ x0, y0, x, y }) => ({
    xs: (onNames || Math.abs(x - x0) <= CLICK_SLOP_PX ? [0, layout.right] : [x0, x]).map((at) => clamp(at, GUTTER_PX, layout.right)),
    ys: (onNames || (layout.thin && Math.abs(y - y0) > 12) ? [y0, y] : [0, layout.bottom]).map((at) => clamp(at, AXIS_PX, layout.bottom)),
  });
  followDrag(press, (drag) => showBand(timelineCanvas, boxOf(drag).xs, boxOf(drag).ys), (drag, moved) => {
    if (!moved) {
      const [sample, call] = [sampleAt, spanAt].map((pick) => pick(layout, drag.x0, drag.y0));
      return Math.max(sample, call) >= 0 && go({ ...(sample >= 0 ? { sample } : { call, end: "" }), tab: "source" });
    }
    const times = boxOf(drag).xs.map((x) => layout.timeAt(x));
    const rows = boxOf(drag).ys.map((y) => layout.rowAt(y));
    go({ from: Math.min(...times), to: Math.max(...times), top: view.top + Math.min(...rows), rows: Math.abs(rows[1] - rows[0]) + 1 });
  });
}

/** @param {PointerEvent} press */
function onOverviewPress(press) {
  const timeAt = (/** @type {number} */ x) => stripTime(overviewCanvas, x);
  followDrag(press, ({ x0, x }) => showBand(overviewCanvas, [x0, x], [0, overviewCanvas.clientHeight]), ({ x0, x }, moved) => {
    const half = moved ? 0 : (view.to - view.from) / 2;
    go({ from: timeAt(Math.min(x0, x)) - half, to: timeAt(Math.max(x0, x)) + half });
  });
}

export function startGestures() {
  timelineCanvas.addEventListener("wheel", onWheel, { passive: false });
  timelineCanvas.addEventListener("pointerdown", onTimelinePress);
  timelineCanvas.addEventListener("dblclick", (event) => go(rangeAround(spanAt(new Layout(timelineCanvas), event.offsetX, event.offsetY))));
  addTip(timelineCanvas, tipAt);
  overviewCanvas.addEventListener("pointerdown", onOverviewPress);
}
