// Draws calls that are too many or too short for a box each. A column of pixels shows the share of
// its time that each kind took, on top of a floor that keeps even one nanosecond visible.
import { FIRST_MPI_KIND, KINDS, STARTING_UP, pathKinds, run, spans, touching, waits } from "./data.js";
import { channelsOf } from "./palette.js";

/** From the bottom of a column to its top. */
const LAYERS = ["waiting", ...KINDS.slice(FIRST_MPI_KIND).map((kind) => kind.colour), "accent", "dimmed"];
const LAYER_COUNT = LAYERS.length;
const WAITING_LAYER = 0;
const REGION_LAYER = LAYER_COUNT - 2;
const DIMMED_LAYER = LAYER_COUNT - 1;
/** Where regions have no lane, the one that is filtered by shows as if it were a call that takes this share of its time. */
const REGION_WEIGHT = 0.2;
const LAYER_OF_PATH = Int8Array.from(pathKinds, (kind) => (kind < FIRST_MPI_KIND ? -1 : kind - FIRST_MPI_KIND + 1));
const FLOOR = 0.3;
/** With this much room for each, short calls are marks of full height that cannot run together. */
const SPARSE_PX = 25;
/** In pixels: what a call of no length counts as. */
const TRACE_AMOUNT = 1e-12;

/** Pixels can be laid over a canvas only by way of another. */
const sheet = new OffscreenCanvas(1, 1);

/** @param {number} share */
export const aboveFloor = (share) => FLOOR + (1 - FLOOR) * Math.min(1, share);

/**
 * Where the amounts of the one column that holds an interval begin, or -1. It is the usual case
 * when there is most to draw.
 * @param {number} x @param {number} extent @param {number} width all in pixels
 */
const cellOf = (x, extent, width) => (x >= 0 && x < width && x + extent < (x | 0) + 1 ? (x | 0) * LAYER_COUNT : -1);

export class Density {
  /** @param {number} width @param {number} height @param {number} from @param {number} to @param {import("./focus.js").Focus} focus the calls in colour */
  constructor(width, height, from, to, focus) {
    this.focus = focus;
    this.width = width;
    this.from = from;
    this.to = to;
    this.scale = width / (to - from);
    this.sparse = false;
    this.image = new ImageData(width, height);
    this.bytes = this.image.data;
    this.pixels = new Uint32Array(this.bytes.buffer);
    this.amounts = new Float64Array(width * LAYER_COUNT);
    /** Changes in the amount from each column on, so that a long interval costs no more than a short one. */
    this.changes = new Float64Array(width * LAYER_COUNT);
    this.colours = new Uint32Array(Uint8Array.from(LAYERS.flatMap((name) => [...channelsOf(name), 255])).buffer);
  }

  /** @param {number} layer @param {number} begin @param {number} length @param {number} weight */
  add(layer, begin, length, weight) {
    const { amounts, changes, width } = this;
    let left = (begin - this.from) * this.scale;
    let right = left + length * this.scale;
    if (right < 0 || left > width) return;
    if (left < 0) left = 0;
    if (right > width) right = width;
    const first = left < width ? left | 0 : width - 1;
    const last = right < width ? right | 0 : width - 1;
    if (first === last) {
      amounts[first * LAYER_COUNT + layer] += (right - left) * weight + TRACE_AMOUNT;
      return;
    }
    amounts[first * LAYER_COUNT + layer] += (first + 1 - left) * weight + TRACE_AMOUNT;
    amounts[last * LAYER_COUNT + layer] += (right - last) * weight;
    if (last === first + 1) return;
    // Whole multiples of a power of two cancel exactly, and leave no speck behind the interval.
    const change = Math.ceil(Math.abs(weight) * 65536) / 65536 * Math.sign(weight);
    changes[(first + 1) * LAYER_COUNT + layer] += change;
    changes[last * LAYER_COUNT + layer] -= change;
  }

  /**
   * Adds a thread's calls and waits, but for the single calls of at least `boxNs`, which it returns
   * with the regions.
   * @param {number} thread @param {number} boxNs
   */
  addThread(thread, boxNs) {
    const { amounts, from, scale } = this;
    const { path, begin, length, idle, merged } = spans;
    const inFocus = this.focus.maskOf(spans);
    const left = [];
    const [low, high] = touching(spans, thread, from, this.to);
    for (let span = low; span < high; span++) {
      const ownLayer = LAYER_OF_PATH[path[span] | 0];
      const ns = length[span];
      if (ownLayer >= 0 && (ns < boxNs || merged[span])) {
        const layer = inFocus[span] ? ownLayer : DIMMED_LAYER;
        const cell = cellOf((begin[span] - from) * scale, ns * scale, this.width);
        if (cell < 0) this.add(layer, begin[span], ns, idle[span] ? 1 - idle[span] / ns : 1);
        else amounts[cell + layer] += (ns - idle[span]) * scale + TRACE_AMOUNT;
      } else if (boxNs < Infinity && begin[span] + ns >= from) {
        left.push(span);
      } else if (ownLayer < 0 && this.focus.isChosen(span)) {
        this.add(REGION_LAYER, begin[span], ns, REGION_WEIGHT);
      }
    }
    this.sparse = boxNs < Infinity && this.isSparse(low, high, boxNs);
    this.addWaits(thread, boxNs);
    return left;
  }

