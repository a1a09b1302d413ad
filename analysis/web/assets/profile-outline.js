/**
 * @typedef {object} OutlineRow
 * @property {string} id
 * @property {number} level from 1
 * @property {boolean} [open] undefined for a leaf
 * @property {(Node | string)[]} cells before the name
 * @property {string} name
 * @property {string} [hint]
 * @property {boolean} [faint]
 * @property {() => void} [act] for a row that is not chosen, but does something
 */

/**
 * A tree for the mouse and the keyboard. It keeps no state: it reports what the user wants, and is drawn again.
 * @param {string} id
 * @param {string} label
 * @param {(id: string, open?: boolean) => void} choose open is given if it is to change
 */
function newOutline(id, label, choose) {
  const element = el("div", { id, class: "outline", role: "tree", "aria-label": label, tabindex: 0 });
  /** @type {OutlineRow[]} */
  let rows = [];
  let at = -1;
  let scrolledTo = "";

  /** @type {(i: number, open?: boolean) => void} */
  const pick = (i, open) => {
    if (!rows[i]) return;
    at = i;
    if (rows[i].act) rows[i].act();
    else choose(rows[i].id, rows[i].open === undefined ? undefined : open);
  };
  /** @type {(to: number, step: number) => void} passes over rows that only say something */
  const move = (to, step) => {
    let i = Math.max(0, Math.min(rows.length - 1, to));
    while (rows[i] && !rows[i].id && !rows[i].act) i += step;
    pick(i);
  };
  const parent = () => rows.findLastIndex((row, i) => i < at && row.level < rows[at].level);
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowDown: () => move(at + 1, 1),
    ArrowUp: () => move(at - 1, -1),
    PageDown: () => move(at + 15, -1),
    PageUp: () => move(at - 15, -1),
    Home: () => move(0, 1),
    End: () => move(rows.length - 1, -1),
    ArrowRight: () => (rows[at]?.open ? move(at + 1, 1) : pick(at, true)),
    ArrowLeft: () => (rows[at]?.open ? pick(at, false) : pick(parent())),
    Enter: () => pick(at, !rows[at]?.open),
  };
  element.onkeydown = (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  };

  /** @type {(row: OutlineRow, i: number) => HTMLElement} */
  const drawRow = (row, i) => {
    const twist = el("span", { class: "twist", "aria-hidden": "true" });
    const name = el("span", { class: "name" }, row.name);
    const item = el(
      "div",
      {
        id: `${id}-${i}`,
        role: "treeitem",
        class: row.faint ? "faint" : undefined,
        title: row.hint,
        style: `--level: ${row.level}`,
        "data-id": row.id,
        "aria-level": row.level,
        "aria-selected": String(i === at),
        "aria-expanded": row.open === undefined ? undefined : String(row.open),
      },
      el("span", { class: "cells" }, ...row.cells),
      twist,
      name,
    );
    if (row.id || row.act) {
      item.onclick = (event) => pick(i, event.target === twist || event.detail === 2 ? !row.open : undefined);
    }
    return item;
  };

  /** @type {(newRows: OutlineRow[], chosen: string) => void} */
  const draw = (newRows, chosen) => {
    rows = newRows;
    at = chosen ? rows.findIndex((row) => row.id === chosen) : -1;
    element.replaceChildren(...rows.map(drawRow));
    // Deep trees are indented less, so that their names stay in sight.
    const depth = rows.reduce((most, row) => Math.max(most, row.level), 1);
    element.style.setProperty("--indent", `${Math.max(3, Math.min(14, (element.clientWidth * 0.35) / depth))}px`);
    const item = element.children[at];
    if (!item) return element.removeAttribute("aria-activedescendant");
    element.setAttribute("aria-activedescendant", item.id);
    if (scrolledTo === `${chosen} ${at}`) return;
    scrolledTo = `${chosen} ${at}`;
    const [box, frame] = [item.getBoundingClientRect(), element.getBoundingClientRect()];
    const far = box.top > frame.bottom + box.height || box.bottom < frame.top - box.height;
    item.scrollIntoView({ block: far ? "center" : "nearest" });
  };
  return { element, draw };
}

/** @type {Map<string, Promise<unknown>>} */
const profileAnswers = new Map();

/**
 * Asks one of the profile's questions, and remembers the answer.
 * @template T
 * @param {string} question
 * @param {Args} [args]
 * @returns {Promise<T | null>} null if the single file does not hold it
 */
function askProfile(question, args = {}) {
  const key = keyOf(question, args);
  if (profileAnswers.size > 2000) profileAnswers.clear();
  if (!profileAnswers.has(key)) {
    const answer = ask(`profile-${question}`, args).catch((error) => {
      if (error instanceof NotSaved) return null;
      profileAnswers.delete(key);
      throw error;
    });
    profileAnswers.set(key, answer);
  }
  return /** @type {Promise<T | null>} */ (profileAnswers.get(key));
}

const profileParts = {
  /** @type {(heat: number | null) => string} */
  heat: (heat) => `--heat: ${Math.min(1, Math.abs(heat ?? 0))}`,

  /**
   * @param {number | null} heat
   * @returns {HTMLElement}
   */
  swatch: (heat) => el("span", { class: "heat swatch", style: profileParts.heat(heat) }),

  /** @type {(x: number | null, unit: string, kind?: string) => HTMLElement} */
  value: (x, unit, kind = "") => el("span", { class: `number value ${kind}`, "data-value": x ?? "" }, amount(x, unit)),

  /** @type {(level: number, name: string) => OutlineRow} */
  remark: (level, name) => ({ id: "", level, cells: [], name, faint: true }),

  notSaved: "This file does not hold that detail; sdectl view without -o does.",

  /** @type {(name: string) => string[]} a list in the URL */
  list: (name) => state.get(name).split("_").filter(Boolean),

  /** @type {(id: string) => string[]} of an id such as 3.0.7, ending with itself */
  lineage: (id) => (id ? id.split(".").map((_, i, steps) => steps.slice(0, i + 1).join(".")) : []),

  /** @type {(opened: Set<string>, id: string, open?: boolean) => string} for the URL */
  toggled(opened, id, open) {
    if (open) opened.add(id);
    else if (open === false) opened.delete(id);
    return [...opened].join("_");
  },
};
