// What the page says of one call, and of its other ends.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { EVERYTHING, LAYERS, folderOf, pageTest } from "./fixture.js";

const EXCHANGES = { run: "exchanges" };

/** The six rows of `exchanges` are rank 0 with its three threads, rank 1 and rank 2. @param {number} row */
const middleOf = (row) => (row + 0.5) / 6;

pageTest("a call in a library is named by the user's line, and each frame of its path has source", LAYERS, async (viewer) => {
  await viewer.click("#waits a", "MPI_Allreduce at app.c:9, in VecNorm");
  assert.equal(await viewer.text("#here h3"), "MPI_Allreduce in VecNorm on rank 0app.c:9 in chemistry");
  assert.deepEqual(await viewer.texts("#here .frames li"), ["reduce", "VecNorm", "chemistry (app.c:9)", "main (app.c:43)"]);
  assert.equal((await viewer.texts("#here .frames .own")).length, 2);
  await viewer.click("#here .frames button", "main");
  assert.deepEqual([await viewer.texts("#source mark"), await viewer.focused()], [["43app_43();", "9app_9();"], "main (app.c:43)"]);
  await viewer.click("#zoom-all");
  await viewer.click("#waits a", "at layer.c:17");
  await viewer.click("#there .frames button", "react");
  assert.deepEqual(await viewer.texts("#source mark"), ["17layer_17();", "33app_33();"]);
  await viewer.click("#zoom-all");
  await viewer.click("#waits a", "Late sender");
  assert.match(await viewer.text("#here .frames"), /\(path cut\)$/);
});

pageTest("a call with several messages gives them all, in exact bytes", EXCHANGES, async (viewer) => {
  await viewer.clickPlot(0.15, middleOf(0));
  assert.match(await viewer.text("#here"), /received 4 messages, 4,006 B in all, from ranks 1-2, tags 0-3,/);
  await viewer.clickPlot(0.45, middleOf(0));
  assert.match(await viewer.text("#here"), /sent 4,097 B to rank 1, tag 5; received 8,194 B from rank 1, tag 5,/);
});

pageTest("without arrows, a sum of bytes says that it is one", { ...EXCHANGES, options: ["--max-calls", "6"] }, async (viewer) => {
  assert.match(await viewer.tipAt(...(await viewer.point(0.45, middleOf(0)))), /2 transfers, 12,291 B known in all; the first: peer rank 1, tag 5/);
});

pageTest("a late receiver's Irecv has the peer, tag and bytes of its message", EXCHANGES, async (viewer) => {
  await viewer.clickPlot(0.7, middleOf(0));
  assert.match(await viewer.text("#there"), /^MPI_Irecv on rank 1.*posted for 70,001 B from rank 0, tag 6.*1 of \d: Came late: 70,001 B to rank 1, tag 6/);
});

pageTest("a message that was never received is not called unrecorded", EXCHANGES, async (viewer) => {
  const tip = await viewer.tipAt(...(await viewer.point(0.65, middleOf(5))));
  assert.match(tip, /16 B, peer rank 0, tag 3.*The receive of 1 message was never made/s);
  assert.doesNotMatch(tip, /not recorded/);
});

pageTest("the chosen other end is the one that is outlined, kept in the address and reached by O", { ...EXCHANGES, address: "#arrows=0" }, async (viewer) => {
  const outlines = async () => [await viewer.pixels("ink", [0.19, 0.26, 4 / 6, 5 / 6]) > 0, await viewer.pixels("ink", [0.19, 0.26, 5 / 6, 1]) > 0];
  await viewer.clickPlot(0.15, middleOf(0));
  assert.deepEqual([await viewer.text("#there mark"), await outlines()], ["23line_23();", [false, true]]);
  await viewer.choose("#there select", 1);
  assert.match(await viewer.focused() ?? "", /^1 of \d/);
  await viewer.reload();
  assert.deepEqual([await viewer.text("#there mark"), await outlines()], ["20line_20();", [true, false]]);
  await viewer.press("o");
  assert.equal(await viewer.text("#here mark"), "20line_20();");
});

pageTest("the other end is shown even if its rank was left out", { ...EVERYTHING, options: ["--ranks", "1", "--to", "5"] }, async (viewer) => {
  assert.match(await viewer.text("#facts"), /only ranks 1 until 5\.00 s/);
  await viewer.choose("#there select", 0);
  assert.match(await viewer.text("#there"), /MPI_Send on rank 0.*outside the part/);
  assert.equal(await viewer.text("#there mark"), "20line_20();");
});

pageTest("a click in an aggregate finds the call that fills it, whose command gives both ends in detail", { run: "lopsided", options: ["--max-calls", "200"] }, async (viewer) => {
  for (const across of [0.11, 0.3, 0.47, 0.62, 0.9]) assert.match(await viewer.tipAt(...(await viewer.point(across, 0.3))), /^MPI_Send/);
  await viewer.clickPlot(0.5, 0.3);
  assert.match(await viewer.text("#here"), /^MPI_Send on rank 0.*\d+ calls merged/);
  await viewer.click(".command button");
  await viewer.page.waitForFunction(() => document.querySelector(".command button")?.textContent !== "Copy");
  assert.equal(await viewer.text(".command button"), "Copied");
  const command = (await viewer.text(".command code")).replace(/-o \S+$/, "-o -");
  const page = execSync(`${process.env.MPITRACE_BINDIR}/${command}`, { cwd: `${folderOf("lopsided")}/..`, stdio: "pipe", encoding: "utf8" });
  assert.match(page, /"sliceNs":0,/);
  assert.match(page, /"name":"MPI_Recv"/);
});

pageTest("a sample leads to its source, and time off the CPU is named", { run: "sampled", address: "#from=10000000&to=20000000" }, async (viewer) => {
  await viewer.clickPlot(0.7, 0.9);
  assert.match(await viewer.text("#here"), /^chemistry \(app\.c:90\) on rank 1.*1 sample for 1\.00 ms/);
  assert.equal(await viewer.text("#here mark"), "90line_90();");
  assert.ok(await viewer.pixels("sample-0", [0, 0.4, 0.5, 1]) > 1000 && await viewer.pixels("sample-1", [0.4, 0.9, 0.5, 1]) > 1000);
  assert.equal(await viewer.pixels("sample-0", [0.52, 0.98, 0, 0.5]) + await viewer.pixels("sample-1", [0.52, 0.98, 0, 0.5]), 0, "none under a call");
  await viewer.press("0");
  for (const [colour, box] of Object.entries({ descheduled: [0.2, 0.32, 0, 0.5], asleep: [0.72, 0.8, 0.5, 1] })) {
    assert.ok((await viewer.pixels(colour, box)) > 300, colour);
    assert.equal(await viewer.pixels(colour), await viewer.pixels(colour, box), colour);
  }
  assert.match(await viewer.tipAt(...(await viewer.point(0.76, 0.9))), /^Asleep on rank 1\nOff the CPU for 300 ms/);
});
