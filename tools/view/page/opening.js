// The call that the page opens with.
import { FIRST_MPI_KIND, run } from "./data.js";
import { fatalSpan } from "./ending.js";
import { spanOfWait } from "./relations.js";
import { EVERYTHING } from "./scope.js";
import { addCalls, noCalls, sumsOf } from "./sums.js";

/** Where the job died; or else the worst wait; or else the longest call. */
export function openingSelection() {
  const { findings, bySite } = sumsOf(EVERYTHING);
  const longest = bySite.filter((_, site) => run.sites[site].kind >= FIRST_MPI_KIND).reduce(addCalls, noCalls()).longest;
  const calls = [fatalSpan(), ...findings.slice(0, 1).map((finding) => spanOfWait(finding.longest)), longest];
  return { call: calls.find((span) => span >= 0) ?? -1 };
}
