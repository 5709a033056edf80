// The causes of waiting, and the steps.
import assert from "node:assert/strict";
import { pageTest, shownTime, tool } from "./fixture.js";

const SAMPLED = { run: "sampled" };

/** @param {import("./viewer.js").Viewer} viewer */
const costsShown = async (viewer) => (await viewer.texts("#causes a b")).map((text) => text.split(" · ")[0]);

/** @param {...string} part */
const costsReported = (...part) => JSON.parse(tool("waits", SAMPLED.run, "--json", ...part)).causes.map((/** @type {any} */ cause) => shownTime(cause.seconds));

pageTest("the causes come first, and the page opens with the top one's source beside the waiting call", SAMPLED, async (viewer) => {
  assert.match(await viewer.text("#in-view"), /^What made the others waitchemistry \(app\.c:90\)1\.60 s · [\d.]+%on rank 1waiting in MPI_Allreduce at app\.c:60/);
  assert.deepEqual(await costsShown(viewer), costsReported());
  assert.deepEqual(await viewer.texts("#source mark"), ["60line_60();", "90line_90();"]);
  assert.match(await viewer.text("#there"), /^Rank 1: chemistry.*Cause of 4\.00 ms/);
  await viewer.page.goto(`${viewer.page.url()}#call=5`);
  await viewer.reload();
  assert.match(await viewer.text("#there h3"), /^MPI_Allreduce on rank 1/, "another call does not inherit the opening cause");
  await viewer.click("#causes a", "descheduled");
  assert.match(await viewer.text("#source h3"), /^MPI_Allreduce on rank 1.*\nRank 0: being descheduled/);
  await viewer.press("o");
  assert.match(await viewer.text("#here h3"), /^MPI_Allreduce on rank 0/);
});

pageTest("the causes follow the range and the filters, as those of mpitrace waits do", SAMPLED, async (viewer) => {
  await viewer.type("#from", "0.5-1.3");
  assert.deepEqual(await costsShown(viewer), costsReported("--from", "0.5", "--to", "1.3"));
  assert.doesNotMatch(await viewer.text("#causes"), /sleeping/);
  await viewer.type("#rank-list", "0");
  assert.deepEqual([await viewer.texts("#causes a > span"), await costsShown(viewer)], [["chemistry (app.c:90)"], ["200 ms"]]);
});

pageTest("two causes in one region are told apart by their calls", { run: "ring" }, async (viewer) => {
  assert.match(await viewer.text("#causes"), /region stepbetween app\.c:60 and app\.c:20209 ms.*region stepbetween the start of the recording and app\.c:20/);
});

pageTest("an aggregate has the exact causes of the whole run, and marks those of a range", { ...SAMPLED, options: ["--max-calls", "100"] }, async (viewer) => {
  assert.deepEqual([await costsShown(viewer), await viewer.texts("#causes.estimated")], [costsReported(), []]);
  assert.equal(await viewer.text("#there mark"), "90line_90();");
  await viewer.type("#to", "0.8");
  assert.match(await viewer.text("#causes.estimated"), /chemistry \(app\.c:90\)3[0-3]\d ms/);
});

pageTest("the strip of steps leads to a slow one and its cause, and the list follows the range", SAMPLED, async (viewer) => {
  assert.match(await viewer.text("#slow"), /takes 10\.0 ms.*Step 10[01].*rank 0: being descheduled.*Step 30[01].*rank 1: sleeping/);
  const strip = await viewer.box("#steps");
  const [[usual], [slow]] = [await viewer.point(0.1, 0), await viewer.point(0.76, 0)];
  assert.match(await viewer.tipAt(usual, strip.y + 12), /^Step 4\d: 10\.0 ms/);
  await viewer.clickAt(slow, strip.y + 12);
  assert.deepEqual([await viewer.text("#width"), await viewer.texts("#slow b")], ["496 ms", ["310 ms"]]);
  assert.match(await viewer.text("#there h3"), /^Rank 1: sleeping/);
});
