const timelineFactors = [
  { name: "parallel", ink: "--text", dash: [] },
  { name: "load balance", ink: "--series-1", dash: [] },
  { name: "serialisation", ink: "--series-2", dash: [6, 3] },
  { name: "transfer", ink: "--series-3", dash: [2, 2] },
];

/** Draws a timeline: the axis, the rows, and under them the tracks, which do not scroll. */
class TimelinePicture {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {TimelineModel} model
   */
  constructor(canvas, model) {
    this.canvas = canvas;
    this.model = model;
    this.pen = paint(canvas);
    this.left = 170;
    this.top = 24;
    this.width = 1;
    this.bottom = 0;
    this.rowHeight = 1;
    this.stride = 1;
    /** @type {Map<string, string>} */
    this.inks = new Map();
    /** @type {{y: number, height: number, tell: (time: number, y: number) => string[]}[]} */
    this.bands = [];
    /** @type {number[][]} */
    this.arrows = [];
  }

  /** @type {(time: number) => number} */
  x = (time) => this.left + ((time - this.model.from) / (this.model.to - this.model.from)) * this.width;
  /** @type {(x: number) => number} */
  time = (x) => this.model.from + ((x - this.left) / this.width) * (this.model.to - this.model.from);
  /** @type {(row: number) => number} */
  y = (row) => Math.round(this.top + (row - this.model.row) * this.rowHeight);
  /** @type {(time: number) => number} a whole pixel, near enough for the canvas's precision */
  edge = (time) => Math.round(Math.max(this.left - 2, Math.min(this.left + this.width + 2, this.x(time))));
  /** @type {(name: string) => string} */
  ink = (name) => this.inks.get(name) ?? this.inks.set(name, colour(name)).get(name) ?? "";

  get rowsInSight() {
    return (this.bottom - this.top) / this.rowHeight;
  }

  layOut() {
    const { model, canvas } = this;
    this.width = Math.max(50, canvas.clientWidth - this.left - 6);
    this.bottom = Math.max(this.top + 40, canvas.clientHeight - 92 - 48 * model.counters.length);
    const tallest = Math.max(72, 8 + 18 * model.run.depth);
    this.rowHeight = Math.max(14, Math.min(tallest, Math.floor((this.bottom - this.top) / model.run.rows)));
    this.bottom = Math.min(this.bottom, this.top + this.rowHeight * model.run.rows);
    model.row = Math.max(0, Math.min(model.row, model.run.rows - this.rowsInSight));
  }

