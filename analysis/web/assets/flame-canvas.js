/**
 * @typedef {{self: number, total: number, change: number}} FlameEarlier
 * @typedef {{node: number, parent: number, name: number, width: number, self: number, total: number,
 *   before?: FlameEarlier, more?: boolean}} FlameBox
 * @typedef {{boxes: FlameBox[], names: {text: string, group: string}[], zoom: number}} FlamePicture
 * @typedef {{box: FlameBox, text: string, group: string, row: number, x: number, width: number}} FlameCell
 *   x and width are parts of the canvas's width
 */

const flameRow = 19;
const flameHues = [75, 235, 175, 305, 50, 205, 95, 270, 340, 150];

/** @type {(name: string) => string} a Go function without the folders of its import path */
const briefName = (name) => name.replace(/^(?:[\w.~-]+\/)+(?=[\w%-]+\.[\p{L}_(])/u, "");

/**
 * Places the boxes under a node, and lists those that lead to it.
 * @param {FlamePicture} picture
 * @param {number} node the picture's own zoom stands in for one that it lacks
 * @param {number} pixels
 * @returns {{path: FlameCell[], rows: FlameCell[][]}}
 */
function layOutFlame(picture, node, pixels) {
  const byNode = new Map(picture.boxes.map((box) => [box.node, box]));
  const zoom = /** @type {FlameBox} */ (byNode.get(node) ?? byNode.get(picture.zoom));
  /** @type {(box: FlameBox, row: number, x: number) => FlameCell} */
  const place = (box, row, x) => {
    const { text, group } = box.node ? picture.names[box.name] : { text: "all", group: "" };
    return { box, text, group, row, x, width: box === zoom ? 1 : box.width / zoom.width };
  };
  const path = [place(zoom, 0, 0)];
  const rows = [[path[0]]];
  const open = new Map([[zoom.node, { row: 1, x: 0 }]]);
  for (const box of picture.boxes) {
    const free = open.get(box.parent);
    if (!free || box === zoom || (box.width / zoom.width) * pixels < 0.5) continue;
    const cell = place(box, free.row, free.x);
    rows[cell.row] ??= [];
    rows[cell.row].push(cell);
    open.set(box.node, { row: cell.row + 1, x: cell.x });
    free.x += cell.width;
  }
  for (let box = zoom; box.node !== 0; ) {
    box = /** @type {FlameBox} */ (byNode.get(box.parent));
    path.push(place(box, 0, 0));
  }
  return { path: path.reverse(), rows };
}

/** @type {(cell: FlameCell, dark: boolean) => string} */
function flameColour({ box, group }, dark) {
  if (box.before) {
    const part = box.before.change / Math.max(Math.abs(box.total), Math.abs(box.before.total)) || 0;
    const strength = Math.min(1, Math.abs(part)) ** 0.7;
    return `oklch(${dark ? 0.33 + 0.19 * strength : 0.93 - 0.17 * strength} ${0.135 * strength} ${part > 0 ? 58 : 245})`;
  }
  if (!group) return dark ? "#343b46" : "#e1e4e9";
  if (group === "runtime.") return dark ? "#39465a" : "#d0daea";
  let hash = 7;
  for (let i = 0; i < group.length; i++) hash = Math.imul(hash ^ group.charCodeAt(i), 0x9e3779b1) >>> 7;
  return `oklch(${(dark ? 0.39 : 0.85) + 0.02 * (hash % 3)} 0.06 ${flameHues[hash % flameHues.length]})`;
}

/** @type {(pen: CanvasRenderingContext2D, name: string, room: number) => string} */
function flameLabel(pen, name, room) {
  const brief = briefName(name).slice(0, 400);
  // The last part of a function's name says most, and of a place in a file its line.
  const bare = brief.replace(/^[\w%-]+\.(\(.*?\)\.)?(?=\p{L})(?!\w+:\d)|^(\w+::)+/u, "").replace(/^\S+(?=:\d+$)/, "…");
  const whole = [brief, bare].find((text) => pen.measureText(text).width <= room);
  if (whole) return whole;
  let letters = Math.floor((bare.length * room) / pen.measureText(bare).width);
  while (letters > 2 && pen.measureText(`${bare.slice(0, letters)}…`).width > room) letters--;
  return letters > 2 ? `${bare.slice(0, letters)}…` : "";
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {FlameCell[][]} rows
 * @param {number} scrolled in pixels
 * @param {string} sought in lower case
 */
function paintFlame(canvas, rows, scrolled, sought) {
  const pen = paint(canvas);
  const dark = document.documentElement.dataset.theme === "dark";
  const [ink, faint, plain, full] = [
    colour("--text"),
    colour("--faint"),
    dark ? "#252b35" : "#eceef2",
    canvas.clientWidth,
  ];
  const first = Math.floor(scrolled / flameRow);
  for (const cell of rows.slice(first, first + canvas.clientHeight / flameRow + 2).flat()) {
    const [x, y, width] = [cell.x * full, cell.row * flameRow - scrolled, cell.width * full];
    const found = sought !== "" && cell.box.node !== 0 && cell.text.toLowerCase().includes(sought);
    const marked = found && !cell.box.before;
    const dimmed = sought !== "" && !found;
    pen.fillStyle = marked ? "#f0e442" : dimmed ? plain : flameColour(cell, dark);
    pen.fillRect(x, y, Math.max(width - 1, found ? 1 : 0.6 * width), flameRow - 1);
    if (cell.box.before && (found || cell.box.total === 0) && width > 4) {
      pen.strokeStyle = dimmed ? faint : ink;
      pen.setLineDash(cell.box.total === 0 ? [3, 3] : []);
      pen.strokeRect(x + 0.5, y + 0.5, width - 2, flameRow - 2);
    }
    if (width < 30) continue;
    pen.fillStyle = marked ? "#1c2128" : dimmed ? faint : ink;
    pen.fillText(flameLabel(pen, cell.text, width - 8), x + 4, y + flameRow / 2);
  }
}
