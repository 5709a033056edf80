// Starts the installed browsers, and opens pages that may neither complain nor use the network.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const LAPTOP = { width: 1366, height: 700 };

/** Puppeteer's own defaults switch off updates and most background traffic. @type {Record<string, {program: string, options: import("puppeteer-core").LaunchOptions}>} */
export const BROWSERS = {
  chromium: {
    program: "chromium",
    options: {
      browser: "chrome",
      args: ["--disable-gpu", "--disable-quic", "--no-sandbox", "--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"],
      ignoreDefaultArgs: ["--hide-scrollbars"],
    },
  },
  firefox: {
    program: "firefox-esr",
    options: {
      browser: "firefox",
      extraPrefsFirefox: {
        "app.update.enabled": false, "network.dns.disabled": true, "network.proxy.type": 0, "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false, "dom.ipc.processPrelaunch.enabled": false,
      },
    },
  },
};

/** @param {string} name a key of BROWSERS; the variable of that name in capitals may give its path */
export function startBrowser(name) {
  const { program, options } = BROWSERS[name];
  const places = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, program));
  const executablePath = process.env[name.toUpperCase()] ?? places.find(existsSync);
  if (!executablePath) throw new Error(`there is no ${program} on PATH; install it, or set ${name.toUpperCase()}`);
  return puppeteer.launch({ ...options, executablePath, timeout: 120_000 });
}

/** Waits until the page has drawn and added up all that has changed. @param {import("puppeteer-core").Page} page */
export const settled = (page) => page.evaluate(async () => {
  for (let calmFrames = 0; calmFrames < 2; calmFrames = document.body.ariaBusy === "false" ? calmFrames + 1 : 0) await new Promise(requestAnimationFrame);
});

/**
 * `faults` collects errors, warnings, dialogs and requests for anything but the file.
 * @param {import("puppeteer-core").Browser} browser @param {string} file @param {string} [address] @param {import("puppeteer-core").Viewport} [viewport]
 */
export async function openPage(browser, file, address = "", viewport = LAPTOP) {
  const page = await browser.newPage();
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`error: ${/** @type {Error} */ (error).stack}`));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().split("#")[0] !== url && !request.url().startsWith("data:") && faults.push(`request: ${request.url()}`));
  page.setDefaultTimeout(120_000);
  await page.setViewport(viewport);
  await page.goto(url + address);
  await Promise.race([settled(page), new Promise((_, fail) => page.on("pageerror", fail))]);
  if (faults.length) throw new Error(faults.join("\n"));
  return { page, faults };
}
