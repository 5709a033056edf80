// The gestures, the keys, the boxes, the focus and the history.
import assert from "node:assert/strict";
import { EVERYTHING, RING, WHOLE_RUN, pageTest } from "./fixture.js";

/** @param {import("./viewer.js").Viewer} viewer @param {number[]} wanted seconds */
async function assertRangeNear(viewer, wanted) {
  (await viewer.range()).forEach((text, end) => assert.ok(Math.abs(parseFloat(text) - wanted[end]) < 0.03, text));
}

pageTest("the wheel zooms about the pointer, down to nanoseconds, and Back undoes it", EVERYTHING, async (viewer) => {
  await viewer.page.mouse.move(...(await viewer.point(0.25, 0.3)));
  await viewer.wheel(-200);
  await assertRangeNear(viewer, [1.25, 6.25]);
  await viewer.wheel(-300, 22);
  assert.equal(await viewer.text("#width"), "10 ns");
  assert.ok((await viewer.pixels("waiting")) > 10_000);
  await viewer.back();
  assert.deepEqual(await viewer.range(), WHOLE_RUN);
});

pageTest("Back undoes one step, whatever made it", EVERYTHING, async (viewer) => {
  const look = async () => [await viewer.range(), await viewer.text("#here h3")];
  const steps = [() => viewer.click("#waits a"), () => viewer.press("o"), () => viewer.click("#zoom-in"), () => viewer.press("ArrowRight"),
    () => viewer.withShift(() => viewer.drag([0.7, 0.5], [0.3, 0.5]))];
  const looks = [];
  for (const step of steps) {
    looks.push(await look());
    await step();
    assert.notDeepEqual(await look(), looks.at(-1));
  }
  for (const before of looks.reverse()) {
    await viewer.back();
    assert.deepEqual(await look(), before);
  }
});

pageTest("a drag zooms to its range, and with Shift moves it", EVERYTHING, async (viewer) => {
  await viewer.drag([0.6, 0.5], [0.2, 0.5]);
  await assertRangeNear(viewer, [2, 6]);
  await viewer.withShift(() => viewer.drag([0.75, 0.5], [0.25, 0.5]));
  await assertRangeNear(viewer, [4, 8]);
});

pageTest("times are taken as people type them, and the boxes always agree with the view", EVERYTHING, async (viewer) => {
  for (const [field, text, ...range] of [
    ["#from", " 1,500MS ", "1.500 s", "10.000 s"], ["#to", "2,5", "1.500 s", "2.500 s"], ["#to", "0:03", "1.500 s", "3.000 s"],
    ["#from", "400 to 450 msec", "400.00 ms", "450.00 ms"], ["#from", "300", "300.0 ms", "450.0 ms"], ["#to", "1 min", "0.300 s", "10.000 s"],
  ]) {
    await viewer.type(field, text);
    assert.deepEqual([await viewer.range(), await viewer.text("#notice")], [range, ""], text);
  }
  await viewer.type("#to", "2");
  await viewer.type("#from", "5", "Tab");
  assert.deepEqual([await viewer.range(), await viewer.text("#notice")], [["5.000 s", "6.700 s"], "That passes the range's other end, which moved to 6.700 s."]);
  for (const [text, notice] of Object.entries({ soon: /^Type a time/, "11 s": /runs from 0 ns to 10\.0 s/ })) {
    await viewer.type("#from", text);
    assert.match(await viewer.text("#notice"), notice);
    assert.equal(await viewer.text("#width"), "1.70 s");
  }
  await viewer.press("Escape");
  assert.deepEqual([await viewer.range(), await viewer.text("#notice")], [["5.000 s", "6.700 s"], ""]);
});

pageTest("ranks are taken as people type them, and one that does not exist is refused", RING, async (viewer) => {
  for (const [text, list] of [["ranks 5 to 3, 0 and 4", "0,3-5"], ["All", ""], ["6-", "6-7"]]) {
    await viewer.type("#rank-list", text);
    assert.deepEqual([await viewer.value("#rank-list"), await viewer.text("#notice")], [list, ""], text);
  }
  for (const [text, notice] of Object.entries({ "1,8": /no rank 8: this file holds ranks 0-7/, "a-b": /^Type ranks/ })) {
    await viewer.type("#rank-list", text);
    assert.match(await viewer.text("#notice"), notice);
    assert.match(await viewer.text("#unfilter"), /ranks 6-7$/);
  }
});