  /** @type {(x: number, y: number, width: number, height: number, draw: () => void) => void} */
  clipped(x, y, width, height, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(x, y, width, height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  /** @type {(ink: string, x: number, y: number, width: number, height: number, alpha?: number) => void} */
  box(ink, x, y, width, height, alpha = 1) {
    this.pen.fillStyle = this.ink(ink);
    this.pen.globalAlpha = alpha;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  /** @type {(text: string, ink: string, x: number, y: number, room: number) => void} shortened in the middle to fit */
  text(text, ink, x, y, room) {
    let shown = text;
    for (
      let keep = Math.min(text.length >> 1, Math.floor(room / 10));
      this.pen.measureText(shown).width > room;
      keep--
    ) {
      if (keep < 5) return;
      shown = `${text.slice(0, keep)}…${text.slice(-keep)}`;
    }
    this.pen.fillStyle = this.ink(ink);
    this.pen.fillText(shown, x, y);
  }

  draw() {
    const { model } = this;
    this.layOut();
    this.pen = paint(this.canvas);
    this.inks.clear();
    this.bands = [];
    this.drawAxis();
    this.clipped(0, this.top, this.left + this.width, this.bottom - this.top, () => drawTimelineRows(this));
    this.clipped(this.left, this.top, this.width, this.bottom - this.top, () => {
      this.drawArrows();
      if (model.showsPath) this.drawPath();
    });
    drawTimelineCurves(this, this.bottom + 6, 84);
    for (const [i, counter] of model.counters.entries())
      drawTimelineCounter(this, counter, this.bottom + 92 + 48 * i, 46);
    if (!model.selection) return;
    const [from, to] = model.selection.map(this.edge);
    const height = this.bottom + 92 + 48 * model.counters.length;
    this.clipped(this.left, 0, this.width, height, () => {
      this.box("--page", this.left, this.top, from - this.left, height, 0.55);
      this.box("--page", to, this.top, this.left + this.width - to, height, 0.55);
      this.box("--accent", from, 0, to - from, this.top, 0.25);
      for (const x of [from, to]) this.box("--accent", x - 1, 0, 2, height);
    });
  }

  drawAxis() {
    const { from, to } = this.model;
    const least = Math.max(1, ((to - from) / this.width) * 100);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
    this.box("--panel", 0, 0, this.canvas.clientWidth, this.top - 2);
    const { row, run } = this.model;
    const rows = `rows ${Math.round(row) + 1}–${Math.round(row + this.rowsInSight)} of ${run.rows}`;
    if (this.rowsInSight < run.rows) this.text(rows, "--faint", 12, 12, this.left - 14);
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      const [x, label] = [this.edge(time), timelineInstant(time, step)];
      this.box("--line", x, 0, 1, this.bottom + 90 + 48 * this.model.counters.length);
      if (x + this.pen.measureText(label).width < this.left + this.width) this.text(label, "--faint", x + 4, 12, 200);
    }
  }

  /** @type {(time: number, row: number) => [number, number]} */
  middle = (time, row) => [this.x(time), this.y(row) + this.rowHeight / 2];

  drawArrows() {
    const { model, pen } = this;
    const tiles = model.showsArrows ? [...model.pages.values()].flat().map((piece) => piece.answer) : [];
    const inSight = [
      ...new Map(tiles.flatMap((tile) => tile.arrows).map((arrow) => [arrow[0], arrow])).values(),
    ].filter(([, sent, , received]) => Math.max(sent, received) >= model.from && Math.min(sent, received) <= model.to);
    for (this.stride = Math.max(1, ...tiles.map((tile) => tile.stride)); ; this.stride *= 2) {
      this.arrows = inSight.filter(([key]) => key % this.stride === 0);
      if (this.arrows.length <= 200) break;
    }
    pen.strokeStyle = pen.fillStyle = this.ink("--text");
    pen.globalAlpha = this.arrows.length > 50 ? 0.45 : 0.8;
    for (const [, sent, sender, received, receiver] of this.arrows) {
      const [[x0, y0], [x1, y1]] = [this.middle(sent, sender), this.middle(received, receiver)];
      const angle = Math.atan2(y1 - y0, x1 - x0);
      pen.beginPath();
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
      pen.stroke();
      pen.beginPath();
      pen.moveTo(x1, y1);
      for (const side of [-0.4, 0.4]) pen.lineTo(x1 - 7 * Math.cos(angle + side), y1 - 7 * Math.sin(angle + side));
      pen.fill();
    }
    pen.globalAlpha = 1;
  }

  drawPath() {
    const runs = this.model.path.flatMap(({ from, bin, answer }) =>
      answer.runs.map(([first, limit, row]) => [this.edge(from + first * bin), this.edge(from + limit * bin), row]),
    );
    /** @type {(row: number) => number} */
    const level = (row) => this.y(row) + this.rowHeight - (this.rowHeight > 40 ? 12 : 2);
    for (const [i, [x0, x1, row]] of runs.entries()) {
      this.box("--page", x0, level(row) - 3, x1 - x0, 5);
      this.box("--severe", x0, level(row) - 2, Math.max(1, x1 - x0), 3);
      // Links between stretches of a pixel or two would hide the rows.
      const before = runs[i - 1];
      if (before && x1 - before[0] > 12)
        this.box("--severe", x0, level(before[2]), 1, level(row) - level(before[2]), 0.8);
    }
  }

  /** @type {(x: number, y: number) => string[]} the tooltip for a point */
  tell(x, y) {
    for (const [, sent, sender, received, receiver, bytes] of x < this.left ? [] : this.arrows) {
      const [[x0, y0], [x1, y1]] = [this.middle(sent, sender), this.middle(received, receiver)];
      const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2);
      if (along >= 0 && along <= 1 && Math.hypot(x0 + along * (x1 - x0) - x, y0 + along * (y1 - y0) - y) < 2.5) {
        const [a, b] = [sent, received].map((time) => timelineInstant(time, Math.abs(received - sent)));
        return [bytes ? `Message of ${amount(bytes, "By")}` : "Message", `sent at ${a}, received at ${b}`];
      }
    }
    const band = this.bands.findLast((band) => y >= band.y && y < band.y + band.height);
    return y < this.top ? ["Drag here to select an interval"] : (band?.tell(this.time(x), y) ?? []);
  }
}
