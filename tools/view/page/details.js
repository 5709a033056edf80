// The selected call with its source, beside the call and the source at its other end.
import { KINDS, endOf, frames, isCall, messages, placeOf, run, siteName, spans, threadName, threads, waits } from "./data.js";
import { byId, fill, make, swatch } from "./dom.js";
import { counted, formatBytes, formatMoment, formatTime } from "./format.js";
import { causeOf, exchangesOf, findSpan, keyOf, unfinishedSpans, waitOf } from "./relations.js";
import { around, link, view, watch } from "./state.js";

const MOST_CHOICES = 200;

/** @param {number} index */
const communicatorName = (index) => run.communicators[index] || `communicator ${index}`;

/** @param {number} span */
function timingOf(span) {
  const busy = formatTime(spans.length[span] - spans.idle[span]);
  const start = formatMoment(spans.begin[span], 1);
  const over = `${busy} within ${formatTime(spans.length[span])} from ${start}`;
  if (spans.merged[span]) return `${counted(spans.count[span], isCall(span) ? "call" : "visit")} merged, ${over}`;
  return spans.count[span] > 1 ? `${counted(spans.count[span], "unsuccessful poll")}, ${over}` : `${busy} from ${start}`;
}

/** @param {number} span */
function argumentsOf(span) {
  const role = KINDS[run.sites[spans.site[span]].kind].colour === "collective" ? "root" : "peer";
  return [
    spans.bytes[span] > 0 && formatBytes(spans.bytes[span]),
    spans.peer[span] >= 0 && `${role} rank ${spans.peer[span]}`,
    spans.tag[span] >= 0 && `tag ${spans.tag[span]}`,
    spans.communicator[span] >= 0 && communicatorName(spans.communicator[span]),
  ].filter(Boolean).join(", ");
}

/** @param {number} span */
function remarksOn(span) {
  const wait = waitOf(span);
  const known = wait >= 0 && waits.kind[wait] !== run.unclassifiedKind;
  return [
    spans.unfinished[span] > 0 && "Unfinished: the process ended in here.",
    known && `Waited ${formatTime(waits.length[wait])} for ${threadName(waits.causeThread[wait])} (${run.waitKinds[waits.kind[wait]]}), ` +
      `then took ${formatTime(waits.callEnd[wait] - waits.length[wait])}.`,
    wait >= 0 && !known && !spans.unfinished[span] && "A partner is unknown, so this may or may not be waiting.",
    spans.unpaired[span] > 0 && !spans.unfinished[span] && `The other end of ${counted(spans.unpaired[span], "operation")} was not recorded.`,
    spans.ambiguous[span] > 0 && `The place of ${counted(spans.ambiguous[span], "message")} on the channel is unknown.`,
    spans.merged[span] > 0 && `For single calls: mpitrace view --ranks ${threads.rank[spans.thread[span]]} ` +
      `--from ${spans.begin[span]}ns --to ${endOf(spans, span)}ns`,
  ].flatMap((text) => text || []);
}

/** @param {number} span @returns {string[]} */
export function describeSpan(span) {
  const title = `${siteName(run.sites[spans.site[span]])}, ${threadName(spans.thread[span])}`;
  return [title, timingOf(span), argumentsOf(span), ...remarksOn(span)].filter(Boolean);
}

/** @typedef {{key: import("./relations.js").CallKey, label: string}} OtherEnd */

/** The call that this one waited for comes first. @param {number} span @returns {OtherEnd[]} */
export function otherEndsOf(span) {
  const ends = exchangesOf(span).map(({ message, sent, other }) => ({
    key: other,
    label: `${formatBytes(messages.bytes[message])} ${sent ? "to" : "from"} ${threadName(other.thread)}, tag ${messages.tag[message]}, ` +
      `${formatTime(Math.max(0, messages.recvEnd[message]))} from send to receive`,
  }));
  const stuck = unfinishedSpans.find((other) => spans.unfinished[span] && other !== span && threads.rank[spans.thread[other]] === spans.peer[span]);
  if (stuck !== undefined) ends.push({ key: keyOf(stuck), label: "The peer never returned from this call." });
  const wait = span < 0 ? -1 : waitOf(span);
  if (wait < 0 || waits.kind[wait] === run.unclassifiedKind) return ends;
  const cause = causeOf(wait);
  const same = ends.findIndex(({ key }) => key.thread === cause.thread && key.end === cause.end);
  return [same < 0 ? { key: cause, label: "This call came late." } : ends.splice(same, 1)[0], ...ends];
}

