// The selected call with its source, beside its other end with that one's.
import { detailCommand } from "./command.js";
import { KINDS, RUNNING, paths, placeOfFrame, samples, siteOfPath, spans } from "./data.js";
import { argumentsOf, describeSample, remarksOn, timingOf } from "./descriptions.js";
import { byId, fill, make, swatch } from "./dom.js";
import { chosenEnd, otherEndsOf } from "./ends.js";
import { around, link } from "./moves.js";
import { briefPlaceOf, threadName } from "./names.js";
import { keyOf } from "./relations.js";
import { centreMarks, framesFrom, pathList, sourceOf } from "./source.js";
import { go, view, watch } from "./state.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {"here" | "there"} side @param {Child[]} title @param {Child[]} lines
 * @param {number} innermost the first frame of the path, or -1 if there is no code to show
 * @param {number} [usual] the frame to show until another is chosen
 */
function fillPane(side, title, lines, innermost, usual = innermost) {
  if (innermost < 0) return fill(byId(side), make("h3", {}, ...title), ...lines, make("p", { class: "empty" }, "This belongs to no line of source."));
  const key = /** @type {const} */ (`${side}Frame`);
  const shown = framesFrom(innermost).includes(view[key]) ? view[key] : usual;
  const { file, line, function: name } = placeOfFrame(shown);
  const place = make("span", { title: `${file} ${name}` }, [briefPlaceOf(shown), line && name].filter(Boolean).join(" in "));
  fill(byId(side), make("h3", {}, ...title, place), ...lines, pathList(innermost, shown, key, (frame) => go({ [key]: frame })), ...sourceOf(shown));
  centreMarks(byId(side));
}

/** @param {"here" | "there"} side @param {import("./relations.js").CallKey} call @param {number} span or -1 @param {...Child} lines */
function showCall(side, { thread, path }, span, ...lines) {
  const site = siteOfPath(path);
  const name = `${site.name}${site.library && ` in ${site.library}`} on ${threadName(thread)}`;
  const heading = span < 0 ? make("b", {}, name) : link(() => around(span, { end: span === view.call ? view.end : "" }), name);
  const facts = span < 0 ? "This call is outside the part that this file holds." : [timingOf(span), argumentsOf(span)].filter(Boolean).join(" · ");
  fillPane(side, [swatch(KINDS[site.kind].colour), heading], [make("p", {}, facts), ...lines], paths.frame[path], paths.leading[path]);
}

/** @param {import("./ends.js").OtherEnd} chosen */
function endChooser(chosen) {
  const ends = otherEndsOf(view);
  if (ends.length === 1) return make("p", { class: "remark" }, chosen.label);
  const chooser = make("select", { "aria-label": "Other end", "data-key": "end", title: chosen.label });
  ends.forEach(({ id, label }, index) => chooser.append(new Option(`${index + 1} of ${ends.length}: ${label}`, id, false, id === chosen.id)));
  chooser.addEventListener("change", () => go({ end: chooser.value }));
  return chooser;
}

function showSelection() {
  const { call, sample } = view;
  if (call >= 0) return showCall("here", keyOf(call), call, spans.merged[call] ? detailCommand(call) : make("p", { class: "remark" }, remarksOn(call).join(" ")));
  if (sample < 0) return fill(byId("here"), make("p", { class: "empty" }, spans.rows ? "Click a call to see its source." : "No calls were recorded here."));
  const [title, line] = describeSample(sample);
  return fillPane("here", [make("b", {}, title)], [make("p", { class: "remark" }, line)], samples.kind[sample] === RUNNING ? samples.path[sample] : -1);
}

function showDetails() {
  if (view.tab !== "source") return;
  const end = chosenEnd(view);
  byId("there").hidden = !end;
  showSelection();
  if (end?.call) showCall("there", end.call, end.span, endChooser(end));
  else if (end?.code) fillPane("there", [make("b", {}, end.code.title)], [endChooser(end)], end.code.frame);
}

export function startDetails() {
  watch(["call", "sample", "end", "hereFrame", "thereFrame", "tab"], showDetails);
  for (const pane of [byId("here"), byId("there")]) watch([], () => centreMarks(pane), pane);
}
