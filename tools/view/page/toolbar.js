// The boxes and buttons for the range and the filters.
import { byId, inputById, onClick } from "./dom.js";
import { formatMoment, formatTime, namedList, timeUnitOf } from "./format.js";
import { NO_FILTERS, WHOLE_RUN, zoomed } from "./moves.js";
import { callFilters, scopeKey } from "./scope.js";
import { HOME, SCOPE_KEYS, go, listed, view, watch } from "./state.js";
import { parseRanks, parseTimes, rankFilter, ranksIn } from "./typing.js";

/** @param {number} ns */
const momentText = (ns) => formatMoment(ns, (view.to - view.from) / 1000, view.to);

/** What became of a typed text: `refusal` if it changed nothing, and `remark` if it did more than it said. @typedef {{refusal?: string, remark?: string}} Answer */

/** A bare number has the unit that the box showed. @param {"from" | "to"} end @param {string} text @returns {Answer} */
function acceptTime(end, text) {
  const times = /^\s*(start|begin|end)?\s*$/i.test(text) ? [HOME[end]] : parseTimes(text, timeUnitOf(view.to)).sort((a, b) => a - b);
  if (!times.every(Number.isFinite)) return { refusal: "Type a time such as 1.5 s, 20 ms or 1:30, or a range such as 400-450 ms." };
  const width = view.to - view.from;
  const [ns] = times;
  const [from, to] = times.length > 1 ? times : end === "from" ? [ns, ns < view.to ? view.to : ns + width] : [ns > view.from ? view.from : ns - width, ns];
  if (from >= HOME.to || to <= HOME.from) return { refusal: `This file runs from ${formatTime(HOME.from)} to ${formatTime(HOME.to)}.` };
  const other = end === "from" ? "to" : "from";
  const before = view[other];
  go({ from: Math.max(from, HOME.from), to: Math.min(to, HOME.to) });
  return times.length > 1 || view[other] === before ? {} : { remark: `That passes the range's other end, which moved to ${momentText(view[other])}.` };
}

/** @param {string} text @returns {Answer} */
function acceptRanks(text) {
  const { ranks, complaint } = parseRanks(text);
  if (!complaint) go({ ranks: rankFilter(ranks) });
  return { refusal: complaint };
}

/** @type {{input: HTMLInputElement, text: () => string, accept: (text: string) => Answer}[]} */
const FIELDS = [
  { input: inputById("from"), text: () => momentText(view.from), accept: (text) => acceptTime("from", text) },
  { input: inputById("to"), text: () => momentText(view.to), accept: (text) => acceptTime("to", text) },
  { input: inputById("rank-list"), text: () => view.ranks, accept: acceptRanks },
];

/** The scope that the boxes and the notice are about. */
let shownScope = "";

/** Makes every box say what the view is. @param {string} [notice] */
function resetFields(notice = "") {
  for (const { input, text } of FIELDS) {
    const wasSelected = input === document.activeElement && input.selectionStart !== input.selectionEnd;
    input.value = text();
    input.ariaInvalid = "false";
    if (wasSelected) input.select();
  }
  byId("notice").textContent = notice;
  shownScope = scopeKey(view);
}

/** @param {typeof FIELDS[number]} field */
function startField({ input, accept }) {
  input.addEventListener("change", () => {
    const { refusal, remark } = accept(input.value);
    if (!refusal) return resetFields(remark);
    input.ariaInvalid = "true";
    byId("notice").textContent = refusal;
  });
  input.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    resetFields();
    byId("timeline").focus();
  });
}

function showFilters() {
  const filters = [...callFilters(view), view.ranks && namedList("rank", ranksIn(view.ranks)), view.rows && `${view.rows} of ${listed.threads.length} rows`].filter(Boolean);
  const button = byId("unfilter");
  button.hidden = !filters.length;
  button.textContent = `✕ Only ${filters.join("; ")}`;
  button.title = `Clear the filters: ${filters.join("; ")}`;
}

export function startToolbar() {
  byId("toolbar").style.setProperty("--longest-time", `${formatMoment(HOME.to, 1).length}ch`);
  FIELDS.forEach(startField);
  onClick("zoom-in", () => go(zoomed(0.5)));
  onClick("zoom-out", () => go(zoomed(2)));
  onClick("zoom-all", () => go(WHOLE_RUN));
  onClick("unfilter", () => go(NO_FILTERS));
  watch(SCOPE_KEYS, () => {
    if (shownScope !== scopeKey(view)) resetFields();
    byId("width").textContent = formatTime(view.to - view.from);
  });
  watch(["site", "frame", "ranks", "rows"], showFilters);
}
