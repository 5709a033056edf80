// What the page shows, the address that keeps it, and the parts that follow it.
import { frames, heldThreads, run, samples, spans, threads } from "./data.js";
import { keepingFocus } from "./dom.js";
import { clamp } from "./format.js";
import { openingSelection } from "./opening.js";
import { EVERYTHING, NARROWEST_NS, threadsOf } from "./scope.js";
import { parseRanks, rankFilter } from "./typing.js";

export const TABS = ["source", "sites", "tree", "matrix", "ranks"];
/** A gesture has paused after this long. Only then are sums made and the address written, which browsers refuse to do often. */
const PAUSE_MS = 150;

const busyThreads = heldThreads.filter((thread) => spans.first[thread] < spans.first[thread + 1] || threads.dropped[thread]);
export const emptyRowCount = busyThreads.length && heldThreads.length - busyThreads.length;

/** `end` is the id of the call's other end, and each pane shows the source of one frame; "" and -1 are the usual ones. */
const NO_SELECTION = { call: -1, sample: -1, end: "", hereFrame: -1, thereFrame: -1 };

const OPENING = {
  ...EVERYTHING,
  /** The rows in view, of those that `ranks` leaves. A count of 0 means all. */
  top: 0,
  rows: 0,
  ...NO_SELECTION,
  ...openingSelection(),
  tab: run.sources.length || run.ending ? "source" : "sites",
  /** Whether rows without calls are listed. They are not where they would crowd out the others. */
  empty: Number(emptyRowCount <= busyThreads.length),
  arrows: 1,
  path: 1,
  /** Whether the call tree has its small branches. */
  small: 0,
  /** "light", "dark", or "" for the system's. */
  theme: "",
  measure: "bytes",
  /** The heading of a column, after "-" if it sorts downwards. */
  sortSites: "-Time",
  sortPairs: "-Bytes",
  sortRanks: "Rank",
};

/** @typedef {{-readonly [Key in keyof typeof OPENING]: (typeof OPENING)[Key]}} View */

/** @type {Readonly<View>} */
export const HOME = OPENING;
/** @type {View} */
export const view = { ...HOME };
/** @type {(keyof View)[]} */
export const SCOPE_KEYS = ["from", "to", "ranks", "site", "frame"];

/** The thread in each row, under a filter. @param {string} ranks */
export const rowsUnder = (ranks) => (ranks || view.empty || !emptyRowCount ? threadsOf(ranks) : busyThreads);

/** The thread in each row, and each thread's row or -1. */
export const listed = { threads: heldThreads, rowOf: new Int32Array(threads.rows) };

function listRows() {
  view.ranks = rankFilter(parseRanks(view.ranks).ranks);
  listed.threads = rowsUnder(view.ranks);
  listed.rowOf.fill(-1);
  listed.threads.forEach((thread, row) => (listed.rowOf[thread] = row));
}
listRows();

export const rowsInView = () => view.rows || listed.threads.length;

/** A change, with what it implies for the keys that it leaves out. @param {Partial<View>} patch @returns {View} */
function patched(patch) {
  const changes = (/** @type {keyof View} */ key) => key in patch && patch[key] !== view[key];
  return {
    ...view,
    ...((changes("ranks") || changes("empty")) && { top: 0, rows: 0 }),
    ...(changes("end") && { thereFrame: -1 }),
    ...((changes("call") || changes("sample")) && NO_SELECTION),
    ...patch,
  };
}

/** Anything can be typed into an address, so every value is brought into its range. @param {Partial<View>} patch */
function applyPatch(patch) {
  const { ranks, empty } = view;
  Object.assign(view, patched(patch));
  if (view.ranks !== ranks || view.empty !== empty) listRows();
  const width = clamp(view.to - view.from, NARROWEST_NS, HOME.to - HOME.from);
  view.from = clamp(view.from, HOME.from, HOME.to - width);
  view.to = view.from + width;
  view.rows = view.rows > 0 && view.rows < listed.threads.length ? Math.ceil(view.rows) : 0;
  view.top = clamp(Math.round(view.top), 0, listed.threads.length - rowsInView());
  if (!(view.site in run.sites)) view.site = -1;
  if (!(frames.place[view.frame] >= 0)) view.frame = -1;
  if (!(view.call in spans.path)) view.call = -1;
  if (!(view.sample in samples.path)) view.sample = -1;
  if (!TABS.includes(view.tab)) view.tab = HOME.tab;
}

