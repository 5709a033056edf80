// The table of call sites and regions.
import { coverPanel } from "./cover.js";
import { KINDS, placeOfFrame, run } from "./data.js";
import { byId, make, stackedBar, swatch } from "./dom.js";
import { exactBytes, formatBytes, formatCount, formatTime } from "./format.js";
import { briefFunctionOf, briefPlaceOf, lineOf } from "./names.js";
import { go, view, watchScope } from "./state.js";
import { sumsOf } from "./sums.js";
import { SortedTable, figureCell } from "./table.js";

/** `whole` is the time that fills a bar. @typedef {import("./sums.js").CallSum & {id: number, colour: string, whole: number}} CallRow */
/** @typedef {CallRow & import("./data.js").Site} SiteRow */

/** Calls that never returned have no known time, and sort as the longest. @type {import("./table.js").Column<CallRow>[]} */
export const TIME_COLUMNS = [
  { heading: "Waiting", value: (row) => row.wait, show: figureCell(formatTime) },
  { heading: "Time", style: "wide", value: (row) => (row.unfinished ? Infinity : row.ns), show(_, { ns, wait, unfinished, colour: kindColour, whole }) {
    if (unfinished) return make("span", { class: "stuck", title: `${formatTime(ns)} until the end` }, `${formatCount(unfinished)} never returned`);
    const waited = Math.min(ns, wait);
    return make("span", {}, make("span", { class: "figure" }, formatTime(ns)), stackedBar([["waiting", waited], [kindColour, ns - waited]], whole));
  } },
];

/** The function around a line, or the object around a function that has no lines. @param {SiteRow} row */
const surroundingsOf = ({ library, frame }) => [library, placeOfFrame(frame).line ? briefFunctionOf(frame) : lineOf(frame)].filter(Boolean).join(", from ");

/** @type {import("./table.js").Column<SiteRow>[]} */
const SITE_COLUMNS = [
  { heading: "Call", style: "text", value: (row) => row.name, show: (name, row) => make("span", { title: name }, swatch(row.colour), name) },
  { heading: "Site", style: "text", value: (row) => briefPlaceOf(row.frame), show: (place, { frame }) => make("span", { title: `${lineOf(frame)} ${placeOfFrame(frame).function}` }, place) },
  { heading: "In", style: "text optional", value: surroundingsOf, show: (name) => make("span", { title: name }, name) },
  { heading: "Calls", value: (row) => row.calls, show: figureCell(formatCount) },
  { heading: "Bytes", value: (row) => row.bytes, show: figureCell(formatBytes, exactBytes) },
  { heading: "Mean", style: "optional", value: (row) => (row.unfinished ? Infinity : row.ns / row.calls), show: (ns) => (ns < Infinity ? figureCell(formatTime)(ns) : "unknown") },
  ...TIME_COLUMNS,
];

export function startSites() {
  const table = new SortedTable(byId("site-table"), SITE_COLUMNS, ({ id, longest }) => go(id === view.site ? { site: -1 } : { site: id, call: longest }), "sortSites");
  watchScope(["tab", "sortSites"], () => {
    if (view.tab !== "sites") return;
    // This table is where a site is chosen, so it lists the others too.
    const scope = { ...view, site: -1 };
    const { bySite } = sumsOf(scope);
    const whole = bySite.reduce((most, { ns }) => Math.max(most, ns), 1);
    const rows = run.sites.map((site, id) => ({ ...site, ...bySite[id], id, whole, colour: KINDS[site.kind].colour }));
    coverPanel(byId("sites"), scope);
    table.show({ rows: rows.filter(({ calls }) => calls > 0), isChosen: ({ id }) => id === view.site });
  });
}