pageTest("keys alone zoom, select, cross to the other end and filter", EVERYTHING, async (viewer) => {
  await viewer.press("p", "p");
  assert.equal(await viewer.text("#here mark"), "120line_120();");
  await viewer.press("o", "n");
  assert.equal(await viewer.text("#here mark"), "30line_30();");
  await viewer.press("ArrowDown");
  assert.equal(await viewer.text("#here mark"), "130line_130();");
  await viewer.press("w", "ArrowLeft");
  assert.deepEqual(await viewer.range(), ["3.000 s", "8.000 s"]);
  await viewer.press("0");
  await viewer.page.focus("#tab-source");
  await viewer.press("ArrowRight");
  await viewer.page.focus("#site-table tbody tr:nth-child(2) button");
  await viewer.press("Enter");
  assert.deepEqual([await viewer.pixels("collective"), await viewer.focused()], [0, "time step"]);
  await viewer.press("Escape");
  assert.ok(await viewer.pixels("collective"));
});

pageTest("keys work and the focus is somewhere after Help, a finding, a heading and a check box", EVERYTHING, async (viewer) => {
  const acts = [() => viewer.click("#show-help").then(() => viewer.press("Escape")), () => viewer.click("#waits a"), () => viewer.click("#there h3 a"), () => viewer.click("#arrows")];
  for (const act of acts) {
    await act();
    assert.notEqual(await viewer.focused(), "nothing");
    await viewer.press("w");
    const before = await viewer.range();
    await viewer.press("ArrowLeft");
    assert.notDeepEqual(await viewer.range(), before);
    await viewer.press("Home");
    assert.deepEqual(await viewer.range(), WHOLE_RUN);
  }
  await viewer.withShift(() => viewer.press("Tab"));
  assert.deepEqual(await viewer.page.$eval(":focus", (box) => [box.id, getComputedStyle(box).outlineStyle, getComputedStyle(box).outlineOffset]), ["path", "solid", "2px"]);
});

pageTest("] makes rows taller for as long as it can, and Esc brings all back", { run: "exchanges", address: "#call=-1" }, async (viewer) => {
  const sendrecv = () => viewer.pixels("message", [0.42, 0.43, 0, 1]);
  await viewer.type("#rank-list", "1-2");
  await viewer.press("Escape", "]");
  assert.match(await viewer.text("#unfilter"), /ranks 1-2$/, "two rows are as tall as rows get");
  await viewer.press("Escape");
  const before = await sendrecv();
  await viewer.press("]", "PageUp");
  assert.match(await viewer.text("#unfilter"), /3 of 6 rows/);
  assert.ok((await sendrecv()) > 0.95 * before, "one of the two calls is left, at twice the height");
  await viewer.press("Escape");
  assert.equal(await viewer.address(), "#call=-1");
});

pageTest("a finding keeps the filters and the switches", { ...RING, address: "#ranks=0-3&arrows=0&path=0" }, async (viewer) => {
  await viewer.click("#time a", "MPI_Allreduce");
  await viewer.click("#waits a");
  assert.match(await viewer.address(), /^#from=\d+&to=\d+&ranks=0-3&site=\d.*&arrows=0&path=0$/);
});

pageTest("the address keeps the view, the theme and the order", RING, async (viewer) => {
  await viewer.click("#waits a");
  await viewer.type("#rank-list", "0-2, 5");
  for (const selector of ["#tab-ranks", "#arrows", "#theme"]) await viewer.click(selector);
  await viewer.click("#rank-table th", "Waiting");
  const look = async () => [await viewer.range(), await viewer.value("#rank-list"), await viewer.text("#theme, #rank-table, #arrow-status, [aria-sort=descending]")];
  const before = await look();
  await viewer.reload();
  assert.deepEqual(await look(), before);
  assert.match(`${before}`, /^[1-9].*Light.*Waiting$/s);
});

const NONSENSE = "#from=x&to=1e99&ranks=%3Cb%3E&top=-5&rows=1e9&site=1.5&frame=77&call=99999&sample=3&end=before9999&hereFrame=-7&tab=constructor&sortSites=x";
pageTest("nonsense in the address gives the whole run", { ...EVERYTHING, address: NONSENSE }, async (viewer) => {
  assert.deepEqual(await viewer.range(), WHOLE_RUN);
  assert.match(await viewer.text("#here"), /Click a call/);
  assert.ok(await viewer.pixels("collective"));
  await viewer.click("#tab-sites");
  assert.equal(await viewer.text("#sites [aria-sort=descending]"), "Time");
});
