// Makes pages with the installed tools, and runs each test in each browser.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { formatTime } from "../../tools/view/page/format.js";
import { BROWSERS, openPage, startBrowser } from "./browser.js";
import { Viewer } from "./viewer.js";

const scratch = mkdtempSync(join(tmpdir(), "mpitrace-viewer-"));
/** @type {Map<string, ReturnType<typeof startBrowser>>} */
const browsers = new Map();
after(async () => {
  for (const browser of browsers.values()) await (await browser).close();
  rmSync(scratch, { recursive: true });
});

/** @param {string} name */
function browserCalled(name) {
  const browser = browsers.get(name) ?? startBrowser(name);
  browsers.set(name, browser);
  return browser;
}

/** The folder that holds `run` and its source. @param {string} run a name and numbers for viewer_runs.py */
export function folderOf(run) {
  const [name, ...numbers] = run.split(" ");
  const folder = join(scratch, run);
  if (!existsSync(folder)) {
    mkdirSync(folder);
    execFileSync(process.env.PYTHON ?? "python3", ["test/scenarios/viewer_runs.py", name, folder, ...numbers]);
  }
  return folder;
}

/** Runs a command of mpitrace on a run, in its folder. @param {string} command @param {string} run @param {...string} options */
export const tool = (command, run, ...options) =>
  execFileSync(`${process.env.MPITRACE_BINDIR}/mpitrace-${command}`, ["run", ...options], { cwd: folderOf(run), stdio: "pipe", encoding: "utf8" });

/** @param {string} run @param {string[]} options */
function pageFile(run, options) {
  const file = join(folderOf(run), `page${options.join("")}.html`);
  if (!existsSync(file)) tool("view", run, "-o", file, ...options);
  return file;
}

/**
 * A test that also fails on any console message, uncaught error or request.
 * @param {string} promise
 * @param {{run: string, options?: string[], address?: string, viewport?: import("puppeteer-core").Viewport, browsers?: string[]}} given
 * @param {(viewer: Viewer) => Promise<void>} check
 */
export function pageTest(promise, given, check) {
  for (const name of given.browsers ?? Object.keys(BROWSERS)) {
    test(`${name}: ${promise}`, { timeout: 300_000 }, async () => {
      const { page, faults } = await openPage(await browserCalled(name), pageFile(given.run, given.options ?? []), given.address, given.viewport);
      try {
        await check(new Viewer(page));
      } finally {
        await page.close();
        assert.deepEqual(faults, []);
      }
    });
  }
}

/** A time of a report, as the page would show it. @param {number} seconds */
export const shownTime = (seconds) => formatTime(Math.round(seconds * 1e9));

export const EVERYTHING = { run: "everything" };
export const RING = { run: "ring" };
export const LAYERS = { run: "layers", options: ["--source-dir", "."] };
export const AGGREGATE = { run: "ring 8 100", options: ["--max-calls", "500"] };
/** Of `everything`. */
export const WHOLE_RUN = ["0.00 s", "10.00 s"];
