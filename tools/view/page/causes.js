// The findings' list of what made the others wait.
import { causesIn } from "./costs.js";
import { costs, run } from "./data.js";
import { make } from "./dom.js";
import { causeId } from "./ends.js";
import { LISTED, entry, entryList, figure, markedAs, section } from "./entries.js";
import { capitalised, counted, formatCount, formatShare, formatTime, namedList } from "./format.js";
import { largestFirst } from "./maps.js";
import { around } from "./moves.js";
import { siteName } from "./names.js";
import { spanOfPart } from "./relations.js";
import { isEstimate } from "./scope.js";
import { view } from "./state.js";

const MOSTLY = 2 / 3;
const MOST_RANKS = 0.95;
const OTHERS_PER_CHIEF = 4;
const NEARLY_ALL = 0.995;

/** @param {import("./data.js").Activity} activity */
export const roughness = ({ fewSamples }) => (fewSamples ? `known from only ${counted(fewSamples, "sample")}` : "");

/** The few ranks that have nearly all of the time stand before the many. @param {Map<number, number>} byRank @param {number} ns */
function ranksInWords(byRank, ns) {
  const sorted = largestFirst(byRank);
  let count = 0;
  for (let sum = 0; count < sorted.length && sum <= MOST_RANKS * ns; ) sum += sorted[count++][1];
  const others = sorted.length - count;
  if (others >= OTHERS_PER_CHIEF * count)
    return `${namedList("rank", sorted.slice(0, count).map(([rank]) => rank))} (and a little on ${formatCount(others)} more)`;
  const [[chief, chiefNs]] = sorted;
  return `${namedList("rank", byRank.keys())}${byRank.size > 1 && chiefNs > MOSTLY * ns ? ` (mostly\u00a0${chief})` : ""}`;
}

/** @param {import("./costs.js").CauseSum} sum */
function culpritsInWords({ cause, byRank, ns }) {
  if (byRank.has(-1)) return `on ranks that merging hides; in the whole file most on rank ${cause.chiefRank}`;
  return `on ${ranksInWords(byRank, ns)}${cause.peers ? `; ${counted(cause.peers, "other")} took about as long` : ""}`;
}

/** Leads to the wait that it cost most, beside its source. @param {import("./costs.js").CauseSum} sum @param {number} elapsed */
function causeEntry(sum, elapsed) {
  const { cause, ns, longest } = sum;
  const [[site, siteNs]] = largestFirst(sum.bySite);
  const share = siteNs > NEARLY_ALL * ns ? "" : siteNs > ns / 2 ? "mostly " : "partly ";
  return entry(() => around(spanOfPart(costs, longest), { end: causeId(longest), begin: costs.begin[longest] }),
    cause.label, "", cause.place, make("span", {}, figure(`${formatTime(ns)} · ${formatShare(ns, elapsed)}`), culpritsInWords(sum)),
    `waiting ${share}in ${siteName(run.sites[site])}`, roughness(cause));
}

/** @param {import("./sums.js").TimeSplit} time */
export function causeSection({ elapsed }) {
  const { list, unexplained } = causesIn(view);
  if (!list.length && !unexplained) return null;
  const shown = list.slice(0, LISTED).filter(({ ns }) => ns >= list[0].ns / 100);
  const rest = list.slice(shown.length);
  /** @param {number} ns @param {string} text */
  const aside = (ns, text) => ns >= 1 && make("p", {}, figure(formatTime(ns)), text);
  return markedAs(section("causes", "What made the others wait", entryList(shown.map((sum) => causeEntry(sum, elapsed))),
    aside(rest.reduce((sum, { ns }) => sum + ns, 0), ` from ${counted(rest.length, "other cause")}`), aside(unexplained, " unexplained"),
    run.whyNoSamples && make("p", {}, `${capitalised(run.whyNoSamples)}.`)), isEstimate(view, costs));
}
