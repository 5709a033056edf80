// Each rank's time, as a table and as a chart.
import { coverPanel } from "./cover.js";
import { tracedRanks } from "./data.js";
import { addTip, byId, canvasById, freshPen, make } from "./dom.js";
import { clamp, formatShare, formatTime, namedList } from "./format.js";
import { filterRanks } from "./moves.js";
import { colour } from "./palette.js";
import { TIME_PARTS, partLabel, splitBar } from "./split.js";
import { view, watchScope } from "./state.js";
import { sumsOf } from "./sums.js";
import { SortedTable, figureCell } from "./table.js";
import { ranksIn } from "./typing.js";

/** `id` is the rank, and `whole` the time that fills a bar. @typedef {{id: number, time: import("./sums.js").TimeSplit, whole: number}} RankRow */

const rankChart = canvasById("rank-chart");
/** Those that are drawn, for the pointer to find. @type {(RankRow & {ranks: number[]})[]} */
let rankBars = [];

/** @type {import("./table.js").Column<RankRow>[]} */
const RANK_COLUMNS = [
  { heading: "Rank", style: "text", value: (row) => row.id, show: (rank) => `rank ${rank}` },
  { heading: "Recorded", style: "optional", value: (row) => row.time.elapsed, show: figureCell(formatTime) },
  ...TIME_PARTS.map((part) => ({
    heading: part.heading, style: ["waiting", "outside"].includes(part.colour) ? "" : "optional",
    value: (/** @type {RankRow} */ row) => part.of(row.time), show: figureCell(formatTime),
  })),
  { heading: "In MPI", style: "wide", value: ({ time }) => time.mpi / (time.elapsed || 1),
    show: (share, { time, whole }) => make("span", {}, make("span", { class: "figure" }, formatShare(share, 1)), splitBar(time, whole)) },
];

/** Where ranks share a bar, it is that of the one that spent least in MPI, since one slow rank is what to look for. @param {RankRow[]} rows @param {Set<number>} chosen */
function drawRankChart(rows, chosen) {
  const pen = freshPen(rankChart);
  const count = Math.min(rows.length, Math.floor(rankChart.clientWidth / 3));
  const [width, floor] = [rankChart.clientWidth / count, rankChart.clientHeight - 16];
  rankBars = Array.from({ length: count }, (_, bar) => {
    const group = rows.slice(...[bar, bar + 1].map((edge) => Math.floor((edge * rows.length) / count)));
    return { ranks: group.map(({ id }) => id), ...group.reduce((least, row) => (row.time.mpi < least.time.mpi ? row : least)) };
  });
  pen.fillStyle = colour("quiet");
  pen.fillText(`rank ${rows[0].id}`, 0, floor + 9);
  pen.textAlign = "right";
  pen.fillText(`rank ${rows[rows.length - 1].id}`, rankChart.clientWidth, floor + 9);
  rankBars.forEach(({ ranks, time, whole }, bar) => {
    const [left, right] = [bar, bar + 1].map((edge) => Math.round(edge * width));
    let y = floor;
    pen.globalAlpha = ranks.some((rank) => chosen.has(rank)) ? 1 : 0.3;
    for (const part of TIME_PARTS) {
      const height = (part.of(time) / whole) * floor;
      pen.fillStyle = colour(part.colour);
      pen.fillRect(left, (y -= height), right - left - Number(width > 6), height);
    }
  });
  pen.globalAlpha = 1;
}

/** @param {MouseEvent} event */
const rankBarAt = (event) => rankBars[clamp(Math.floor((event.offsetX / rankChart.clientWidth) * rankBars.length), 0, rankBars.length - 1)];

export function startRanks() {
  const table = new SortedTable(byId("rank-table"), RANK_COLUMNS, ({ id }, event) => filterRanks([id], event), "sortRanks");
  rankChart.hidden = tracedRanks.rows <= 8;
  rankChart.addEventListener("click", (event) => filterRanks(rankBarAt(event).ranks, event));
  addTip(rankChart, (event) => {
    const { id, ranks, time } = rankBarAt(event);
    return [`rank ${id}${ranks.length > 1 ? `, the least in MPI of ${namedList("rank", ranks)}` : ""}`, ...TIME_PARTS.map((part) => `${partLabel(part)}: ${formatTime(part.of(time))}`)];
  });
  const allRows = () => {
    const { byRank } = sumsOf({ ...view, ranks: "" });
    const whole = [...byRank.values()].reduce((most, { elapsed }) => Math.max(most, elapsed), 1);
    return [...byRank].map(([id, time]) => ({ id, time, whole }));
  };
  watchScope(["tab"], () => view.tab === "ranks" && !rankChart.hidden && drawRankChart(allRows(), ranksIn(view.ranks)), rankChart);
  watchScope(["tab", "sortRanks"], () => {
    if (view.tab !== "ranks") return;
    const chosen = ranksIn(view.ranks);
    coverPanel(byId("ranks"), view);
    table.show({ rows: allRows(), passes: ({ id }) => chosen.has(id), isChosen: ({ id }) => Boolean(view.ranks) && chosen.has(id) });
  });
}
