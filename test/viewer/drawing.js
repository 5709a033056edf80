// What the timeline draws, and where.
import assert from "node:assert/strict";
import { EVERYTHING, pageTest } from "./fixture.js";

/** The five rows of `everything` are ranks 0, 1, 1's thread 1, 2 and 3. @param {number} row @param {number} from @param {number} to seconds */
const part = (row, from, to) => [from / 10, to / 10, row / 5, (row + 1) / 5];

for (const theme of ["light", "dark"]) {
  const given = { ...EVERYTHING, address: `#theme=${theme}` };
  pageTest(`each thing is drawn in its place and nowhere else, in ${theme}`, given, async (viewer) => {
    const places = { waiting: part(1, 0.99, 3), file: part(3, 3.99, 4.9), "one-sided": part(3, 4.99, 5.9), collective: part(3, 5.99, 6.9), path: part(0, 0, 10) };
    for (const [colour, box] of Object.entries(places)) {
      assert.ok((await viewer.pixels(colour, box)) > 500, colour);
      assert.equal(await viewer.pixels(colour), await viewer.pixels(colour, box), colour);
    }
    assert.ok((await viewer.pixels("message", part(1, 3, 3.5))) > 500, "the transfer after the wait");
    assert.ok((await viewer.pixels("alarm", part(3, 0, 4))) > 500, "dropped calls");
    assert.ok((await viewer.pixels("alarm", part(1, 9.9, 10.2))) > 50, "the unfinished call");
    assert.ok((await viewer.pixels("rule", part(0, 5.1, 5.9))) > 50, "the gap");
    assert.equal(await viewer.pixels("rule", part(0, 7.1, 7.9)), 0);
    assert.match(await viewer.text("#kinds"), /^WaitingRegionMarker.*Not recordedDroppedUnfinished$/);
    await viewer.click("#path");
    assert.equal(await viewer.pixels("path"), 0);
  });

  // Only Chromium emulates it.
  pageTest(`colour-blind people can tell the kinds apart, in ${theme}`, { ...given, browsers: ["chromium"] }, async ({ page }) => {
    const names = ["waiting", "message", "completion", "collective", "one-sided", "file", "other", "ground"];
    await page.evaluate((colours) => colours.forEach((name, index) => {
      document.body.appendChild(document.createElement("div")).style.cssText = `position:fixed;top:0;left:${index}px;width:1px;height:1px;background:var(--${name})`;
    }), names);
    const devTools = await page.createCDPSession();
    const seen = new Set();
    for (const type of /** @type {const} */ (["none", "protanopia", "deuteranopia", "tritanopia"])) {
      await devTools.send("Emulation.setEmulatedVisionDeficiency", { type });
      const picture = [...(await page.screenshot({ clip: { x: 0, y: 0, width: names.length, height: 1 } }))];
      const labs = await page.evaluate(async (bytes) => {
        const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
        const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(image.width, 1).getContext("2d"));
        pen.drawImage(image, 0, 0);
        const { data } = pen.getImageData(0, 0, image.width, 1);
        return Array.from({ length: image.width }, (_, x) => {
          document.body.style.color = `lab(from rgb(${data.slice(4 * x, 4 * x + 3)}) l a b)`;
          return getComputedStyle(document.body).color.slice(4, -1).split(" ").map(Number);
        });
      }, picture);
      seen.add(`${labs}`);
      labs.forEach((one, index) => labs.slice(0, index).forEach((other, earlier) => {
        const distance = Math.hypot(...one.map((value, axis) => value - other[axis]));
        assert.ok(distance > 15, `${names[index]} and ${names[earlier]} are ${distance} apart in CIELAB under ${type}`);
      }));
    }
    assert.equal(seen.size, 4);
  });
}

pageTest("a call of 40 ns in 10 s is visible, can be clicked and can be zoomed to", { ...EVERYTHING, address: "#arrows=0" }, async (viewer) => {
  assert.ok((await viewer.pixels("message", part(0, 7.9, 8.1))) >= 30);
  await viewer.clickPlot(0.8, 0.6 / 5);
  assert.match(await viewer.text("#here"), /MPI_Send on rank 0app\.c:30 in solve40 ns from 8\.000000000 s · sent 8 B to rank 1, tag 7/);
  assert.equal(await viewer.text("#there mark"), "130line_130();");
  await viewer.press("f");
  assert.deepEqual(await viewer.range(), ["7.999999950 s", "8.000000090 s"]);
  assert.ok((await viewer.pixels("message", [50 / 140, 90 / 140, 0, 0.2])) > 5000);
});

pageTest("a thread's row names its thread, also at the top", { run: "exchanges" }, async (viewer) => {
  const names = await viewer.textsDrawn(() => viewer.drag([-0.03, 3.5 / 6], [-0.03, 5.5 / 6]));
  assert.deepEqual(names.filter((text) => /^(rank|thread)/.test(text)), ["rank 0", "thread 3", "rank 1", "rank 2"]);
});

pageTest("a filter by region keeps the calls inside it in colour, also in thin rows", { run: "ring 64 3", address: "#tab=sites" }, async (viewer) => {
  const before = [await viewer.pixels("waiting"), await viewer.pixels("ground"), await viewer.text("#waits")];
  await viewer.click("#site-table td", "step");
  assert.ok((await viewer.pixels("waiting")) > 0.9 * Number(before[0]));
  assert.ok((await viewer.pixels("ground")) < 0.1 * Number(before[1]), "the region tints its rows");
  assert.equal(await viewer.text("#waits"), before[2]);
});

pageTest("a filter by region dims the calls outside it", { ...EVERYTHING, address: "#tab=sites" }, async (viewer) => {
  await viewer.click("#site-table td", "time step");
  assert.deepEqual([await viewer.pixels("message", part(0, 2.9, 3.1)) > 0, await viewer.pixels("message", part(0, 7.9, 8.1))], [true, 0]);
});

pageTest("4,096 ranks fit the screen, the slow ones show, and a finding brings both ends close", { run: "ring 4096 1" }, async (viewer) => {
  const waitingAt = (/** @type {number} */ rank) => viewer.pixels("waiting", [0.6, 0.68, rank / 4096, (rank + 40) / 4096]);
  assert.ok((await waitingAt(100)) > 50 && (await waitingAt(4000)) > 50);
  assert.equal(await waitingAt(2575), 0);
  await viewer.drag([0.1, 0.6], [0.9, 0.7]);
  assert.match(await viewer.address(), /top=24\d\d&rows=[34]\d\d/);
  await viewer.click("#waits a");
  assert.match(await viewer.text("#there h3"), /MPI_Allreduce on rank 2[56]\d\d/);
  assert.match(await viewer.text("#unfilter"), /Only ranks \d+-\d+,\d+-\d+$/);
  for (const tab of ["matrix", "ranks"]) await viewer.click(`#tab-${tab}`);
  await viewer.click("#rank-chart");
  assert.match(await viewer.value("#rank-list"), /^20\d\d-20\d\d$/);
});

pageTest("rows without calls make way, and can be brought back", { run: "two_of_many" }, async (viewer) => {
  assert.equal(await viewer.text("#empty-rows"), "14 rows without calls");
  assert.ok((await viewer.pixels("waiting", [0, 1, 0.8, 1])) > 100);
  await viewer.click("#empty");
  assert.equal(await viewer.pixels("waiting"), await viewer.pixels("waiting", [0, 1, 8 / 16, 9 / 16]));
  assert.equal(await viewer.focused(), "empty");
});
