/**
 * Times are nanoseconds. The Go package timeline describes these answers.
 * @typedef {{name: string, full: string, waits: boolean}} TimelineRegion
 * @typedef {{name: string, unit: string, rate: boolean, varies: boolean}} TimelineCounter
 * @typedef {{start: number, end: number, top: number, rows: number, depth: number, regions: TimelineRegion[],
 *   working: string[], counters: TimelineCounter[], marks: number[], messages: number, notes: string[]}} TimelineRun
 * @typedef {{names: string[], rows: number[][][], stacks: {location: string, regions: number[]}[],
 *   arrows: number[][], stride: number}} TimelineTile
 * @typedef {{seconds: number, runs: number[][]}} TimelinePath
 * @typedef {{window: number, problem: string, windows: {from: number, to: number, factors: (number | null)[]}[]}} TimelineCurves
 * @typedef {{parties: string[] | null, cells: number[][] | null, messages: number, bytes: number}} TimelineMatrix
 * @typedef {{from: number, to: number, more: number, matrix: TimelineMatrix,
 *   lines: {name: string, waits: boolean, seconds: number, share: number}[]}} TimelineSummary
 */

/**
 * An answer with its place: when it starts, and how long a bin is.
 * @template T
 * @typedef {{from: number, bin: number, answer: T}} TimelinePiece
 */

const timelineTile = { bins: 1024, rows: 32, shares: 16 };

/** What is shown of a trace, and the answers that show it. */
class TimelineModel {
  /** @param {TimelineRun} run */
  constructor(run) {
    this.run = run;
    this.from = run.start;
    this.to = run.end;
    this.row = 0;
    /** @type {number[] | null} */
    this.selection = null;
    /** @type {number[]} */
    this.counters = [];
    this.showsPath = true;
    this.showsArrows = true;
    /** @type {Map<number, TimelinePiece<TimelineTile>[]>} by page of rows; empty if it was not saved */
    this.pages = new Map();
    /** @type {Map<number, TimelinePiece<number[][]>[]>} by counter */
    this.points = new Map();
    /** @type {TimelinePiece<TimelinePath>[]} */
    this.path = [];
    /** @type {TimelineCurves | null} */
    this.curves = null;
    /** @type {Map<string, Promise<unknown>>} */
    this.cache = new Map();
    this.ranks = new Map(run.working.map((name, i) => [name, i]));
  }

  /** @type {(name: string) => string} the variable that holds the colour of work of this name */
  series(name) {
    const rank = this.ranks.get(name);
    return rank === undefined || rank >= 5 ? "--timeline-other" : `--series-${rank}`;
  }

  /** @type {(from: number, to: number) => void} */
  look(from, to) {
    const { start, end } = this.run;
    const length = Math.round(Math.min(Math.max(to - from, 20), end - start));
    this.from = Math.round(Math.max(start, Math.min(from, end - length)));
    this.to = this.from + length;
  }

