// Numbers and ranges, as people read them. Times are nanoseconds.

/** @type {[string, number][]} */
const TIME_UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];
/** @type {[string, number][]} */
const BYTE_UNITS = [["TiB", 2 ** 40], ["GiB", 2 ** 30], ["MiB", 2 ** 20], ["KiB", 2 ** 10], ["B", 1]];
const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** @param {number} value @param {[string, number][]} units */
function unitFor(value, units) {
  return units.find(([, size]) => Math.abs(value) >= size * 0.9995) ?? units[units.length - 1];
}

/** Three significant digits. @param {number} value @param {[string, number][]} units */
function withUnit(value, units) {
  const [name, size] = unitFor(value, units);
  const scaled = value / size;
  return `${scaled.toFixed(size === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2)} ${name}`;
}

/** @param {number} ns */
export const formatTime = (ns) => withUnit(ns, TIME_UNITS);
/** @param {number} bytes */
export const formatBytes = (bytes) => withUnit(bytes, BYTE_UNITS);
/** @param {number} count */
export const formatCount = (count) => COUNT_FORMAT.format(count);
/** @param {number} bytes */
export const exactBytes = (bytes) => `${formatCount(bytes)} B`;
/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** The nanoseconds in the unit that a time is shown in. @param {number} ns */
export const timeUnitOf = (ns) => unitFor(ns, TIME_UNITS)[1];

/**
 * A moment, with the digits that tell it from one `step` later.
 * @param {number} ns @param {number} step @param {number} [scale] a time that chooses the unit
 */
export function formatMoment(ns, step, scale = ns) {
  const [name, size] = unitFor(scale, TIME_UNITS);
  const digits = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return `${(ns / size).toFixed(Math.max(0, digits))} ${name}`;
}

/** @param {number} first @param {number} last */
export const formatRange = (first, last) => (first === last ? `${first}` : `${first}-${last}`);

/** "0-15,64". @param {Iterable<number>} numbers @param {number} [mostRanges] the rest are only counted */
export function formatList(numbers, mostRanges = Infinity) {
  /** @type {[number, number][]} */
  const ranges = [];
  for (const number of Float64Array.from(new Set(numbers)).sort()) {
    const last = ranges.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  const more = ranges.splice(mostRanges).reduce((sum, [first, last]) => sum + last - first + 1, 0);
  return ranges.map(([first, last]) => formatRange(first, last)).join(",") + (more ? ` and ${formatCount(more)} more` : "");
}

/** "rank 3", or "tags 0-3,7". @param {string} noun @param {Iterable<number>} numbers */
export function namedList(noun, numbers) {
  const distinct = new Set(numbers);
  return `${noun}${distinct.size === 1 ? "" : "s"} ${formatList(distinct, 4)}`;
}

/** The smallest of 1, 2, 5, 10, 20... that is at least this. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
