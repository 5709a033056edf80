// Nothing moves under the pointer, and all fits small windows.
import assert from "node:assert/strict";
import { settled } from "./browser.js";
import { LAYERS, RING, pageTest } from "./fixture.js";

/** @param {import("./viewer.js").Viewer} viewer @param {number} from @param {number} to @returns {Promise<[number, number]>} */
async function heatCell(viewer, from, to) {
  const box = await viewer.box("#heat");
  const side = Math.min(box.height - 34, box.width - 60) / 8;
  return [Math.round(box.x + 46 + (to + 0.5) * side), Math.round(box.y + 28 + (from + 0.5) * side)];
}

/** @param {import("./viewer.js").Viewer} viewer @param {string} selector */
const isStretched = (viewer, selector) => viewer.page.$eval(selector, (element) => {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  return canvas.width !== canvas.clientWidth || canvas.height !== canvas.clientHeight;
});

pageTest("a cell of the matrix filters, and stays the same cell under a filter and in another window", { ...RING, address: "#tab=matrix" }, async (viewer) => {
  const cell = await heatCell(viewer, 2, 3);
  await viewer.clickAt(...cell);
  assert.deepEqual([await viewer.value("#rank-list"), await viewer.text("#arrow-status")], ["2-3", "10 messages in view"]);
  assert.deepEqual(await heatCell(viewer, 2, 3), cell);
  assert.equal(await viewer.tipAt(cell[0] + 1, cell[1]), "rank 2 to rank 3\n10 messages, 30,720 B");
  await viewer.page.setViewport({ width: 1000, height: 900 });
  await settled(viewer.page);
  assert.equal(await isStretched(viewer, "#heat"), false);
  assert.match(await viewer.tipAt(...(await heatCell(viewer, 7, 0))), /^rank 7 to rank 0/);
});

pageTest("rows stay under the pointer, and Shift adds or takes away a rank without selecting text", { run: "ring 64 3", address: "#tab=ranks" }, async (viewer) => {
  const boxes = async () => [await viewer.box("#rank-table td", "rank 3"), await viewer.box("#rank-chart"), await viewer.box("#timeline")];
  const before = await boxes();
  await viewer.click("#rank-table td", "rank 3");
  assert.deepEqual([await boxes(), await isStretched(viewer, "#rank-chart")], [before, false]);
  for (const [rank, list] of [[1, "1,3"], [2, "1-3"], [3, "1-2"]]) {
    await viewer.withShift(() => viewer.click("#rank-table td", `rank ${rank}`));
    assert.deepEqual([await viewer.value("#rank-list"), await viewer.page.evaluate(() => `${getSelection()}`)], [list, ""]);
  }
});

/** Runs in the page: what lies outside the window, is cut short, or is scrolled out of its box. */
function layoutFaults() {
  const faults = document.documentElement.scrollWidth > innerWidth || document.documentElement.scrollHeight > innerHeight ? ["the page scrolls"] : [];
  const whole = "#findings a, #findings a *, #findings .part *, #from, #to, header button, [role=tab], th, td:not(.text)";
  for (const element of document.querySelectorAll(`${whole}, #unfilter, #source mark`)) {
    if (!element.checkVisibility()) continue;
    const box = element.getBoundingClientRect();
    const holder = element.closest("pre, div.scrolls")?.getBoundingClientRect();
    if (box.right > Math.min(innerWidth, holder?.right ?? Infinity) + 1) faults.push(`outside: ${element.textContent}`);
    if (element.matches(whole) && element.clientWidth && element.scrollWidth > element.clientWidth + 1) faults.push(`cut: ${element.id} ${element.textContent}`);
    if (element.matches("mark") && holder && (box.top < holder.top || box.bottom > Math.min(holder.bottom, innerHeight))) faults.push(`scrolled away: ${element.textContent}`);
  }
  for (const sorted of document.querySelectorAll("[role=tabpanel]:not([hidden]) .sorted")) if (!sorted.checkVisibility()) faults.push(`hidden: ${sorted.textContent}`);
  return faults;
}

for (const viewport of [{ width: 900, height: 600 }, { width: 1280, height: 720 }]) {
  const given = { ...LAYERS, viewport, address: "#from=300000001&to=300000901&ranks=0&site=2&sortSites=Mean&sortPairs=Mean size&sortRanks=Recorded" };
  pageTest(`all fits ${viewport.width}x${viewport.height} in DejaVu Sans`, given, async (viewer) => {
    await viewer.page.evaluate(() => (document.body.style.fontFamily = "DejaVu Sans"));
    await settled(viewer.page);
    assert.deepEqual([await viewer.value("#to"), await viewer.page.evaluate(layoutFaults)], ["300.000901 ms", []]);
    for (const selector of ["#unfilter", "#zoom-all", "#tab-sites", "#tab-tree", "#tab-matrix", "#tab-ranks", "#waits a"]) {
      await viewer.click(selector);
      assert.deepEqual(await viewer.page.evaluate(layoutFaults), [], selector);
    }
  });
}