/** @param {import("./data.js").Site} site */
function sourceOf(site) {
  const source = run.sources[site.source];
  if (!source) {
    const why = site.line ? "This file was made with --no-source." : site.file ? "No source line: this code was built without -g." : "The trace has no call site for this.";
    return [make("p", { class: "empty" }, why, make("br", {}), site.function)];
  }
  const lines = [];
  let number = site.line;
  while (site.line in source.lines && number - 1 in source.lines) number--;
  for (; number in source.lines; number++)
    lines.push(make(number >= site.line && number <= (site.last_line ?? site.line) ? "mark" : "div", {}, make("span", { class: "number" }, `${number}`), source.lines[number]));
  return [
    source.problem && make("p", { class: "problem" }, source.problem),
    lines.length > 0 && make("pre", { tabindex: "0", "aria-label": `Source of ${source.path}` }, ...lines),
  ];
}

/** Its frames from the innermost outwards, with the user's own set off. @param {number} span */
function pathOf(span) {
  const innermost = span < 0 ? -1 : spans.path[span];
  if (!(innermost in frames.outer) || (frames.outer[innermost] < 0 && !frames.cut[innermost])) return null;
  const items = [];
  for (let frame = innermost; frame >= 0; frame = frames.outer[frame])
    items.push(make("li", frames.own[frame] ? { class: "own" } : {}, run.frameLabels[frames.label[frame]]));
  if (frames.cut[innermost]) items.push(make("li", {}, "(path cut)"));
  return make("ol", { class: "frames", tabindex: "0", "aria-label": "Call path, innermost first" }, ...items);
}

/** @param {HTMLElement} pane @param {import("./relations.js").CallKey} key @param {number} span @param {import("./dom.js").Child} last */
function fillPane(pane, key, span, last) {
  const site = run.sites[key.site];
  const name = `${site.name}${site.library && ` in ${site.library}`} on ${threadName(key.thread)}`;
  const place = [placeOf(site), site.function].filter(Boolean).join(" in ");
  fill(pane,
    make("h3", {}, swatch(KINDS[site.kind].colour), span < 0 ? name : link(around(span), name), make("span", { title: `${site.file} ${site.function}` }, place)),
    make("p", {}, span < 0 ? "This call is outside the part that this file holds." : [timingOf(span), argumentsOf(span)].filter(Boolean).join(" · ")),
    pathOf(span), last, ...sourceOf(site));
  const marked = pane.querySelector("mark");
  const code = marked?.parentElement;
  if (code) code.scrollTop = marked.offsetTop - (code.clientHeight - marked.offsetHeight) / 2;
}

/** @param {OtherEnd[]} ends @param {number} chosen */
function showOtherEnd(ends, chosen) {
  const options = ends.slice(0, MOST_CHOICES).map(({ label }, index) => new Option(`${index + 1} of ${ends.length}: ${label}`, "", false, index === chosen));
  const chooser = make("select", { "aria-label": "Other end" }, ...options);
  chooser.addEventListener("change", () => {
    showOtherEnd(ends, chooser.selectedIndex);
    byId("there").querySelector("select")?.focus();
  });
  const { key, label } = ends[chosen];
  fillPane(byId("there"), key, findSpan(key), ends.length > 1 ? chooser : make("p", { class: "remark" }, label));
}

function showDetails() {
  const span = view.call;
  byId("there").hidden = true;
  if (span < 0) return fill(byId("here"), make("p", { class: "empty" }, spans.rows ? "Click a call to see its source." : "No calls were recorded here."));
  const ends = otherEndsOf(span);
  byId("there").hidden = !ends.length;
  fillPane(byId("here"), keyOf(span), span, make("p", { class: "remark" }, remarksOn(span).join(" ")));
  if (ends.length) showOtherEnd(ends, 0);
}

export function startDetails() {
  watch(["call", "tab"], showDetails);
}
