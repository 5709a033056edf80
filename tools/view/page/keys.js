// The keyboard.
import { endOf, firstAbove, isCall, spans } from "./data.js";
import { chosenEnd } from "./ends.js";
import { focusOf } from "./focus.js";
import { Layout } from "./layout.js";
import { NO_FILTERS, WHOLE_RUN, centreOfInterest, panned, rangeAround, revealing, zoomed, zoomedRows } from "./moves.js";
import { seekCall } from "./relations.js";
import { adjust, go, listed, rowsInView, view } from "./state.js";
import { timelineCanvas } from "./timeline.js";

/** @param {number} span */
const isSelectable = (span) => (isCall(span) || focusOf(view).isChosen(span)) && focusOf(view).maskOf(spans)[span] > 0;

/** @param {number} direction */
function callInNextRow(direction) {
  const ns = centreOfInterest();
  const current = view.call < 0 ? -1 : listed.rowOf[spans.thread[view.call]];
  for (let row = current < 0 ? view.top : current + direction; row in listed.threads; row += direction) {
    const thread = listed.threads[row];
    const later = firstAbove(spans.begin, ns, spans.first[thread], spans.first[thread + 1]);
    const [before, after] = [seekCall(thread, later - 1, -1, isSelectable), seekCall(thread, later, 1, isSelectable)];
    const span = after < 0 || (before >= 0 && ns - endOf(spans, before) < spans.begin[after] - ns) ? before : after;
    if (span >= 0) return span;
  }
  return -1;
}

/** @param {number} direction */
const nextCall = (direction) => (view.call < 0 ? callInNextRow(1) : seekCall(spans.thread[view.call], view.call + direction, direction, isSelectable));

/** `move` gets the index of the key. @type {{keys: string[], label: string, help: string, move: (index: number) => import("./moves.js").Patch}[]} */
export const KEY_BINDINGS = [
  { keys: ["+", "-", "=", "_", "w", "s"], label: "+ − or W S", help: "Zoom in, out", move: (index) => zoomed(index % 2 ? 2 : 0.5) },
  { keys: ["ArrowLeft", "ArrowRight", "a", "d"], label: "← → or A D", help: "Move in time", move: (index) => panned(index % 2 ? 0.2 : -0.2) },
  { keys: ["]", "["], label: "] [", help: "Taller, thinner rows", move: (index) => zoomedRows(index ? 2 : 0.5, new Layout(timelineCanvas)) },
  { keys: ["PageUp", "PageDown"], label: "PgUp PgDn", help: "Move through the rows", move: (index) => ({ top: view.top + (index ? 1 : -1) * rowsInView() }) },
  { keys: ["p", "n"], label: "P N", help: "Select the previous, next call", move: (index) => revealing(nextCall(index ? 1 : -1)) },
  { keys: ["ArrowUp", "ArrowDown"], label: "↑ ↓", help: "Select a call in the row above, below", move: (index) => revealing(callInNextRow(index ? 1 : -1)) },
  { keys: ["o"], label: "O", help: "Select the other end", move: () => revealing(chosenEnd(view)?.span ?? -1) },
  { keys: ["f"], label: "F", help: "Zoom to the selected call", move: () => rangeAround(view.call) },
  { keys: ["0", "Home"], label: "0 or Home", help: "Show the whole run", move: () => WHOLE_RUN },
  { keys: ["Escape"], label: "Esc", help: "Clear the filters, and show all rows", move: () => NO_FILTERS },
];

/** Keys work wherever the focus is, but for those that the focused element needs itself. @type {[string, RegExp][]} */
const OWN_KEYS = [
  ["input[type=text], dialog[open]", /./],
  ["select, pre", /^(Arrow|Page|Home)/],
  [".scrolls", /^(ArrowUp|ArrowDown|Page)/],
];

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const binding = KEY_BINDINGS.find(({ keys }) => keys.includes(key));
  // Control with Alt is AltGr, which some keyboards need for brackets.
  if (!binding || event.defaultPrevented || event.metaKey || event.ctrlKey !== event.altKey) return;
  if (OWN_KEYS.some(([selector, keys]) => keys.test(key) && target.closest(selector))) return;
  event.preventDefault();
  const patch = binding.move(binding.keys.indexOf(key));
  if (event.repeat) adjust(binding, patch);
  else go(patch);
}

export function startKeys() {
  document.addEventListener("keydown", onKey);
}