/** What an address means by the keys that it leaves out. The opening end belongs to the opening call. @param {boolean} isOpeningCall */
const usualView = (isOpeningCall) => (isOpeningCall ? HOME : { ...HOME, end: "" });

/** @param {Partial<View>} [patch] */
export function addressOf(patch = {}) {
  const wanted = patched(patch);
  const usual = usualView(wanted.call === HOME.call);
  const changed = Object.entries(wanted).filter(([key, value]) => value !== usual[/** @type {keyof View} */ (key)]);
  return `#${new URLSearchParams(changed.map(([key, value]) => [key, `${typeof value === "number" ? Math.round(value) : value}`]))}`;
}

/** @typedef {{keys: (keyof View)[], render: () => void, seen: string, waitsForPause: boolean}} Watcher */

/** @type {Watcher[]} */
const watchers = [];
let frameRequest = 0;
let pauseTimer = 0;
/** That which made the latest step of the history. @type {unknown} */
let latestGesture = null;

function renderChanges() {
  frameRequest = 0;
  for (const watcher of watchers) {
    const now = JSON.stringify([view.theme, ...watcher.keys.map((key) => view[key])]);
    if (watcher.seen === now || (watcher.waitsForPause && pauseTimer)) continue;
    watcher.seen = now;
    watcher.render();
  }
  document.body.ariaBusy = `${Boolean(frameRequest || pauseTimer)}`;
}

/** @param {Watcher[]} [stale] those to render although their keys are unchanged */
function redraw(stale = []) {
  for (const watcher of stale) watcher.seen = "";
  document.body.ariaBusy = "true";
  frameRequest ||= requestAnimationFrame(() => keepingFocus(renderChanges));
}

export const redrawEverything = () => redraw(watchers);

/**
 * Renders at the start, and in the frame after any of the keys, the theme or an element's size changed.
 * @param {(keyof View)[]} keys @param {() => void} render @param {Element} [sized]
 */
export function watch(keys, render, sized) {
  const watcher = { keys, render, seen: "", waitsForPause: false };
  watchers.push(watcher);
  if (sized) new ResizeObserver(() => redraw([watcher])).observe(sized);
  return watcher;
}

/**
 * The same for sums over the scope, which are too slow for each frame of a gesture.
 * @param {(keyof View)[]} keys @param {() => void} render @param {Element} [sized]
 */
export function watchScope(keys, render, sized) {
  watch([...SCOPE_KEYS, ...keys], render, sized).waitsForPause = true;
}

function endPause() {
  clearTimeout(pauseTimer);
  pauseTimer = 0;
  redraw();
}

function storeAddress() {
  if (pauseTimer) history.replaceState(null, "", addressOf());
  endPause();
}

/** A step that the browser's Back undoes. @param {Partial<View>} patch @returns {boolean} whether anything changed */
export function go(patch) {
  storeAddress();
  const before = addressOf();
  applyPatch(patch);
  if (addressOf() === before) return false;
  history.pushState(null, "", addressOf());
  latestGesture = null;
  return true;
}

/** A part of a gesture, such as one turn of the wheel. Back undoes the gesture as a whole. @param {unknown} gesture @param {Partial<View>} patch */
export function adjust(gesture, patch) {
  if (gesture === latestGesture) applyPatch(patch);
  else if (go(patch)) latestGesture = gesture;
  clearTimeout(pauseTimer);
  pauseTimer = window.setTimeout(storeAddress, PAUSE_MS);
  redraw();
}

export function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  applyPatch(Object.fromEntries(Object.entries(usualView(!given.has("call"))).map(([key, usual]) => {
    const text = given.get(key);
    if (text === null || typeof usual === "string") return [key, text ?? usual];
    return [key, Number.isFinite(Number(text)) ? Number(text) : usual];
  })));
  latestGesture = null;
  endPause();
}
