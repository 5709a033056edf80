// What the page leads with, for the range and the filters: the causes, where the time went, and who waited for whom.
import { causeSection } from "./causes.js";
import { showCover, sumsAreEstimates } from "./cover.js";
import { EDGE, INSIDE, MERGED, chiefFrameOf, pathPartsOf } from "./critical.js";
import { costs, criticalPath, paths, run, spans, threads, waits } from "./data.js";
import { endingSection, unfinishedSection } from "./death.js";
import { byId, fill, make, swatch } from "./dom.js";
import { codeBefore } from "./ends.js";
import { LISTED, entry, entryList, figure, markedAs, section } from "./entries.js";
import { focusOf } from "./focus.js";
import { capitalised, counted, formatCount, formatShare, formatTime, namedList } from "./format.js";
import { around } from "./moves.js";
import { briefPlaceOf, frameName, siteName } from "./names.js";
import { spanOfPart } from "./relations.js";
import { isEstimate } from "./scope.js";
import { TIME_PARTS, partLabel, splitBar } from "./split.js";
import { view, watchScope } from "./state.js";
import { slowStepSection } from "./steps.js";
import { sumsOf } from "./sums.js";

/** @typedef {import("./sums.js").Sums} Sums */

/** @param {Sums} sums */
function timeSection({ time, bySite, byRank }) {
  const parts = TIME_PARTS.map((part) => make("div", { class: "part" }, make("span", {}, swatch(part.colour), partLabel(part)),
    make("span", { class: "figure" }, formatTime(part.of(time))), figure(formatShare(part.of(time), time.elapsed))));
  const sites = [...bySite.keys()].filter((site) => bySite[site].counted > 0).sort((a, b) => bySite[b].counted - bySite[a].counted).slice(0, LISTED - 1)
    .map((site) => entry(() => ({ site, call: bySite[site].longest }), siteName(run.sites[site]), formatShare(bySite[site].counted, time.elapsed)));
  const whole = `${formatTime(time.elapsed)} over ${counted(byRank.size, "rank")}${threads.number.some(Boolean) ? " and their threads" : ""}` +
    (time.startup ? `, without ${formatTime(time.startup)} of start-up` : "");
  return section("time", "Where the time went", make("p", {}, whole), splitBar(time, time.elapsed), ...parts, entryList(sites));
}

/** @param {Sums} sums */
function waitSection({ findings, time }) {
  const entries = findings.slice(0, LISTED + 1).map(({ kind, site, lateSite, ns, count, ranks, longest }) => entry(
    () => around(spanOfPart(waits, longest), { end: "late", begin: waits.begin[longest] }),
    `${capitalised(run.waitKinds[kind])}${count >= 1.5 ? ` ×${formatCount(count)}` : ""}`,
    `${formatTime(ns)} · ${formatShare(ns, time.elapsed)}`,
    `${namedList("rank", ranks)}: ${siteName(run.sites[site])}`,
    lateSite === site ? "" : `for ${siteName(run.sites[lateSite])}`));
  return section("waits", "Top waits", entries.length ? entryList(entries, findings.length) : make("p", {}, "No waiting was found."));
}

/** @param {import("./critical.js").PathPart} part */
function stretchInWords({ before, after }) {
  /** @param {number} site @param {string} edge */
  const nameOf = (site, edge) => (site === EDGE ? `the ${edge} of the recording` : briefPlaceOf(run.sites[site].frame) || run.sites[site].name);
  if (before === MERGED) return "";
  return before === INSIDE ? `inside ${siteName(run.sites[after])}` : `between ${nameOf(before, "start")} and ${nameOf(after, "end")}`;
}

/** Leads to the call that ends its longest stretch, beside the code that ran there. @param {import("./critical.js").PathPart} part @param {number} whole */
function pathEntry(part, whole) {
  const { call, previous, begin } = part.longest;
  const sampled = chiefFrameOf(part);
  const frame = sampled >= 0 || previous < 0 ? sampled : paths.leading[spans.path[previous]];
  const end = frame < 0 ? "" : codeBefore(frame);
  const patchOf = () => (call >= 0 ? around(call, { end, begin }) : around(previous));
  return entry(patchOf, `On rank ${part.rank}`, formatShare(part.ns, whole), sampled < 0 ? "" : `mostly ${frameName(sampled)}`, stretchInWords(part));
}

function pathSection() {
  const parts = pathPartsOf(view);
  if (!parts.length) return null;
  const whole = parts.reduce((sum, { ns }) => sum + ns, 0);
  const caveat = parts[0].before !== MERGED ? "" : `; calls are merged, so it is given by rank${focusOf(view).isAll ? "" : ", for all calls"}`;
  return markedAs(section("critical", "Critical path", make("p", {}, figure(formatTime(whole)), ` of it${caveat}`),
    entryList(parts.slice(0, LISTED - 1).filter(({ ns }, index) => !index || ns >= whole / 100).map((part) => pathEntry(part, whole)))), isEstimate(view, criticalPath));
}

function showFindings() {
  const sums = sumsOf(view);
  const estimated = sumsAreEstimates(view);
  showCover(byId("findings"), view, estimated || isEstimate(view, costs, criticalPath));
  fill(byId("in-view"), unfinishedSection(), causeSection(sums.time), slowStepSection(),
    markedAs(timeSection(sums), estimated), markedAs(waitSection(sums), estimated), pathSection());
}

export function startFindings() {
  const notes = run.notes.map((note) => `${capitalised(note)}.`);
  fill(byId("whole-job"), endingSection(), notes.length > 0 && make("details", { id: "notes" },
    make("summary", {}, `${counted(notes.length, "note")}: ${notes[0]}`), make("ul", {}, ...notes.map((note) => make("li", {}, note)))));
  watchScope([], showFindings);
  // A link leads to other findings, which begin at the top.
  byId("in-view").addEventListener("click", ({ target }) => target instanceof Element && target.closest("a") && byId("findings").scrollTo(0, 0));
}
