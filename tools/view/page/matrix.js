// Who sent how much to whom, as a heat map and as a table.
import { showCover } from "./cover.js";
import { hasAllMessages, jobRanks, matrix } from "./data.js";
import { addTip, byId, canvasById, fill, freshPen, make } from "./dom.js";
import { counted, exactBytes, formatBytes, formatCount, formatRange, roundStep } from "./format.js";
import { filterRanks } from "./moves.js";
import { channelsOf, colour } from "./palette.js";
import { EVERYTHING } from "./scope.js";
import { go, view, watchScope } from "./state.js";
import { SortedTable, figureCell } from "./table.js";
import { PAIR_BLOCK, pairsOf, ranksOfBlocks } from "./traffic.js";
import { ranksIn } from "./typing.js";

const LABEL_WIDTH_PX = 46;
const LABEL_HEIGHT_PX = 28;
const SMALLEST_CELL_PX = 3;

const heatCanvas = canvasById("heat");
const measureChooser = /** @type {HTMLSelectElement} */ (byId("measure"));

/** @param {number} first @param {number} size */
const blockName = (first, size) => formatRange(first, Math.min(first + size, jobRanks) - 1);

/** Tells whether a block, known by its first rank, has a rank of the filter. @param {number} size */
function blockTest(size) {
  const firsts = new Set([...ranksIn(view.ranks)].map((rank) => rank - (rank % size)));
  return (/** @type {number} */ first) => !view.ranks || firsts.has(first);
}

/** Sums the pairs into the cells that fit. */
function heatGrid() {
  const room = Math.max(SMALLEST_CELL_PX, Math.min(heatCanvas.clientWidth - LABEL_WIDTH_PX - 14, heatCanvas.clientHeight - LABEL_HEIGHT_PX - 6));
  let block = PAIR_BLOCK;
  while (Math.ceil(jobRanks / block) * SMALLEST_CELL_PX > room) block *= 2;
  const side = Math.ceil(jobRanks / block);
  const [bytes, counts] = [new Float64Array(side * side), new Float64Array(side * side)];
  for (const pair of pairsOf(view)) {
    const cell = Math.floor(pair.from / block) * side + Math.floor(pair.to / block);
    bytes[cell] += pair.bytes;
    counts[cell] += pair.messages;
  }
  return { block, side, bytes, counts, cellPx: room / side };
}

/** The grid that is drawn, for the pointer to find. @type {ReturnType<typeof heatGrid>} */
let drawnGrid;

/** Cells outside the filter of ranks fade, so that the others stay where they are. */
function drawHeat() {
  const { block, side, bytes, counts, cellPx } = (drawnGrid = heatGrid());
  const pen = freshPen(heatCanvas);
  const byBytes = view.measure !== "messages";
  const values = byBytes ? bytes : counts;
  const most = values.reduce((largest, value) => Math.max(largest, value), 1);
  const passes = blockTest(block);
  const [cold, hot] = [channelsOf("cold"), channelsOf("hot")];
  const edge = (/** @type {number} */ index) => Math.round(index * cellPx);
  const gap = Number(cellPx > 8);
  counts.forEach((count, cell) => {
    const [row, column] = [Math.floor(cell / side), cell % side];
    pen.globalAlpha = passes(row * block) || passes(column * block) ? 1 : 0.25;
    pen.fillStyle = count ? `rgb(${cold.map((low, index) => low + ((hot[index] - low) * values[cell]) / most)})` : colour("ground");
    pen.fillRect(LABEL_WIDTH_PX + edge(column), LABEL_HEIGHT_PX + edge(row), edge(column + 1) - edge(column) - gap, edge(row + 1) - edge(row) - gap);
  });
  pen.globalAlpha = 1;
  pen.fillStyle = colour("quiet");
  pen.fillText(block > 1 ? `to rank (${block} a cell)` : "to rank", LABEL_WIDTH_PX, 7);
  pen.fillText("from", 4, 21);
  for (let rank = 0, step = roundStep(((jobRanks > 100 ? 34 : 18) * block) / cellPx); rank < jobRanks; rank += step) {
    const at = ((rank + 0.5) / block) * cellPx;
    pen.textAlign = "right";
    pen.fillText(`${rank}`, LABEL_WIDTH_PX - 5, LABEL_HEIGHT_PX + Math.max(at, 5));
    pen.textAlign = "center";
    pen.fillText(`${rank}`, LABEL_WIDTH_PX + at, 21);
  }
  measureChooser.value = byBytes ? "bytes" : "messages";
  fill(byId("heat-scale"), "0", make("i", {}), (byBytes ? formatBytes : formatCount)(most));
}

/** @param {MouseEvent} event */
function heatCellAt(event) {
  const { block, side, bytes, counts, cellPx } = drawnGrid;
  const [row, column] = [event.offsetY - LABEL_HEIGHT_PX, event.offsetX - LABEL_WIDTH_PX].map((at) => Math.floor(at / cellPx));
  const inside = Math.min(row, column) >= 0 && Math.max(row, column) < side;
  return inside ? { from: row * block, to: column * block, block, count: counts[row * side + column], bytes: bytes[row * side + column] } : null;
}

/** @param {number} rank */
const showBlock = (rank) => `rank ${blockName(rank, PAIR_BLOCK)}`;

/** @type {import("./table.js").Column<import("./traffic.js").Pair>[]} */
const PAIR_COLUMNS = [
  { heading: "From", style: "text", value: (pair) => pair.from, show: showBlock },
  { heading: "To", style: "text", value: (pair) => pair.to, show: showBlock },
  { heading: "Messages", value: (pair) => pair.messages, show: formatCount },
  { heading: "Mean size", style: "optional", value: (pair) => pair.bytes / pair.messages, show: formatBytes },
  { heading: "Bytes", value: (pair) => pair.bytes, show: figureCell(formatBytes, exactBytes) },
];

export function startMatrix() {
  if (!matrix.rows) return fill(byId("matrix"), make("p", { class: "empty" }, "No point-to-point message has both its ends recorded."));
  measureChooser.addEventListener("change", () => go({ measure: measureChooser.value }));
  heatCanvas.addEventListener("click", (event) => {
    const cell = heatCellAt(event);
    if (cell) filterRanks(ranksOfBlocks(cell.block, cell.from, cell.to), event);
  });
  addTip(heatCanvas, (event) => {
    const cell = heatCellAt(event);
    return cell ? [`rank ${blockName(cell.from, cell.block)} to rank ${blockName(cell.to, cell.block)}`, `${counted(cell.count, "message")}, ${exactBytes(cell.bytes)}`] : [];
  });
  watchScope(["tab", "measure"], () => view.tab === "matrix" && drawHeat(), heatCanvas);
  const table = new SortedTable(byId("pairs"), PAIR_COLUMNS, ({ from, to }, event) => filterRanks(ranksOfBlocks(PAIR_BLOCK, from, to), event), "sortPairs");
  watchScope(["tab", "sortPairs"], () => {
    if (view.tab !== "matrix") return;
    const passes = blockTest(PAIR_BLOCK);
    if (hasAllMessages) showCover(byId("matrix"), view, false);
    else showCover(byId("matrix"), { ...EVERYTHING, ranks: view.ranks }, false, "too many messages to follow the range or a filter of calls");
    table.show({ rows: pairsOf(view), passes: ({ from, to }) => passes(from) || passes(to), isChosen: ({ from, to }) => Boolean(view.ranks) && passes(from) && passes(to) });
  });
}
