// The call tree: the time in MPI below each frame, beside the source of the one that is filtered by.
import { coverPanel } from "./cover.js";
import { FIRST_MPI_KIND, frames, pathKinds, paths, run, siteOfPath } from "./data.js";
import { byId, fill, make } from "./dom.js";
import { formatCount } from "./format.js";
import { entryOf } from "./maps.js";
import { frameName } from "./names.js";
import { TIME_COLUMNS } from "./sites.js";
import { centreMarks, sourceOf } from "./source.js";
import { go, view, watch, watchScope } from "./state.js";
import { addCalls, noCalls, sumsOf } from "./sums.js";
import { SortedTable, figureCell } from "./table.js";

const SMALL_SHARE = 0.01;
const DEEPEST_INDENT = 12;

/** `names` are the MPI functions that the frame calls itself. @typedef {import("./sites.js").CallRow & {names: Set<string>, children: Branch[], indent: number, continues: boolean}} Branch */

/** The root stands for no frame. @param {import("./sums.js").Sums} sums */
function growTree({ byPath }) {
  /** @type {Map<number, Branch>} */
  const branches = new Map();
  /** @param {number} id */
  const branchAt = (id) => entryOf(branches, id, () => ({ ...noCalls(), id, colour: "mpi", whole: 0, names: new Set(), children: [], indent: 0, continues: false }));
  byPath.forEach((sum, path) => {
    if (!sum.calls || pathKinds[path] < FIRST_MPI_KIND) return;
    addCalls(branchAt(paths.frame[path]), sum);
    branchAt(paths.frame[path]).names.add(siteOfPath(path).name);
  });
  for (let frame = frames.rows - 1; frame >= 0; frame--) {
    const branch = branches.get(frame);
    if (!branch) continue;
    addCalls(branchAt(frames.outer[frame]), branch);
    branchAt(frames.outer[frame]).children.push(branch);
  }
  return branchAt(-1);
}

/** Depth first, and the longest first. An only child continues its parent without an indent, so that deep paths fit. @param {Branch} root */
function rowsOfTree(root) {
  const rows = [];
  for (let pending = [root], branch; (branch = pending.pop()); ) {
    if (branch !== root) rows.push(branch);
    const continues = branch !== root && branch.children.length === 1;
    const indent = branch === root ? 0 : branch.indent + Number(!continues);
    const shown = branch.children.filter(({ ns, unfinished }) => view.small || unfinished || ns >= root.ns * SMALL_SHARE);
    for (const child of shown.sort((a, b) => Math.sign(a.unfinished) - Math.sign(b.unfinished) || a.ns - b.ns)) pending.push({ ...child, indent, continues, whole: root.ns });
  }
  return rows;
}

/** @param {string} label @param {Branch} branch */
function branchName(label, { id, indent, continues, names }) {
  const text = `${continues ? "↳ " : frames.outer[id] < 0 && frames.cut[id] ? "(path cut) " : ""}${label}`;
  const style = `padding-left:${Math.min(indent, DEEPEST_INDENT) * 12}px`;
  return make("span", { class: `branch ${frames.own[id] ? "own" : "library"}`, style, title: [label, ...names].join(" ") },
    make("span", {}, text), names.size > 0 && make("b", {}, ` ${[...names].join(", ")}`));
}

/** @type {import("./table.js").Column<Branch>[]} */
const TREE_COLUMNS = [
  { heading: "Frame", style: "text", value: (row) => frameName(row.id), show: branchName },
  { heading: "Calls", style: "optional", value: (row) => row.calls, show: figureCell(formatCount) },
  ...TIME_COLUMNS,
];

function showFrameSource() {
  const pane = byId("frame-source");
  fill(pane, ...(view.frame < 0 ? [make("p", { class: "empty" }, "Click a frame to see its source, and to filter by the calls below it.")] : sourceOf(view.frame)));
  centreMarks(pane);
}

export function startTree() {
  const table = new SortedTable(byId("tree-table"), TREE_COLUMNS, ({ id, longest }) => go(id === view.frame ? { frame: -1 } : { frame: id, call: longest }));
  watchScope(["tab", "small"], () => {
    if (view.tab !== "tree") return;
    // This table is where a frame is chosen, so it lists the others too.
    const scope = { ...view, frame: -1 };
    coverPanel(byId("tree"), scope);
    table.show({ rows: rowsOfTree(growTree(sumsOf(scope))), isChosen: ({ id }) => id === view.frame });
  });
  byId("frame-source").hidden = !run.sources.length;
  watch(["frame"], showFrameSource, byId("frame-source"));
}
