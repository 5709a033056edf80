// The header, the theme, the legend and the tabs.
import { ASLEEP, FIRST_MPI_KIND, KINDS, PREEMPTED, RUNNING, gaps, heldRanks, heldThreads, run, samples, threads } from "./data.js";
import { byId, fill, inputById, make, onClick, swatch } from "./dom.js";
import { unfinishedSpans } from "./ending.js";
import { counted, formatTime } from "./format.js";
import { KEY_BINDINGS } from "./keys.js";
import { forgetColours } from "./palette.js";
import { EVERYTHING } from "./scope.js";
import { TABS, emptyRowCount, go, redrawEverything, view, watch } from "./state.js";
import { sumsOf } from "./sums.js";

const WHOLE_SITES = sumsOf(EVERYTHING).bySite;

export function startHeader() {
  document.title = `${run.title} – mpitrace`;
  byId("title").textContent = run.title;
  const calls = WHOLE_SITES.reduce((sum, total, site) => sum + (run.sites[site].kind >= FIRST_MPI_KIND ? total.calls : 0), 0);
  byId("facts").textContent = [counted(heldRanks.length, "rank"), formatTime(run.end - run.begin), counted(calls, "call"),
    counted(run.messageCount, "message"), run.part && `only${run.part}`].filter(Boolean).join(" · ");
  byId("facts").title = byId("facts").textContent ?? "";
  const embedded = run.sources.filter((source) => Object.keys(source.lines).length);
  byId("holds").textContent = embedded.length ? `Holds source code from ${counted(embedded.length, "file")}` : "Holds no source code";
  byId("holds").title = embedded.map((source) => source.path).join("\n");
  byId("keys").append(...KEY_BINDINGS.flatMap(({ label, help }) => [make("dt", {}, label), make("dd", {}, help)]));
  onClick("show-help", () => /** @type {HTMLDialogElement} */ (byId("help")).showModal());
}

export function startTheme() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (view.theme ? view.theme === "dark" : preference.matches);
  watch([], () => {
    document.documentElement.classList.toggle("dark", isDark());
    byId("theme").textContent = isDark() ? "Light" : "Dark";
    forgetColours();
  });
  preference.addEventListener("change", redrawEverything);
  onClick("theme", () => go({ theme: isDark() ? "light" : "dark" }));
}

export function startSwitches() {
  for (const key of /** @type {const} */ (["arrows", "path", "empty", "small"])) {
    inputById(key).addEventListener("change", () => go({ [key]: Number(inputById(key).checked) }));
    watch([key], () => (inputById(key).checked = Boolean(view[key])));
  }
  byId("empty-rows").append(`${counted(emptyRowCount, "row")} without calls`);
  byId("empty-rows").hidden = !emptyRowCount;
  watch(["ranks"], () => (inputById("empty").disabled = Boolean(view.ranks)));
}

/** Lists only what this run has. */
export function showLegend() {
  const present = new Set(run.sites.filter((_, site) => WHOLE_SITES[site].calls).map((site) => site.kind));
  /** @param {string} name @param {string} label */
  const mark = (name, label) => make("span", {}, make("i", { class: `swatch ${name}` }), label);
  const partly = gaps.rows > 0 || heldThreads.some((thread) => threads.begin[thread] > run.begin || threads.end[thread] < run.end);
  fill(byId("kinds"), mark("waiting", "Waiting"),
    ...KINDS.map((kind, index) => present.has(index) && (kind.colour === "ink" ? mark("marker", kind.label) : make("span", {}, swatch(kind.colour), kind.label))),
    samples.kind.includes(RUNNING) && mark("sampled", "Sampled"),
    samples.kind.includes(ASLEEP) && make("span", {}, swatch("asleep"), "Asleep"),
    samples.kind.includes(PREEMPTED) && make("span", {}, swatch("descheduled"), "Descheduled"),
    partly && mark("unrecorded", "Not recorded"),
    threads.dropped.some(Boolean) && mark("dropped", "Dropped"),
    unfinishedSpans.length > 0 && mark("unfinished", "Unfinished"));
}

export function startTabs() {
  TABS.forEach((tab, index) => {
    onClick(`tab-${tab}`, () => go({ tab }));
    byId(`tab-${tab}`).addEventListener("keydown", (event) => {
      const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
      if (!step || event.altKey) return;
      event.preventDefault();
      const next = TABS[(index + step + TABS.length) % TABS.length];
      byId(`tab-${next}`).focus();
      go({ tab: next });
    });
    watch(["tab"], () => {
      byId(`tab-${tab}`).setAttribute("aria-selected", `${view.tab === tab}`);
      byId(tab).hidden = view.tab !== tab;
    });
  });
}
