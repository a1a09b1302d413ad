/**
 * Makes an element. Strings among its children are always text, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number | boolean | undefined>} [attributes] false and undefined leave one out
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * The present value of a colour in the style sheet, for a canvas.
 * @param {string} name such as "--text"
 * @returns {string}
 */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

/**
 * Fits a canvas's pixels to its place on the screen, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @returns {CanvasRenderingContext2D} in CSS pixels
 */
function paint(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

const tip = el("div", { id: "tip", role: "tooltip", hidden: true });

/**
 * Shows lines beside the pointer, or hides them if there are none.
 * @param {{clientX: number, clientY: number}} at
 * @param {...string} lines
 */
function showTip(at, ...lines) {
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.map((line) => el("div", {}, line)));
  tip.style.left = `${Math.max(0, Math.min(at.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${at.clientY + tip.offsetHeight + 24 > innerHeight ? at.clientY - tip.offsetHeight - 8 : at.clientY + 16}px`;
}
