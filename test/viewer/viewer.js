// Uses a page as people do: with the pointer and the keys, by text and by pixel.
import assert from "node:assert/strict";
import { settled } from "./browser.js";

/** Where the timeline's rows lie on its canvas. */
const PLOT = { left: 76, right: 10, top: 22 };

/** @typedef {import("puppeteer-core").KeyInput} Key */

export class Viewer {
  /** @param {import("puppeteer-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /** Of each match. @param {string} selector */
  texts(selector) {
    return this.page.evaluate((all) => [...document.querySelectorAll(all)].map((element) => element.textContent ?? ""), selector);
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** @param {string} selector */
  value(selector) {
    return this.page.evaluate((one) => /** @type {HTMLInputElement} */ (document.querySelector(one)).value, selector);
  }

  /** Of the first match that has the text, once that is in view. @param {string} selector @param {string} [text] */
  async box(selector, text = "") {
    const box = await this.page.evaluate((all, wanted) => {
      const element = [...document.querySelectorAll(all)].find((one) => one.textContent?.includes(wanted) && one.checkVisibility());
      element?.scrollIntoView({ block: "nearest" });
      return /** @type {DOMRect | undefined} */ (element?.getClientRects()[0].toJSON());
    }, selector, text);
    assert.ok(box, `no ${selector} with "${text}" is visible`);
    return box;
  }

  /** @param {number} x @param {number} y */
  async clickAt(x, y) {
    await this.page.mouse.click(x, y);
    await settled(this.page);
  }

  /** @param {string} selector @param {string} [text] */
  async click(selector, text) {
    const { x, y, width, height } = await this.box(selector, text);
    await this.clickAt(x + width / 2, y + height / 2);
  }

  /** The lines of the tip at a point. @param {number} x @param {number} y */
  async tipAt(x, y) {
    await this.page.mouse.move(x, y);
    await settled(this.page);
    return this.text("#tip div");
  }

  /** @param {string} selector @param {string} text @param {Key} [last] */
  async type(selector, text, last = "Enter") {
    await this.page.evaluate((one) => {
      const input = /** @type {HTMLInputElement} */ (document.querySelector(one));
      input.focus();
      input.select();
    }, selector);
    await this.page.keyboard.type(text);
    await this.press(last);
  }

  /** @param {...Key} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await settled(this.page);
  }

  /** @param {() => Promise<unknown>} act */
  async withShift(act) {
    await this.page.keyboard.down("Shift");
    await act();
    await this.page.keyboard.up("Shift");
  }

  /** @param {string} selector @param {number} index */
  async choose(selector, index) {
    await this.page.focus(selector);
    await this.page.select(selector, await this.value(`${selector} option:nth-child(${index + 1})`));
    await settled(this.page);
  }

  /** @param {number} deltaY @param {number} [turns] */
  async wheel(deltaY, turns = 1) {
    for (let turn = 0; turn < turns; turn++) await this.page.mouse.wheel({ deltaY });
    await settled(this.page);
  }

  /** Fails if that would leave the page. */
  async back() {
    assert.notEqual(await this.address(), "", "there is no step to undo");
    await this.page.evaluate(() => new Promise((done) => {
      addEventListener("popstate", () => done(null), { once: true });
      history.back();
    }));
    await settled(this.page);
  }

  async reload() {
    await this.page.reload();
    await settled(this.page);
  }

  address() {
    return this.page.evaluate(() => location.hash);
  }

  /** The id or else the text of what has the focus. */
  focused() {
    return this.page.evaluate(() => (document.activeElement === document.body ? "nothing" : document.activeElement?.id || document.activeElement?.textContent));
  }

  /** As the toolbar gives it. */
  async range() {
    return [await this.value("#from"), await this.value("#to")];
  }

  /** @param {number} across @param {number} down both from 0 to 1 @returns {Promise<[number, number]>} */
  async point(across, down) {
    const box = await this.box("#timeline");
    return [Math.round(box.x + PLOT.left + across * (box.width - PLOT.left - PLOT.right)), Math.round(box.y + PLOT.top + down * (box.height - PLOT.top))];
  }

  /** @param {number} across @param {number} down as for point() */
  async clickPlot(across, down) {
    await this.clickAt(...(await this.point(across, down)));
  }

  /** @param {[number, number]} from @param {[number, number]} to as for point() */
  async drag(from, to) {
    await this.page.mouse.move(...(await this.point(...from)));
    await this.page.mouse.down();
    await this.page.mouse.move(...(await this.point(...to)), { steps: 3 });
    await this.page.mouse.up();
    await settled(this.page);
  }

  /** How many pixels in a box of the timeline have a colour of the style sheet. @param {string} name @param {number[]} box left, right, top, bottom, from 0 to 1 */
  pixels(name, box = [0, 1, 0, 1]) {
    return this.page.evaluate((colour, [left, right, top, bottom], plot) => {
      const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("timeline"));
      const [width, height] = [canvas.width - plot.left - plot.right, canvas.height - plot.top];
      const copy = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(canvas.width, canvas.height).getContext("2d"));
      copy.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${colour}`);
      copy.fillRect(0, 0, 1, 1);
      copy.drawImage(canvas, 0, 0);
      const all = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
      let count = 0;
      for (let y = Math.ceil(plot.top + top * height); y <= Math.min(plot.top + bottom * height, canvas.height - 1); y++)
        for (let x = Math.ceil(plot.left + left * width); x <= Math.min(plot.left + right * width, canvas.width - 1); x++)
          count += Number(all[y * canvas.width + x] === all[0]);
      return count;
    }, name, box, PLOT);
  }

  /** The texts that the timeline writes during an action. @param {() => Promise<unknown>} act */
  async textsDrawn(act) {
    const written = await this.page.evaluateHandle(() => {
      const pen = /** @type {CanvasRenderingContext2D} */ (/** @type {HTMLCanvasElement} */ (document.getElementById("timeline")).getContext("2d"));
      /** @type {string[]} */
      const texts = [];
      pen.clearRect = (...box) => (texts.splice(0), CanvasRenderingContext2D.prototype.clearRect.apply(pen, box));
      pen.fillText = (text, ...place) => (texts.push(text), CanvasRenderingContext2D.prototype.fillText.call(pen, text, ...place));
      return texts;
    });
    await act();
    return written.jsonValue();
  }
}
