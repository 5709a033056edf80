// The tables of call sites and of ranks.
import { KINDS, briefFunctionOf, placeOf, rankTotals, run } from "./data.js";
import { byId, canvasById, freshPen, make, showTip, stackedBar, swatch } from "./dom.js";
import { splitBar, splitOf } from "./findings.js";
import { clamp, formatBytes, formatCount, formatRange, formatShare, formatTime, parseRanks } from "./format.js";
import { colour } from "./palette.js";
import { longestSpan } from "./relations.js";
import { go, view, watch } from "./state.js";
import { sortableTable } from "./table.js";

/** @param {(value: number) => string} format */
const unlessZero = (format) => (/** @type {number} */ value) => (value ? format(value) : "");

export function startSites() {
  const { sites } = run;
  const longest = sites.reduce((most, site) => Math.max(most, site.ns), 1);
  const markChosen = sortableTable(byId("sites"), [...sites.keys()].filter((row) => sites[row].calls), [
    { heading: "Call", rising: true, value: (row) => sites[row].name, show: (name, row) => make("span", {}, swatch(KINDS[sites[row].kind].colour), name) },
    { heading: "Site", rising: true, value: (row) => placeOf(sites[row]), show: (place, row) => make("span", { title: sites[row].file }, place) },
    { heading: "In", rising: true, value: (row) => [sites[row].library, briefFunctionOf(sites[row])].filter(Boolean).join(", from "), show: (name, row) => make("span", { title: sites[row].function }, name) },
    { heading: "Calls", value: (row) => sites[row].calls, show: formatCount },
    { heading: "Bytes", value: (row) => sites[row].bytes, show: unlessZero(formatBytes) },
    { heading: "Mean", value: (row) => sites[row].ns / sites[row].calls, show: formatTime },
    { heading: "Waiting", value: (row) => sites[row].waitNs, show: unlessZero(formatTime) },
    { heading: "Time", value: (row) => sites[row].ns, show: (ns, row) => {
      const waited = Math.min(ns, sites[row].waitNs);
      return make("span", {}, formatTime(ns), stackedBar([["waiting", waited], [KINDS[sites[row].kind].colour, ns - waited]], longest));
    } },
  ], 7, (row) => row === view.site, (row) => go(row === view.site ? { site: -1 } : { site: row, call: longestSpan(row) }));
  watch(["site"], markChosen);
}

/** Shift adds to the filter, and choosing the same again clears it. @param {string} ranks @param {MouseEvent} event */
export function filterRanks(ranks, event) {
  go({ ranks: view.ranks === ranks ? "" : event.shiftKey && view.ranks ? `${view.ranks},${ranks}` : ranks });
}

/** The mean of the ranks in some rows. @param {number} low @param {number} high */
function timeOf(low, high = low + 1) {
  const [elapsed, mpi, wait, listening, unclassified] = [rankTotals.elapsed, rankTotals.mpi, rankTotals.wait, rankTotals.listening, rankTotals.unclassified]
    .map((column) => column.subarray(low, high).reduce((sum, ns) => sum + ns) / (high - low));
  return { elapsed, mpi, wait, listening, unclassified };
}

const longestRank = rankTotals.elapsed.reduce((most, ns) => Math.max(most, ns), 1);

/** All ranks side by side, where the table shows only a few. A bar has the mean of its ranks. */
function startRankChart() {
  const canvas = canvasById("rank-chart");
  canvas.hidden = rankTotals.rows <= 8;
  const barCount = () => Math.min(rankTotals.rows, Math.floor(canvas.clientWidth / 3));
  /** @param {number} bar */
  function summarise(bar) {
    const [low, high] = [bar, bar + 1].map((edge) => Math.floor((edge * rankTotals.rows) / barCount()));
    return { ranks: formatRange(rankTotals.rank[low], rankTotals.rank[high - 1]), parts: splitOf(timeOf(low, high)) };
  }
  /** @param {MouseEvent} event */
  const barAt = (event) => summarise(clamp(Math.floor((event.offsetX / canvas.clientWidth) * barCount()), 0, barCount() - 1));
  watch(["tab"], () => {
    const pen = freshPen(canvas);
    const width = canvas.clientWidth / barCount();
    const floor = canvas.clientHeight - 16;
    pen.fillStyle = colour("quiet");
    pen.fillText(`rank ${rankTotals.rank[0]}`, 0, floor + 9);
    pen.textAlign = "right";
    pen.fillText(`rank ${rankTotals.rank.at(-1)}`, canvas.clientWidth, floor + 9);
    for (let bar = 0; bar < barCount(); bar++) {
      const [left, right] = [bar, bar + 1].map((edge) => Math.round(edge * width));
      let y = floor;
      for (const [name, ns] of summarise(bar).parts) {
        const height = (ns / longestRank) * floor;
        pen.fillStyle = colour(name);
        pen.fillRect(left, (y -= height), right - left - Number(width > 6), height);
      }
    }
  });
  canvas.addEventListener("click", (event) => filterRanks(barAt(event).ranks, event));
  canvas.addEventListener("pointerleave", (event) => showTip(event, []));
  canvas.addEventListener("pointermove", (event) => {
    const { ranks, parts } = barAt(event);
    showTip(event, [`rank ${ranks}`, ...parts.map(([, ns, label]) => `${label}: ${formatTime(ns)}`)]);
  });
}

export function startRanks() {
  const { rank, elapsed, mpi } = rankTotals;
  startRankChart();
  const markChosen = sortableTable(byId("rank-table"), [...rank.keys()], [
    { heading: "Rank", rising: true, value: (row) => rank[row], show: (number) => `rank ${number}` },
    { heading: "Recorded", value: (row) => elapsed[row], show: formatTime },
    ...splitOf(run.time).map(([, , heading], part) => {
      const times = Array.from(rank.keys(), (row) => splitOf(timeOf(row))[part][1]);
      return { heading, value: (/** @type {number} */ row) => times[row], show: formatTime };
    }),
    { heading: "In MPI", value: (row) => mpi[row] / (elapsed[row] || 1),
      show: (share, row) => make("span", {}, formatShare(share, 1), splitBar(timeOf(row), longestRank)) },
  ], 0, (row) => Boolean(view.ranks && parseRanks(view.ranks)?.(rank[row])), (row, event) => filterRanks(`${rank[row]}`, event));
  watch(["ranks"], markChosen);
}
