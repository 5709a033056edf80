// Builds elements. Text from the trace only ever becomes text nodes and attribute values.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Element} parent @param {...Child} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {...Child} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, ...children);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} id */
export const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

/** @param {string} id @param {() => void} act */
export const onClick = (id, act) => byId(id).addEventListener("click", act);

/** @param {string} variable the name of a colour of the style sheet */
export const swatch = (variable) => make("i", { class: "swatch", style: `background-color:var(--${variable})` });

/** @param {[string, number][]} parts colours and amounts @param {number} whole */
export function stackedBar(parts, whole) {
  const pieces = parts.map(([variable, amount]) =>
    amount > 0 && make("i", { style: `background:var(--${variable});width:${(100 * amount) / whole}%` }));
  return make("span", { class: "bar" }, ...pieces);
}

/** Clears a canvas, matched to the screen's pixels, for drawing in CSS pixels. @param {HTMLCanvasElement} canvas */
export function freshPen(canvas) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.textAlign = "left";
  return pen;
}

/** @param {MouseEvent} event @param {string[]} lines */
function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = !lines.length;
  fill(tip, ...lines.map((line) => make("div", {}, line)));
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 4))}px`;
  const below = event.clientY + 18;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : below - tip.offsetHeight - 30}px`;
}

/** Shows lines beside the pointer, or nothing if there are none. @param {HTMLElement} element @param {(event: MouseEvent) => string[]} linesAt */
export function addTip(element, linesAt) {
  element.addEventListener("pointermove", (event) => showTip(event, event.buttons ? [] : linesAt(event)));
  for (const type of /** @type {const} */ (["pointerleave", "wheel"])) element.addEventListener(type, (event) => showTip(event, []), { passive: true });
}

/**
 * Renders, and gives the focus back if that took it away: to the element with the same
 * `data-key`, or else to the timeline.
 * @param {() => void} render
 */
export function keepingFocus(render) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  render();
  if (focused === document.body || (focused.checkVisibility() && !focused.matches(":disabled"))) return;
  const twin = /** @type {HTMLElement | null} */ (document.querySelector(`[data-key="${CSS.escape(focused.dataset.key ?? "none")}"]`));
  (twin?.checkVisibility() ? twin : byId("timeline")).focus({ preventScroll: true });
}
