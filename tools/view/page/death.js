// The findings about a job that died: how it ended, its cycle, and the calls that never returned.
import { KIND_COLLECTIVE, endOf, paths, run, siteOfSpan, spans, threads } from "./data.js";
import { absenteesInWords } from "./descriptions.js";
import { make } from "./dom.js";
import { cycles, fatalSpan, lastCalls, unfinishedSpans } from "./ending.js";
import { LISTED, entry, entryList, section } from "./entries.js";
import { focusOf } from "./focus.js";
import { capitalised, formatTime, namedList } from "./format.js";
import { entryOf } from "./maps.js";
import { link, revealing } from "./moves.js";
import { siteName, threadName } from "./names.js";
import { view } from "./state.js";
import { ranksIn } from "./typing.js";

/** @param {number[]} cycle */
function cycleList(cycle) {
  const entries = cycle.slice(0, 2 * LISTED).map((rank, index) => {
    const call = lastCalls.get(rank) ?? -1;
    const next = cycle[(index + 1) % cycle.length];
    return entry(() => ({ ...revealing(call), end: `rank${next}` }), `Rank ${rank} waits for rank ${next}`, "",
      call >= 0 && spans.unfinished[call] ? `in ${siteName(siteOfSpan(call))}` : "");
  });
  return entryList(entries, cycle.length);
}

/** It is about the whole job, whatever is in view. */
export function endingSection() {
  if (!run.ending) return null;
  const call = fatalSpan();
  const sentence = `${capitalised(run.ending.text)}.`;
  return section("ending", "How it ended", make("div", { class: "verdict" }, call < 0 ? sentence : link(() => revealing(call), sentence)),
    ...cycles.slice(0, 1).map(cycleList));
}

/** @param {number[]} list the calls of one site */
function unfinishedEntry(list) {
  const site = siteOfSpan(list[0]);
  const since = (/** @type {number} */ span) => `since ${formatTime(spans.begin[span])}`;
  const lines = site.kind === KIND_COLLECTIVE || list.length > LISTED
    ? [`${namedList("rank", list.map((span) => threads.rank[spans.thread[span]]))} ${since(list.reduce((a, b) => (spans.begin[b] < spans.begin[a] ? b : a)))}`]
    : list.map((span) => `${threadName(spans.thread[span])} ${since(span)}${spans.peer[span] >= 0 ? `, peer rank ${spans.peer[span]}` : ""}`);
  return entry(() => revealing(list[0]), siteName(site), "", ...lines, absenteesInWords(list[0]));
}

export function unfinishedSection() {
  const [ranks, inFocus] = [ranksIn(view.ranks), focusOf(view).maskOf(spans)];
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (const span of unfinishedSpans)
    if (inFocus[span] && ranks.has(threads.rank[spans.thread[span]]) && spans.begin[span] <= view.to && endOf(spans, span) >= view.from)
      entryOf(groups, `${paths.site[spans.path[span]]} ${spans.communicator[span]}`, () => []).push(span);
  return groups.size > 0 && section("unfinished", "Calls that never returned", entryList([...groups.values()].slice(0, 2 * LISTED).map(unfinishedEntry), groups.size));
}
