import assert from "node:assert/strict";
import { pageTest } from "./fixture.js";

const EVERYTHING = { run: "everything" };
const RING = { run: "ring" };
const MANY_RANKS = { run: "ring 4096 1" };
const WHOLE_RUN = ["0.00 s", "10.00 s"];

/** The five rows of `everything` are ranks 0, 1, 1's thread 1, 2 and 3. @param {number} row @param {number} from @param {number} to seconds */
const part = (row, from, to) => [from / 10, to / 10, row / 5, (row + 1) / 5];

/** @param {import("./fixture.js").Viewer} viewer @param {number} row @param {number} seconds */
async function clickCall(viewer, row, seconds) {
  await viewer.page.mouse.click(...(await viewer.point(seconds / 10, (row + 0.6) / 5)));
}

pageTest("a wait of a real run leads to the source of both ends", { run: "uneven" }, async (viewer) => {
  assert.match(await viewer.text("#facts"), /^4 ranks · .* · 80 calls · 24 messages$/);
  assert.match(await viewer.text("#holds"), /Holds source code from 1 file/);
  await viewer.click("#waits a:has-text('Late sender')");
  assert.match(await viewer.text("#here mark"), /MPI_Wait\(/);
  assert.match(await viewer.text("#there mark"), /MPI_Send\(/);
  assert.equal(await viewer.text(".problem"), "");
});

pageTest("a listener's time is set apart from the rest of MPI", { run: "listener" }, async (viewer) => {
  assert.match(await viewer.text("#findings .part"), /Rest of MPI8\.00 ms.*\nListening198 ms/);
  await viewer.click("#tab-ranks");
  assert.match(await viewer.text("#rank-table tbody tr"), /^rank 0200 ms.*4\.00 ms99\.0 ms/);
});

pageTest("the cause of death comes first, and leads to its line", { run: "truncated" }, async (viewer) => {
  assert.match(await viewer.text("#findings > :first-child"), /^How it endedRank 1 died in MPI_Recv at endings\.c:\d+: 800 bytes .* buffer of 80\.$/);
  assert.match(await viewer.text("#here mark"), /MPI_Recv\(/);
  await viewer.click("#unfinished a:has-text('MPI_Allreduce')");
  assert.match(await viewer.text("#here mark"), /MPI_Allreduce\(/);
  await viewer.click("#ending a");
  assert.match(await viewer.text("#here mark"), /MPI_Recv\(/);
});

pageTest("a call in a library is named by the user's line, and lists its own path", { run: "layers" }, async (viewer) => {
  assert.match(await viewer.text("#waits a"), /MPI_Allreduce at app\.c:9, in VecNorm/);
  await viewer.click("#waits a");
  assert.match(await viewer.text("#here h3"), /^MPI_Allreduce in VecNorm on rank 0app\.c:9 in chemistry$/);
  assert.deepEqual(await viewer.page.locator("#here .frames li").allTextContents(), ["reduce", "VecNorm", "chemistry (app.c:9)", "main (app.c:43)"]);
  assert.equal(await viewer.page.locator("#here .frames .own").count(), 2);
  await viewer.click("#waits a:has-text('at layer.c:17')");
  assert.match(await viewer.text("#there .frames"), /react \(app\.c:33\)/);
  await viewer.click("#waits a:has-text('Late sender')");
  assert.match(await viewer.text("#here .frames"), /\(path cut\)$/);
  await viewer.click("#tab-sites");
  assert.equal(await viewer.page.locator("#sites tbody tr").count(), 5);
});

pageTest("the findings give the planted times and lead to the wait", EVERYTHING, async (viewer) => {
  assert.deepEqual(await viewer.range(), WHOLE_RUN);
  assert.match(await viewer.text(".part"), /Waiting in MPI2\.00 s/);
  assert.match(await viewer.text("#unfinished"), /MPI_Recvapp\.c:140rank 1 since 9\.00 s, peer rank 2/);
  assert.match(await viewer.text("#notes"), /dropped.*1,234/);
  await viewer.click("#waits a");
  assert.deepEqual(await viewer.range(), ["0.250 s", "4.250 s"]);
  assert.match(await viewer.text("#here"), /Waited 2\.00 s for rank 0 \(late sender\), then took 500 ms/);
  assert.deepEqual([await viewer.text("#here mark"), await viewer.text("#there mark")], ["120line_120();", "20line_20();"]);
  await viewer.page.goBack();
  assert.deepEqual(await viewer.range(), WHOLE_RUN);
});

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  pageTest(`each thing is drawn in its place and nowhere else, in ${colorScheme}`, { ...EVERYTHING, browser: { colorScheme } }, async (viewer) => {
    const places = { waiting: part(1, 0.99, 3), file: part(3, 3.99, 4.9), "one-sided": part(3, 4.99, 5.9), collective: part(3, 5.99, 6.9), path: part(0, 0, 10) };
    for (const [colour, box] of Object.entries(places)) {
      assert.ok((await viewer.pixels(colour, box)) > 500, colour);
      assert.equal(await viewer.pixels(colour), await viewer.pixels(colour, box), colour);
    }
    assert.ok((await viewer.pixels("message", part(1, 3, 3.5))) > 500, "the transfer after the wait");
    assert.ok((await viewer.pixels("alarm", part(3, 0, 4))) > 500, "dropped calls");
    assert.ok((await viewer.pixels("alarm", part(1, 9.9, 10.2))) > 50, "the unfinished call");
    assert.ok((await viewer.pixels("rule", part(0, 5.1, 5.9))) > 100, "the gap");
    assert.equal(await viewer.pixels("rule", part(0, 7.1, 7.9)), 0);
    assert.match(await viewer.text("#kinds"), /^WaitingRegionMarker.*Not recordedDroppedUnfinished$/);
    await viewer.click("#path");
    assert.equal(await viewer.pixels("path"), 0);
  });

  pageTest(`colour-blind people can tell the kinds apart, in ${colorScheme}`, { ...EVERYTHING, browser: { colorScheme } }, async ({ page }) => {
    const names = ["waiting", "message", "completion", "collective", "one-sided", "file", "other", "ground"];
    await page.evaluate((colours) => colours.forEach((name, index) => {
      document.body.appendChild(document.createElement("div")).style.cssText = `position:fixed;top:0;left:${index}px;width:1px;height:1px;background:var(--${name})`;
    }), names);
    const devTools = await page.context().newCDPSession(page);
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

pageTest("a call of 40 ns in 10 s is visible, can be clicked and can be zoomed to", EVERYTHING, async (viewer) => {
  await viewer.click("#arrows");
  assert.ok((await viewer.pixels("message", part(0, 7.9, 8.1))) >= 40);
  await clickCall(viewer, 0, 8);
  assert.match(await viewer.text("#here"), /MPI_Send on rank 0app\.c:30 in solve40 ns from 8\.000000000 s · 8 B, peer rank 1, tag 7/);
  assert.equal(await viewer.text("#there mark"), "130line_130();");
  await viewer.press("f");
  assert.deepEqual(await viewer.range(), ["7.999999950 s", "8.000000090 s"]);
  assert.ok((await viewer.pixels("message", [50 / 140, 90 / 140, 0, 0.2])) > 5000);
});

pageTest("the wheel zooms about the pointer, down to nanoseconds and back", EVERYTHING, async (viewer) => {
  await viewer.page.mouse.move(...(await viewer.point(0.25, 0.3)));
  await viewer.page.mouse.wheel(0, -200);
  const [from, to] = (await viewer.range()).map(parseFloat);
  assert.ok(Math.abs(from - 1.25) < 0.02 && Math.abs(to - 6.25) < 0.02, `${from} to ${to}`);
  for (let turn = 0; turn < 22; turn++) await viewer.page.mouse.wheel(0, -300);
  assert.equal(await viewer.text("#width"), "10 ns");
  assert.ok((await viewer.pixels("waiting")) > 10_000);
  await viewer.click("#zoom-all");
  assert.deepEqual(await viewer.range(), WHOLE_RUN);
});

pageTest("a drag zooms to its range, and with Shift moves it", EVERYTHING, async (viewer) => {
  const near = async (/** @type {number[]} */ wanted) =>
    (await viewer.range()).forEach((text, end) => assert.ok(Math.abs(parseFloat(text) - wanted[end]) < 0.03, text));
  await viewer.drag([0.6, 0.5], [0.2, 0.5]);
  await near([2, 6]);
  await viewer.page.keyboard.down("Shift");
  await viewer.drag([0.75, 0.5], [0.25, 0.5]);
  await near([4, 8]);
});

pageTest("a typed range is taken in any unit, and a wrong one is explained", EVERYTHING, async (viewer) => {
  await viewer.type("#from", " 1500MS ");
  await viewer.type("#to", "2.5");
  assert.deepEqual(await viewer.range(), ["1.500 s", "2.500 s"]);
  for (const [field, text] of [["#from", "soon"], ["#from", "11 s"], ["#rank-list", "7"], ["#rank-list", "a-b"]]) {
    await viewer.type(field, text);
    assert.ok(await viewer.page.isVisible(`${field}:invalid`), text);
    assert.equal(await viewer.text("#width"), "1.00 s");
  }
});

pageTest("keys alone zoom, select, cross to the other end and filter", EVERYTHING, async (viewer) => {
  await viewer.press("p", "p");
  assert.equal(await viewer.text("#here mark"), "120line_120();");
  await viewer.press("o", "n");
  assert.equal(await viewer.text("#here mark"), "30line_30();");
  await viewer.press("ArrowDown");
  assert.equal(await viewer.text("#here mark"), "130line_130();");
  await viewer.press("+", "ArrowLeft");
  assert.deepEqual(await viewer.range(), ["3.000 s", "8.000 s"]);
  await viewer.press("0");
  await viewer.page.focus("#tab-source");
  await viewer.press("ArrowRight");
  await viewer.page.focus("#sites tbody button:has-text('MPI_Put')");
  await viewer.press("Enter");
  assert.equal(await viewer.pixels("collective"), 0);
  await viewer.press("Escape");
  assert.ok(await viewer.pixels("collective"));
});

pageTest("the address keeps the view", RING, async (viewer) => {
  await viewer.click("#waits a");
  await viewer.type("#rank-list", "0-2, 5");
  await viewer.click("#tab-ranks");
  await viewer.click("#arrows");
  const look = async () => [await viewer.range(), await viewer.page.inputValue("#rank-list"), await viewer.text("[aria-selected=true], #here h3, #arrow-status")];
  const before = await look();
  await viewer.page.reload();
  assert.deepEqual(await look(), before);
  assert.notEqual(before[0][0], "0.0 ms");
});

pageTest("nonsense in the address gives the whole run", { ...EVERYTHING, address: "#from=x&to=1e99&ranks=%3Cb%3E&top=-5&rows=1e9&site=1.5&call=99999&tab=constructor" }, async (viewer) => {
  assert.deepEqual(await viewer.range(), WHOLE_RUN);
  assert.match(await viewer.text("#here"), /Click a call/);
  assert.ok(await viewer.pixels("collective"));
});

pageTest("the call sites sort, and one filters the timeline", RING, async (viewer) => {
  await viewer.click("#tab-sites");
  const order = async () => (await viewer.text("#sites td:first-child")).split("\n");
  assert.deepEqual(await order(), ["step", "MPI_Allreduce", "MPI_Recv", "MPI_Send"]);
  await viewer.click("#sites th:has-text('Site')");
  assert.deepEqual(await order(), ["step", "MPI_Send", "MPI_Recv", "MPI_Allreduce"]);
  await viewer.click("#sites th:has-text('Site')");
  assert.equal((await order())[0], "MPI_Allreduce");
  assert.equal(await viewer.text("#arrow-status"), "80 messages in view");
  await viewer.click("#sites td:has-text('MPI_Allreduce')");
  assert.deepEqual([await viewer.pixels("message"), await viewer.text("#arrow-status")], [0, "0 messages in view"]);
  assert.ok(await viewer.pixels("collective"));
  await viewer.click("#unfilter");
  assert.ok(await viewer.pixels("message"));
});

pageTest("a cell of the matrix and a rank's bar filter the timeline", RING, async (viewer) => {
  await viewer.click("#tab-matrix");
  const box = await viewer.page.locator("#heat").boundingBox();
  assert.ok(box);
  const cell = (box.height - 34) / 8;
  await viewer.page.mouse.click(box.x + 46 + 3.5 * cell, box.y + 28 + 2.5 * cell);
  assert.equal(await viewer.text("#tip div"), "rank 2 to rank 3\n10 messages, 30.0 KiB");
  assert.equal(await viewer.text("#arrow-status"), "10 messages in view");
  assert.equal(await viewer.page.inputValue("#rank-list"), "2,3");
  await viewer.click("#tab-ranks");
  assert.ok(await viewer.pixels("waiting"));
  await viewer.click("#rank-table tr:has-text('rank 5') .bar");
  assert.deepEqual([await viewer.page.inputValue("#rank-list"), await viewer.pixels("waiting")], ["5", 0]);
});

pageTest("4,096 ranks fit the screen, the slow ones show, and a finding brings both ends close", MANY_RANKS, async (viewer) => {
  const waitingAt = (/** @type {number} */ rank) => viewer.pixels("waiting", [0.6, 0.68, rank / 4096, (rank + 24) / 4096]);
  assert.ok((await waitingAt(100)) > 50 && (await waitingAt(4000)) > 50);
  assert.equal(await waitingAt(2580), 0);
  await viewer.drag([0.1, 0.6], [0.9, 0.65]);
  assert.match(viewer.page.url(), /top=24\d\d&rows=[12]\d\d/);
  await viewer.click("#waits a");
  assert.match(await viewer.text("#there h3"), /MPI_Allreduce on rank 2[56]\d\d/);
  assert.match(await viewer.text("#unfilter"), /Only (8|9|10) rows/);
  for (const tab of ["matrix", "ranks"]) await viewer.click(`#tab-${tab}`);
  await viewer.click("#rank-chart");
  assert.match(await viewer.page.inputValue("#rank-list"), /^20\d\d-20\d\d$/);
});

pageTest("an aggregate says so, and names the command for a part's detail", { run: "ring 8 100", options: ["--max-calls", "500"] }, async (viewer) => {
  assert.match(await viewer.text("#notes"), /aggregate: 3,200 calls/);
  assert.match(await viewer.text("#facts"), /2,400 calls · 800 messages/);
  assert.ok((await viewer.pixels("waiting")) > 10_000);
  await viewer.page.mouse.click(...(await viewer.point(0.5, 0.1)));
  assert.match(await viewer.text("#here"), /\d+ calls merged.*mpitrace view --ranks 0 --from \d+ns --to \d+ns/);
});

pageTest("the other end is shown even if its rank was left out", { ...EVERYTHING, options: ["--ranks", "1", "--to", "5"] }, async (viewer) => {
  assert.match(await viewer.text("#facts"), /only ranks 1 until 5\.00 s/);
  assert.match(await viewer.text("#there"), /MPI_Send on rank 0.*outside the part/);
  assert.equal(await viewer.text("#there mark"), "20line_20();");
});

pageTest("rows without calls make way, and can be brought back", { run: "two_of_many" }, async (viewer) => {
  assert.equal(await viewer.text("#empty-rows"), "14 rows without calls");
  assert.ok((await viewer.pixels("waiting", [0, 1, 0.9, 1])) > 100);
  await viewer.click("#empty");
  assert.equal(await viewer.pixels("waiting"), await viewer.pixels("waiting", [0, 1, 8 / 16, 9 / 16]));
});

pageTest("without lines the page opens on the call sites, and names their functions", { run: "two_of_many" }, async (viewer) => {
  assert.equal(await viewer.text("[aria-selected=true]"), "Call sites");
  assert.match(await viewer.text("#waits"), /rank 8: MPI_Recv in Grid::exchange/);
  await viewer.click("#waits a");
  assert.match(await viewer.text("#here"), /built without -g\.app::Grid::exchange\(std::vector<int>&\)/);
});

pageTest("a part without calls or source says so", { ...EVERYTHING, options: ["--ranks", "3", "--no-source"] }, async (viewer) => {
  await viewer.press("n", "o", "f", "+", "]");
  assert.equal(await viewer.text("#holds, #here"), "Holds no source code\nNo calls were recorded here.");
  for (const tab of ["sites", "matrix", "ranks"]) await viewer.click(`#tab-${tab}`);
});

pageTest("names and source stay text", { run: "hostile" }, async (viewer) => {
  const attack = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>";
  await viewer.page.mouse.move(...(await viewer.point(0.3, 0.8)));
  for (const place of ["#here mark", "#here h3", "#sites", "#tip", "#ending"]) assert.ok((await viewer.text(place)).includes(attack), place);
  assert.ok((await viewer.text("#waits")).includes('<b onclick="x">'));
  assert.equal(await viewer.page.locator("img, [onclick], [onerror]").count(), 0);
});

pageTest("a small laptop shows the timeline and the marked line without scrolling", { ...EVERYTHING, browser: { viewport: { width: 1100, height: 600 }, deviceScaleFactor: 2 } }, async (viewer) => {
  await viewer.click("#waits a");
  await viewer.click("#theme");
  assert.deepEqual(await viewer.page.evaluate(() => [document.body.scrollWidth, document.body.scrollHeight, getComputedStyle(document.body).colorScheme]), [1100, 600, "dark"]);
  const [code, line] = await Promise.all(["#here pre", "#here mark"].map((selector) => viewer.page.locator(selector).boundingBox()));
  assert.ok(code && line && line.y > code.y && line.y + line.height < 600);
});
