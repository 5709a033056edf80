// Times how long a page takes to open, and each frame of a zoom from the whole run to a millionth.
// usage: node viewer.js PAGE...
import { statSync } from "node:fs";
import { basename } from "node:path";
import { openPage, startBrowser } from "../test/viewer/browser.js";

/** Runs in the page. One turn of the wheel a frame, so the display's 16.7 ms is the least. */
async function zoomFrames() {
  const canvas = /** @type {HTMLElement} */ (document.getElementById("timeline"));
  const { left, top, width } = canvas.getBoundingClientRect();
  const frames = [];
  for (const deltaY of [...Array(80).fill(-50), ...Array(80).fill(50)]) {
    const begin = performance.now();
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: left + width / 2, clientY: top + 40 }));
    await new Promise(requestAnimationFrame);
    frames.push(performance.now() - begin);
  }
  return frames.sort((a, b) => a - b);
}

const browser = await startBrowser("chromium");
for (const file of process.argv.slice(2)) {
  const { page, faults } = await openPage(browser, file);
  const openMs = await page.evaluate(() => performance.now());
  const frames = await page.evaluate(zoomFrames);
  if (faults.length) throw new Error(faults.join("\n"));
  const [median, most, longest] = [0.5, 0.95, 1].map((share) => frames[Math.ceil(share * frames.length) - 1].toFixed(0));
  console.log(`${basename(file)}: ${await page.$eval("#facts", (facts) => facts.textContent)}; ${(statSync(file).size / 1e6).toFixed(1)} MB; ` +
    `opens in ${(openMs / 1000).toFixed(2)} s; frames: median ${median} ms, 95% ${most} ms, longest ${longest} ms`);
  await page.close();
}
await browser.close();