  /** Whether the short calls in colour are few. @param {number} low @param {number} high @param {number} boxNs */
  isSparse(low, high, boxNs) {
    const inFocus = this.focus.maskOf(spans);
    for (let span = low, room = this.width; span < high; span++) {
      if (LAYER_OF_PATH[spans.path[span] | 0] < 0 || !inFocus[span]) continue;
      if (spans.merged[span] || (spans.length[span] < boxNs && (room -= SPARSE_PX) < 0)) return false;
    }
    return true;
  }

  /** @param {number} thread @param {number} boxNs */
  addWaits(thread, boxNs) {
    const { amounts, from, scale } = this;
    const { path, begin, length, idle, merged, kind, callEnd } = waits;
    const inFocus = this.focus.maskOf(waits);
    const { unclassifiedKind } = run;
    const [low, high] = touching(waits, thread, from, this.to);
    for (let wait = low; wait < high; wait++) {
      if (!inFocus[wait] || kind[wait] === STARTING_UP || kind[wait] === unclassifiedKind || (callEnd[wait] >= boxNs && !merged[wait])) continue;
      const layer = LAYER_OF_PATH[path[wait] | 0];
      const cell = cellOf((begin[wait] - from) * scale, length[wait] * scale, this.width);
      if (cell < 0) {
        const weight = idle[wait] ? 1 - idle[wait] / length[wait] : 1;
        this.add(WAITING_LAYER, begin[wait], length[wait], weight);
        this.add(layer, begin[wait], length[wait], -weight);
      } else {
        const amount = (length[wait] - idle[wait]) * scale;
        amounts[cell + WAITING_LAYER] += amount;
        amounts[cell + layer] -= amount;
      }
    }
  }

  /**
   * Paints what was added, and starts afresh.
   * @param {number} top @param {number} height @param {number} threadCount
   * @param {boolean} thin shows the leading kind, stronger for a larger share, in place of a stack
   */
  paint(top, height, threadCount, thin) {
    const { amounts, changes, width } = this;
    const levels = new Float64Array(LAYER_COUNT);
    const shares = new Float64Array(LAYER_COUNT);
    for (let x = 0, total = 0; x < width; x++) {
      const afterOne = total > 0;
      total = 0;
      for (let layer = 0, at = x * LAYER_COUNT; layer < LAYER_COUNT; layer++, at++) {
        levels[layer] += changes[at];
        const amount = amounts[at] + levels[layer];
        shares[layer] = amount > 0 ? amount / threadCount : 0;
        total += shares[layer];
      }
      if (!total) continue;
      // A column with nothing before it is doubled, so that a lone call catches the eye.
      for (let column = afterOne ? x : Math.max(0, x - 1); column <= x; column++)
        if (thin) this.paintShade(top * width + column, height, shares, total);
        else this.paintStack((top + height - 1) * width + column, height, shares, total);
    }
    amounts.fill(0);
    changes.fill(0);
  }

  /** @param {number} at the top pixel @param {number} height @param {Float64Array} shares @param {number} total */
  paintShade(at, height, shares, total) {
    let leader = 0;
    for (let layer = 1; layer < DIMMED_LAYER; layer++) if (shares[layer] > shares[leader]) leader = layer;
    const share = shares[leader] ? total - shares[DIMMED_LAYER] : total;
    const alpha = 255 * aboveFloor(share);
    for (let y = 0; y < height; y++, at += this.width) {
      this.pixels[at] = this.colours[shares[leader] ? leader : DIMMED_LAYER];
      this.bytes[4 * at + 3] = alpha;
    }
  }

  /** @param {number} at the bottom pixel @param {number} height @param {Float64Array} shares @param {number} total */
  paintStack(at, height, shares, total) {
    const coloured = total - shares[DIMMED_LAYER];
    const colouredHeight = height * (this.sparse ? 1 : aboveFloor(coloured));
    for (let layer = 0, below = 0, y = 0; layer < LAYER_COUNT; layer++) {
      if (!shares[layer]) continue;
      below += shares[layer];
      const reach = Math.round(layer === DIMMED_LAYER ? height * aboveFloor(total) : (colouredHeight * below) / coloured);
      for (; y < Math.min(reach, height); y++, at -= this.width) this.pixels[at] = this.colours[layer];
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} x */
  show(pen, x) {
    const { width, height } = this.image;
    if (sheet.width < width || sheet.height < height) Object.assign(sheet, { width, height });
    sheet.getContext("2d")?.putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(sheet, 0, 0, width, height, x, 0, width, height);
  }
}
