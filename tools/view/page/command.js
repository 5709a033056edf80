// The command that makes a page with the single calls of a merged piece.
import { endOf, heldThreads, run, spans, threads, touching } from "./data.js";
import { make } from "./dom.js";
import { formatList } from "./format.js";
import { EVERYTHING } from "./scope.js";
import { PAIR_BLOCK, pairsOf, ranksOfBlocks } from "./traffic.js";

/** @param {string} word */
const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The ranks that one exchanges messages with, and itself. @param {number} rank */
function partnerRanks(rank) {
  const block = rank - (rank % PAIR_BLOCK);
  return [rank, ...pairsOf(EVERYTHING).flatMap(({ from, to }) => (from === block || to === block ? ranksOfBlocks(PAIR_BLOCK, from, to) : []))];
}

/** It takes all ranks if their calls fit, so that no partner is left out. @param {number} span */
function commandFor(span) {
  const [from, to] = [spans.begin[span], endOf(spans, span)];
  let calls = 0;
  for (const thread of heldThreads)
    for (let [other, high] = touching(spans, thread, from, to); other < high; other++) if (endOf(spans, other) >= from) calls += spans.count[other];
  const fits = (calls * threads.rows) / heldThreads.length <= run.maxCalls;
  const ranks = fits ? [] : ["--ranks", formatList(partnerRanks(threads.rank[spans.thread[span]]))];
  return [...run.command, ...ranks, "--from", `${from}ns`, "--to", `${to}ns`, "-o", `${run.title}-part.html`].map(shellWord).join(" ");
}

/** @param {number} span */
export function detailCommand(span) {
  const text = commandFor(span);
  const code = make("code", { title: text }, text);
  const button = make("button", { "data-key": "copy" }, "Copy");
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C";
    }
  });
  return make("p", { class: "command" }, "For single calls:", code, button);
}
