// The parts into which a rank's time is split, with their colours and names.
import { stackedBar } from "./dom.js";
import { focusOf } from "./focus.js";
import { EVERYTHING } from "./scope.js";
import { view } from "./state.js";
import { sumsOf } from "./sums.js";

/** @typedef {import("./sums.js").TimeSplit} TimeSplit */

const WHOLE_TIME = sumsOf(EVERYTHING).time;

/** Only those that this run has. @type {{colour: string, heading: string, label?: () => string, of: (time: TimeSplit) => number}[]} */
export const TIME_PARTS = [
  { colour: "waiting", heading: "Waiting", label: () => "Waiting in MPI", of: (/** @type {TimeSplit} */ time) => time.wait },
  { colour: "mpi", heading: "Rest of MPI", of: (/** @type {TimeSplit} */ time) => Math.max(0, time.mpi - time.wait - time.listening - time.unclassified) },
  WHOLE_TIME.listening && { colour: "listening", heading: "Listening", of: (/** @type {TimeSplit} */ time) => time.listening },
  WHOLE_TIME.unclassified && { colour: "unclassified", heading: "Unclassified", of: (/** @type {TimeSplit} */ time) => time.unclassified },
  { colour: "outside", heading: "Outside", label: () => (focusOf(view).isAll ? "Outside MPI" : "Everything else"), of: (/** @type {TimeSplit} */ time) => time.elapsed - time.mpi },
].flatMap((part) => part || []);

/** @param {typeof TIME_PARTS[number]} part */
export const partLabel = (part) => part.label?.() ?? part.heading;

/** @param {TimeSplit} time @param {number} whole */
export const splitBar = (time, whole) => stackedBar(TIME_PARTS.map((part) => [part.colour, part.of(time)]), whole);
