// The findings and the tables, and that they follow the range and the filters.
import assert from "node:assert/strict";
import { AGGREGATE, EVERYTHING, LAYERS, RING, WHOLE_RUN, pageTest, shownTime, tool } from "./fixture.js";

pageTest("a wait of a real run leads to the source of both ends", { run: "uneven" }, async (viewer) => {
  assert.match(await viewer.text("#facts"), /^4 ranks · .* · 80 calls · 24 messages$/);
  assert.match(await viewer.text("#holds"), /Holds source code from 1 file/);
  await viewer.click("#waits a", "Late sender");
  assert.match(await viewer.text("#here mark"), /MPI_Wait\(/);
  assert.match(await viewer.text("#there mark"), /MPI_Send\(/);
  assert.equal(await viewer.text("#source .problem"), "");
});

pageTest("the findings give the planted times and lead to the wait", EVERYTHING, async (viewer) => {
  assert.deepEqual(await viewer.range(), WHOLE_RUN);
  assert.match(await viewer.text(".part"), /Waiting in MPI2\.00 s/);
  assert.match(await viewer.text("#unfinished"), /MPI_Recv at app\.c:140rank 1 since 9\.00 s, peer rank 2/);
  assert.match(await viewer.text("#notes"), /dropped.*1,234/);
  await viewer.click("#waits a");
  assert.deepEqual(await viewer.range(), ["0.250 s", "4.250 s"]);
  assert.match(await viewer.text("#here"), /Waited 2\.00 s for rank 0 \(late sender\), then took 500 ms/);
  assert.deepEqual(await viewer.texts("#source mark"), ["120line_120();", "20line_20();"]);
  assert.equal(await viewer.text("#unfinished"), "");
});

for (const [run, from, to, ranks] of [["ring", "13.5ms", "57ms", "2-6"], ["edges", "5ms", "50ms", "0-2"], ["edges", "45ms", "95ms", "0,2"],
  ["everything", "2.5s", "9.5s", "0-2"], ["listener", "2ms", "60ms", "1"]]) {
  pageTest(`the figures of ${run} from ${from} to ${to} on ranks ${ranks} are those of mpitrace waits`, { run }, async (viewer) => {
    const report = JSON.parse(tool("waits", run, "--json", "--from", from, "--to", to, "--ranks", ranks));
    await viewer.type("#from", `${from}-${to}`);
    await viewer.type("#rank-list", ranks);
    const parts = Object.fromEntries((await viewer.texts(".part")).map((text) => /^(\D+)([\d.]+ \S?s)/.exec(text)?.slice(1) ?? []));
    const keys = { "Waiting in MPI": "wait_s", "Rest of MPI": "rest_s", Listening: "listening_s", Unclassified: "unclassified_s", "Outside MPI": "outside_s" };
    for (const [label, key] of Object.entries(keys))
      assert.equal(parts[label] ?? "0 ns", shownTime(report.ranks.reduce((/** @type {number} */ sum, /** @type {any} */ rank) => sum + rank[key], 0)), label);
    assert.deepEqual((await viewer.texts("#waits b")).map((text) => text.split(" · ")[0]), report.waits.map((/** @type {any} */ wait) => shownTime(wait.seconds)));
    await viewer.click("#tab-ranks");
    assert.deepEqual(await viewer.texts("#rank-table td:nth-child(2)"), report.ranks.map((/** @type {any} */ rank) => shownTime(rank.elapsed_s)));
  });
}

pageTest("a range without MPI_Init does not list it, and every box says what it covers", { run: "edges", address: "#tab=sites" }, async (viewer) => {
  assert.match(await viewer.text("#site-table tbody tr"), /^MPI_Init/);
  assert.equal(await viewer.text("#findings .covers"), "Whole run · 3 ranks · all calls");
  await viewer.type("#from", "40-75 ms");
  await viewer.type("#rank-list", "0-1");
  assert.deepEqual(await viewer.texts("#site-table td:first-child"), ["MPI_Test", "MPI_Send"]);
  assert.doesNotMatch(await viewer.text("#time, #waits"), /MPI_Init|MPI_Barrier|start-up/);
  for (const tab of ["tree", "matrix", "ranks"]) await viewer.click(`#tab-${tab}`);
  assert.deepEqual(await viewer.texts(".covers"), Array(5).fill("40.0 ms to 75.0 ms · ranks 0-1 · all calls"));
});

pageTest("the matrix follows the range and the filters, as mpitrace messages does", { ...RING, address: "#tab=matrix&from=14000000&to=44000000" }, async (viewer) => {
  const { matrix } = JSON.parse(tool("messages", "ring", "--json", "--from", "14ms", "--to", "44ms"));
  await viewer.click("#pairs th", "From");
  assert.deepEqual(await viewer.texts("#pairs td:nth-child(3)"), matrix.map((/** @type {any} */ pair) => `${pair.messages}`));
  await viewer.type("#rank-list", "5");
  assert.deepEqual(await viewer.texts("#pairs td:first-child"), ["rank 4", "rank 5"]);
  await viewer.click("#time a", "MPI_Allreduce");
  assert.match(await viewer.text("#matrix"), /only MPI_Allreduce at app\.c:60.*Nothing in this range/s);
  assert.doesNotMatch(await viewer.text("#waits"), /Late sender/);
});

pageTest("the call sites sort, and one filters the timeline", { ...RING, address: "#tab=sites" }, async (viewer) => {
  const order = () => viewer.texts("#site-table td:first-child");
  assert.deepEqual(await order(), ["step", "MPI_Allreduce", "MPI_Recv", "MPI_Send"]);
  await viewer.click("#sites th", "Site");
  assert.deepEqual(await order(), ["step", "MPI_Send", "MPI_Recv", "MPI_Allreduce"]);
  await viewer.click("#sites th", "Site");
  assert.equal((await order())[0], "MPI_Allreduce");
  assert.equal(await viewer.text("#arrow-status"), "80 messages in view");
  await viewer.click("#sites td", "MPI_Allreduce");
  assert.deepEqual([await viewer.pixels("message"), await viewer.text("#arrow-status")], [0, "0 messages in view"]);
  assert.ok(await viewer.pixels("collective"));
  await viewer.click("#unfilter");
  assert.ok(await viewer.pixels("message"));
});

pageTest("a frame of the call tree shows its source, and filters by the calls below it", { ...LAYERS, address: "#tab=tree" }, async (viewer) => {
  assert.match(await viewer.text("#tree-table tbody tr"), /^main \(app\.c:43\)2200 ms202 ms\n↳ chemistry \(app\.c:9\).*\n↳ VecNorm.*\n↳ reduce MPI_Allreduce2/);
  const all = await viewer.pixels("waiting");
  await viewer.click("#tree-table td", "react (app.c:33)");
  assert.equal(await viewer.text("#frame-source mark"), "33app_33();");
  assert.match(await viewer.text("#findings .covers"), /only calls from react \(app\.c:33\)/);
  assert.match(await viewer.text("#waits b"), /^90\.0 ms · [\d.]+%$/);
  const left = await viewer.pixels("waiting");
  assert.ok(left > all / 6 && left === (await viewer.pixels("waiting", [10 / 400, 102 / 400, 0, 0.5])));
});

pageTest("the critical path follows the range, and leads to the code of a stretch", { run: "exchanges" }, async (viewer) => {
  await viewer.type("#from", "52-80 ms");
  assert.match(await viewer.text("#critical"), /28\.0 ms of it82\.1%On rank 1between app\.c:30 and app\.c:41/);
  await viewer.click("#critical a");
  assert.deepEqual(await viewer.texts("#source mark"), ["41line_41();", "30line_30();"]);
});

pageTest("an aggregate is exact for the whole run, and marks each figure that is not", { ...AGGREGATE, address: "#tab=matrix" }, async (viewer) => {
  const { waits } = JSON.parse(tool("waits", AGGREGATE.run, "--json"));
  const marks = () => viewer.page.evaluate(() => [...document.querySelectorAll("#waits b, #time b")].map((figure) => getComputedStyle(figure, "::before").content));
  assert.match(await viewer.text("#notes"), /aggregate: 3,200 calls/);
  assert.match(await viewer.text("#facts"), /2,400 calls · 800 messages/);
  assert.ok((await viewer.text("#waits b")).startsWith(shownTime(waits[0].seconds)));
  assert.deepEqual(new Set(await marks()), new Set(["none"]));
  await viewer.type("#from", "300 ms");
  assert.deepEqual(new Set(await marks()), new Set(['"≈"']));
  assert.match(await viewer.text("#findings .covers"), /≈ is estimated from merged calls/);
  assert.match(await viewer.text("#matrix .covers"), /^Whole run.*too many messages to follow the range/);
});

pageTest("the cause of death comes first, and leads to its line", { run: "truncated" }, async (viewer) => {
  assert.match(await viewer.text("#findings"), /^\s*How it endedRank 1 died in MPI_Recv at endings\.c:\d+: 800 bytes .* buffer of 80\./);
  assert.match(await viewer.text("#here mark"), /MPI_Recv\(/);
  assert.match(await viewer.text("#there mark"), /MPI_Send\(/);
  await viewer.click("#unfinished a", "MPI_Allreduce");
  assert.match(await viewer.text("#here"), /Not in this call: rank 1\..*MPI_Allreduce\(/);
  await viewer.click("#ending a");
  assert.match(await viewer.text("#here mark"), /MPI_Recv\(/);
});

pageTest("a deadlock opens on its cycle, and a stuck barrier says who is missing", { run: "deadlock" }, async (viewer) => {
  assert.deepEqual(await viewer.texts("#ending li span"), ["Rank 2 waits for rank 0", "Rank 0 waits for rank 1", "Rank 1 waits for rank 2"]);
  assert.deepEqual(await viewer.texts("#source h3 a"), ["MPI_Recv on rank 2", "MPI_Barrier on rank 0"]);
  assert.match(await viewer.text("#unfinished"), /MPI_Barrier at app\.c:20ranks 0,3 since 20\.0 msNot in this call: ranks 1-2\./);
  await viewer.press("o");
  assert.match(await viewer.text("#here"), /Began at 20\.000000 ms and never returned.*Not in this call: ranks 1-2\./);
  assert.equal(await viewer.text("#there h3 a"), "MPI_Recv on rank 1");
  await viewer.click("#tab-sites");
  assert.deepEqual(await viewer.texts("#site-table td:last-child"), ["2 never returned", "1 never returned", "1 never returned", "34.0 ms"]);
});

pageTest("without lines the page opens on the call sites, and names their functions", { run: "two_of_many" }, async (viewer) => {
  assert.equal(await viewer.text("[aria-selected=true]"), "Call sites");
  assert.match(await viewer.text("#waits"), /rank 8: MPI_Recv in Grid::exchange/);
  await viewer.click("#waits a");
  assert.match(await viewer.text("#here"), /built without -g\.app::Grid::exchange\(std::vector<int>&\)/);
});

pageTest("a part without calls or source says so", { ...EVERYTHING, options: ["--ranks", "3", "--no-source"] }, async (viewer) => {
  for (const tab of ["tree", "matrix", "ranks", "source"]) await viewer.click(`#tab-${tab}`);
  await viewer.press("n", "o", "f", "=", "]");
  assert.equal(await viewer.text("#holds, #here"), "Holds no source code\nNo calls were recorded here.");
});

pageTest("names and source stay text", { run: "hostile" }, async (viewer) => {
  const attack = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>";
  for (const tab of ["tree", "sites"]) await viewer.click(`#tab-${tab}`);
  await viewer.click("#site-table td", attack);
  await viewer.tipAt(...(await viewer.point(0.3, 0.8)));
  for (const place of ["#here mark", "#here h3", "#site-table", "#findings .covers", "#unfilter", "#tip", "#ending"])
    assert.ok((await viewer.text(place)).includes(attack), place);
  for (const place of ["#critical", "#tree-table"]) assert.ok((await viewer.text(place)).includes('<b onclick="x">'), place);
  assert.deepEqual(await viewer.texts("img, [onclick], [onerror]"), []);
});
