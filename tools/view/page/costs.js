// Adds up what each cause cost in the waits of a scope.
import { costs, paths, run, touching } from "./data.js";
import { focusOf } from "./focus.js";
import { addTo, remembered } from "./maps.js";
import { scopeKey, shareWithin, threadsOf } from "./scope.js";
import { meritOf } from "./sums.js";

/**
 * @typedef {object} CauseSum
 * @property {import("./data.js").Cause} cause
 * @property {number} ns
 * @property {Map<number, number>} byRank on which it was; -1 where merging lost that
 * @property {Map<number, number>} bySite that waited
 * @property {number} longest a row of the costs
 * @property {number} longestNs
 */

/** The causes, costliest first, and the waiting that none explains. */
export const causesIn = remembered(scopeKey, (scope) => {
  const { from, to } = scope;
  const inFocus = focusOf(scope).maskOf(costs);
  /** @type {CauseSum[]} */
  const sums = run.causes.map((cause) => ({ cause, ns: 0, byRank: new Map(), bySite: new Map(), longest: -1, longestNs: -Infinity }));
  let unexplained = 0;
  for (const thread of threadsOf(scope.ranks)) {
    for (let [cost, high] = touching(costs, thread, from, to); cost < high; cost++) {
      const ns = inFocus[cost] * costs.ns[cost] * shareWithin(costs, cost, from, to);
      if (costs.cause[cost] < 0) unexplained += ns;
      if (costs.cause[cost] < 0 || !ns) continue;
      const sum = sums[costs.cause[cost] | 0];
      sum.ns += ns;
      addTo(sum.byRank, costs.rank[cost] | 0, ns);
      addTo(sum.bySite, paths.site[costs.path[cost] | 0] | 0, ns);
      const merit = meritOf(costs, cost, ns);
      if (merit > sum.longestNs) [sum.longest, sum.longestNs] = [cost, merit];
    }
  }
  return { list: sums.filter(({ ns }) => ns > 0).sort((a, b) => b.ns - a.ns), unexplained };
});