  /** @type {(factor: number, around?: number) => void} */
  zoom(factor, around = (this.from + this.to) / 2) {
    this.look(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  /** @type {(by: number) => void} */
  pan(by) {
    this.look(this.from + by, this.to + by);
  }

  /** @type {(a: number, b: number) => void} */
  select(a, b) {
    const [from, to] = [Math.max(this.run.start, Math.min(a, b)), Math.min(this.run.end, Math.max(a, b))];
    this.selection = Math.round(from) < Math.round(to) ? [Math.round(from), Math.round(to)] : null;
  }

  readState() {
    /** @type {(text: string, otherwise: number) => number} */
    const number = (text, otherwise) => (text !== "" && Number.isFinite(Number(text)) ? Number(text) : otherwise);
    this.look(number(state.get("from"), this.run.start), number(state.get("to"), this.run.end));
    const [a, b] = state.get("select").split("_");
    this.select(number(a, Number.NaN), number(b ?? "", Number.NaN));
    this.row = number(state.get("row"), 0);
    this.showsPath = state.get("critical") !== "off";
    this.showsArrows = state.get("arrows") !== "off";
    const chosen = state.get("counters") || String(this.run.counters.findIndex((counter) => counter.varies));
    this.counters = chosen
      .split("_")
      .map(Number)
      .filter((i) => this.run.counters[i]);
  }

  writeState() {
    const whole = this.from === this.run.start && this.to === this.run.end;
    state.set({
      from: whole ? "" : this.from,
      to: whole ? "" : this.to,
      select: this.selection?.join("_") ?? "",
      row: Math.round(this.row * 100) / 100 || "",
    });
  }

  /**
   * @template T
   * @param {string} question
   * @param {Args} args
   * @returns {Promise<T>}
   */
  cached(question, args) {
    const key = keyOf(question, args);
    const answer = this.cache.get(key) ?? ask(question, args);
    this.cache.delete(key);
    this.cache.set(key, answer);
    answer.catch(() => this.cache.delete(key));
    if (this.cache.size > 100) this.cache.delete(this.cache.keys().next().value ?? "");
    return /** @type {Promise<T>} */ (answer);
  }

  /**
   * Returns the tiles in sight, with about a bin to a pixel, or else the finest that were saved.
   * @template T
   * @param {string} question
   * @param {Args} args
   * @param {number} pixels
   * @returns {Promise<TimelinePiece<T>[]>}
   */
  async pieces(question, args, pixels) {
    const { from, to, run } = this;
    const finest = Math.max(0, Math.min(run.top, Math.round(Math.log2((to - from) / pixels))));
    for (let level = finest; level <= run.top; level++) {
      const length = 2 ** level * timelineTile.bins;
      const asked = [];
      for (let tile = Math.floor((from - run.start) / length); run.start + tile * length < to; tile++) {
        /** @type {Promise<T>} */
        const coming = this.cached(question, { ...args, level, tile });
        asked.push(coming.then((answer) => ({ from: run.start + tile * length, bin: 2 ** level, answer })));
      }
      try {
        return await Promise.all(asked);
      } catch (error) {
        if (!(error instanceof NotSaved)) throw error;
      }
    }
    return [];
  }

  /** @type {(pixels: number, rows: number) => Promise<void>} */
  async loadPicture(pixels, rows) {
    const pages = [];
    const limit = Math.min(this.run.rows, this.row + rows);
    for (let page = Math.floor(this.row / timelineTile.rows); page * timelineTile.rows < limit; page++)
      pages.push(page);
    /** @type {<T>(question: string, name: string, keys: number[]) => Promise<Map<number, TimelinePiece<T>[]>>} */
    const each = async (question, name, keys) => {
      /** @type {TimelinePiece<any>[][]} */
      const all = await Promise.all(keys.map((key) => this.pieces(question, { [name]: key }, pixels)));
      return new Map(keys.map((key, i) => [key, all[i]]));
    };
    /** @type {[typeof this.pages, typeof this.points]} */
    const loaded = await Promise.all([
      each("timeline-tile", "page", pages),
      each("timeline-counter", "counter", this.counters),
    ]);
    [this.pages, this.points] = loaded;
  }

  /** @type {(pixels: number) => Promise<void>} */
  async loadPath(pixels) {
    if (!this.showsPath) return;
    // Until the analysis is done, one request waits for it, and leaves the browser's other connections to the tiles.
    if (this.path.length === 0) await this.cached("timeline-path", { level: this.run.top, tile: 0 });
    this.path = await this.pieces("timeline-path", {}, pixels);
  }

  /** @returns {Promise<TimelineSummary>} of the selection or what is in sight; in the single file, of the nearest marks */
  loadSummary() {
    let [from, to] = this.selection ?? [this.from, this.to];
    if (saved) {
      /** @type {(marks: number[], time: number) => number} */
      const nearest = (marks, time) => marks.reduce((a, b) => (Math.abs(b - time) < Math.abs(a - time) ? b : a));
      from = nearest(this.run.marks.slice(0, -1), from);
      to = nearest(this.run.marks.slice(this.run.marks.indexOf(from) + 1), to);
    }
    return this.cached("timeline-summary", { from, to });
  }
}

/** @type {(time: number, within: number) => string} with the digits that tell apart times in a stretch of that length */
function timelineInstant(time, within) {
  const [size, unit] = scales.s.find(([least]) => time >= least * 1e9) ?? scales.s[3];
  const digits = Math.max(0, Math.ceil(Math.log10((size * 1e9) / Math.max(1, within / 1000))));
  return time === 0 ? "0" : `${Number((time / size / 1e9).toFixed(digits))}${unit}`;
}
