// Times and lists of ranks, as people type them.
import { heldRanks } from "./data.js";
import { formatList, namedList } from "./format.js";

/** @type {[RegExp, number][]} */
const TYPED_UNITS = [
  [/^(ns|nsecs?|nano(second)?s?)$/, 1],
  [/^([uµμ]s|[uµμ]secs?|micro(second)?s?)$/, 1e3],
  [/^(ms|msecs?|milli(second)?s?)$/, 1e6],
  [/^(s|secs?|seconds?)$/, 1e9],
  [/^(m|mins?|minutes?)$/, 6e10],
  [/^(h|hrs?|hours?)$/, 36e11],
];

/** A comma groups thousands where it can, as in "1,500", and is otherwise a decimal point. @param {string} text */
const numberIn = (text) => Number(/^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text) ? text.replaceAll(",", "") : text.replace(",", "."));

/**
 * Reads "20 ms", "1,5s", "1 min 30 s" or "1:30". NaN if it is no time.
 * @param {string} text @param {number} bareUnit the nanoseconds in a number without a unit
 */
function parseTime(text, bareUnit) {
  if (/^\d+(:\d\d){1,2}(\.\d*)?$/.test(text)) return text.split(":").reduce((seconds, part) => seconds * 60 + Number(part), 0) * 1e9;
  const terms = [...text.matchAll(/([\d.,]+(?:e[-+]?\d+)?)\s*([^\d\s.,]*)\s*/g)];
  if (!terms.length || terms.map(([term]) => term).join("") !== text) return NaN;
  /** @param {string} name */
  const sizeOf = (name) => (name || terms.length > 1 ? TYPED_UNITS.find(([names]) => names.test(name))?.[1] ?? NaN : bareUnit);
  return terms.reduce((ns, [, number, name]) => ns + numberIn(number) * sizeOf(name), 0);
}

/**
 * One time, or the two of a range such as "400-450 ms". Any of them may be NaN.
 * @param {string} text @param {number} bareUnit
 */
export function parseTimes(text, bareUnit) {
  const parts = text.toLowerCase().split(/(?<!\de)-|–|\.\.|\bto\b/).map((part) => part.trim());
  const lastUnit = parseTime(`1${/[^\d\s.,]*$/.exec(parts[parts.length - 1])}`, bareUnit);
  return parts.length > 2 ? [NaN] : parts.map((part) => Math.round(parseTime(part, lastUnit)));
}

/**
 * Reads "0-15,64", "ranks 2 to 5 and 9", "12-" or "all".
 * @param {string} text @returns {{ranks: number[], complaint: string}}
 */
export function parseRanks(text) {
  const parts = text.toLowerCase().replace(/\s*(-|–|:|\.\.+|\bto\b) */g, "-").split(/\branks?|\band\b|[,;\s[\]]/).filter(Boolean);
  if (!parts.length || /^(all|\*)$/.test(`${parts}`)) return { ranks: heldRanks, complaint: "" };
  if (!parts.every((part) => /^\d+(-\d*)?$/.test(part))) return { ranks: [], complaint: "Type ranks such as 0-15,64, or all." };
  const ranges = parts.map((part) => part.split("-").map((end) => (end ? Number(end) : heldRanks[heldRanks.length - 1])));
  const held = new Set(heldRanks);
  const absent = ranges.flat().find((rank) => !held.has(rank));
  if (absent !== undefined) return { ranks: [], complaint: `There is no rank ${absent}: this file holds ${namedList("rank", heldRanks)}.` };
  return { ranks: heldRanks.filter((rank) => ranges.some(([one, other = one]) => (rank - one) * (rank - other) <= 0)), complaint: "" };
}

/** The one way to write a filter: in order, and "" for all ranks or none. @param {number[]} ranks */
export function rankFilter(ranks) {
  const wanted = new Set(ranks);
  const kept = heldRanks.filter((rank) => wanted.has(rank));
  return kept.length < heldRanks.length ? formatList(kept) : "";
}

/** @param {string} filter */
export const ranksIn = (filter) => new Set(parseRanks(filter).ranks);
