// What the page leads with: where the time went, the top waits, and what to know before trusting them.
import { FIRST_MPI_KIND, briefPlaceOf, rankTotals, run, siteName, spans, threadName, threads } from "./data.js";
import { byId, fill, make, stackedBar, swatch } from "./dom.js";
import { counted, formatCount, formatShare, formatTime } from "./format.js";
import { endingSpan, findSpan, longestSpan, unfinishedSpans } from "./relations.js";
import { HOME, around, link } from "./state.js";

const LISTED = 4;

/** @param {string} text */
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} title @param {...import("./dom.js").Child} children */
const section = (title, ...children) => make("section", {}, make("h2", {}, title), ...children);

/** @param {Partial<import("./state.js").View>} patch @param {string} what @param {string} figure @param {...string} more */
function entry(patch, what, figure, ...more) {
  const lines = more.filter(Boolean).map((line) => make("small", {}, line));
  return make("li", {}, link({ ...HOME, ...patch }, make("span", { title: what }, what), make("b", {}, figure), ...lines));
}

/** @param {import("./data.js").TimeSplit} time @returns {[string, number, string][]} */
export function splitOf({ elapsed, mpi, wait, listening, unclassified }) {
  /** @type {[string, number, string][]} */
  const parts = [
    ["waiting", wait, "Waiting in MPI"],
    ["mpi", mpi - wait - listening - unclassified, "Rest of MPI"],
    ["listening", listening, "Listening"],
    ["unclassified", unclassified, "MPI, unclassified"],
    ["outside", elapsed - mpi, "Outside MPI"],
  ];
  return parts.filter(([name]) => (name !== "unclassified" && name !== "listening") || run.time[name]);
}

/** @param {import("./data.js").TimeSplit} time @param {number} whole */
export const splitBar = (time, whole) => stackedBar(splitOf(time).map(([name, ns]) => [name, ns]), whole);

function timeSection() {
  const { elapsed } = run.time;
  const parts = splitOf(run.time).map(([name, ns, label]) =>
    make("div", { class: "part" }, make("span", {}, swatch(name), label), make("span", {}, formatTime(ns)), make("b", {}, formatShare(ns, elapsed))));
  const sites = [...run.sites.keys()].filter((site) => run.sites[site].kind >= FIRST_MPI_KIND && run.sites[site].calls)
    .sort((a, b) => run.sites[b].ns - run.sites[a].ns).slice(0, LISTED - 1)
    .map((site) => entry({ site, call: longestSpan(site) }, siteName(run.sites[site]), formatShare(run.sites[site].ns, elapsed)));
  const threaded = threads.number.some(Boolean) ? " and their threads" : "";
  return section("Where the time went", make("p", {}, `${formatTime(elapsed)}, summed over ${counted(rankTotals.rows, "rank")}${threaded}`),
    splitBar(run.time, elapsed), ...parts, make("ul", {}, ...sites));
}

/** @param {import("./data.js").Finding} finding */
function waitEntry({ kind, ns, count, rankCount, call, cause, origin }) {
  const who = rankCount > 1 ? counted(rankCount, "rank") : `rank ${threads.rank[call.thread]}`;
  return entry(around(findSpan(call), cause.thread, call.begin), `${capitalised(run.waitKinds[kind])}${count > 1 ? ` ×${formatCount(count)}` : ""}`,
    `${formatTime(ns)} · ${formatShare(ns, run.time.elapsed)}`,
    `${who}: ${siteName(run.sites[call.site])}`,
    cause.site === call.site ? "" : `for ${siteName(run.sites[cause.site])}`,
    origin.share > 0.5 ? `${origin.share < 0.9 ? "mostly " : ""}started by rank ${origin.rank}, ${origin.label}` : "");
}

function waitSection() {
  const unlisted = run.findingCount - run.findings.length;
  return section("Top waits", make("ol", { id: "waits" }, ...run.findings.map(waitEntry)),
    !run.findings.length && make("p", {}, "No waiting was found."),
    unlisted > 0 && make("p", {}, `${unlisted} more: see mpitrace waits.`));
}

/** @param {NonNullable<typeof run.ending>} ending */
function endingSection({ text }) {
  const call = endingSpan();
  const sentence = `${capitalised(text)}.`;
  return section("How it ended", make("div", { id: "ending" }, call < 0 ? sentence : link({ ...HOME, call }, sentence)));
}

/** Ranks that stopped at the same site are one entry. */
function unfinishedSection() {
  /** @type {Map<number, number[]>} */
  const bySite = new Map(unfinishedSpans.map((span) => [spans.site[span], []]));
  for (const span of unfinishedSpans) bySite.get(spans.site[span])?.push(span);
  const entries = [...bySite].map(([site, list]) => entry({ site, call: list[0] }, run.sites[site].name, briefPlaceOf(run.sites[site]),
    ...list.slice(0, LISTED).map((span) => `${threadName(spans.thread[span])} since ${formatTime(spans.begin[span])}` +
      (spans.peer[span] >= 0 ? `, peer rank ${spans.peer[span]}` : "")),
    list.length > LISTED ? `and ${list.length - LISTED} more` : ""));
  return section("Calls that never returned", make("ul", { id: "unfinished" }, ...entries));
}

function pathSection() {
  return section("Critical path", make("ul", {}, ...run.pathStretches.filter(({ share }, index) => !index || share >= 0.01).map(({ rank, label, share }) =>
    entry({ ranks: `${rank}`, call: -1 }, `On rank ${rank}`, formatShare(share, 1), label))));
}

export function showFindings() {
  fill(byId("findings"),
    run.ending && endingSection(run.ending),
    run.notes.length > 0 && make("ul", { id: "notes" }, ...run.notes.map((note) => make("li", {}, `${capitalised(note)}.`))),
    unfinishedSpans.length > 0 && unfinishedSection(),
    timeSection(), waitSection(), run.pathStretches.length > 0 && pathSection());
}
