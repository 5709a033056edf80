// The call that tells most about a scope, which the page opens with.
import { causesIn } from "./costs.js";
import { FIRST_MPI_KIND, costs, run, waits } from "./data.js";
import { fatalSpan } from "./ending.js";
import { causeId } from "./ends.js";
import { spanOfPart } from "./relations.js";
import { EVERYTHING } from "./scope.js";
import { addCalls, noCalls, sumsOf } from "./sums.js";

/**
 * The wait that the top cause cost most, beside that cause; or else the worst wait; or else the longest call.
 * @param {import("./scope.js").Scope} scope @param {string} [label] of a cause to take in place of the top one
 */
export function mostTellingIn(scope, label) {
  const { list } = causesIn(scope);
  const { findings, bySite } = sumsOf(scope);
  const choices = [
    ...[...list.filter(({ cause }) => cause.label === label), ...list].slice(0, 1).map(({ longest }) => ({ call: spanOfPart(costs, longest), end: causeId(longest) })),
    ...findings.slice(0, 1).map(({ longest }) => ({ call: spanOfPart(waits, longest), end: "" })),
  ];
  const longestCall = bySite.filter((_, site) => run.sites[site].kind >= FIRST_MPI_KIND).reduce(addCalls, noCalls()).longest;
  return choices.find(({ call }) => call >= 0) ?? { call: longestCall, end: "" };
}

export const openingSelection = () => (fatalSpan() < 0 ? mostTellingIn(EVERYTHING) : { call: fatalSpan(), end: "" });
