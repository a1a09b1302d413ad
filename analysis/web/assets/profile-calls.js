/**
 * @typedef {object} CallRow
 * @property {string} id
 * @property {string} name
 * @property {string} [file]
 * @property {number} [line]
 * @property {boolean} [inner]
 * @property {boolean} [leaf]
 * @property {number | null} self
 * @property {number | null} total
 * @property {number | null} selfShare
 * @property {number | null} totalShare
 *
 * @typedef {{rows: CallRow[], more: number}} CallPage
 * @typedef {{index: number, name: string, unit: string}} ChosenMetric
 * @typedef {{row: CallRow, by: "self" | "total", args: Args}} ChosenCall
 */

/** The middle pane: the call tree, the flat list, or the callers. */
function newCallsPane() {
  const { swatch, value, remark, list, lineage, toggled } = profileParts;
  const isTree = () => !["flat", "callers"].includes(state.get("calls"));
  /** @type {() => "self" | "total"} */
  const sortedBy = () => (state.get("by") === "total" ? "total" : "self");
  /** @type {Set<string>} */
  let opened = new Set();
  const outline = newOutline("profile-calls", "Calls", (id, open) => {
    if (isTree()) state.set({ node: id, open: toggled(opened, id, open) });
    else if (state.get("calls") === "flat") state.set({ function: id });
    else state.set({ function: id, chains: toggled(opened, id, open) });
  });

  /** @type {(id: string, text: string, changes: Args, title?: string) => HTMLElement} */
  const button = (id, text, changes, title) => {
    const made = el("button", { id: `profile-${id}`, type: "button", title }, text);
    made.onclick = () => state.set(changes, true);
    return made;
  };
  const modes = {
    tree: button("tree", "Call tree", { calls: "" }),
    flat: button("flat", "Flat", { calls: "flat" }),
    callers: button("callers", "Callers", { calls: "callers" }),
  };
  const sorts = {
    self: button("self", "Self", { by: "" }, "Sort by each function's own cost"),
    total: button("total", "Total", { by: "total" }, "Sort by cost with callees"),
  };
  const hot = button("hot", "Hot path", { node: "", open: "" }, "Follow the costliest calls");
  const sorting = el("span", { class: "switch" }, sorts.self, sorts.total);
  const hint = el("span", { class: "faint hint" });
  const header = el("header", {}, el("span", { class: "switch" }, ...Object.values(modes)), hot, sorting, hint);

  /** @type {(metric: number) => Promise<string[]>} the ids down to the chosen row */
  const chosenPath = async (metric) => {
    if (!isTree()) return lineage(state.get("function")).slice(0, state.get("calls") === "flat" ? 1 : undefined);
    const path = state.get("node") ? await askProfile("node", { node: state.get("node") }) : null;
    if (path) return path;
    if (state.get("node")) hint.textContent = "This file does not hold that context, so here is the hot path.";
    return (await askProfile("node", { node: (await askProfile("hot", { metric })) ?? 0 })) ?? ["0"];
  };

  /** @type {(metric: ChosenMetric) => Promise<ChosenCall | undefined>} */
  const update = async (metric) => {
    const [tree, flat, by] = [isTree(), state.get("calls") === "flat", sortedBy()];
    const mode = tree ? "tree" : state.get("calls");
    for (const [name, made] of Object.entries({ ...modes, ...sorts }))
      made.ariaPressed = String(name === mode || name === by);
    [hot.hidden, sorting.hidden] = [!tree, tree];
    hint.textContent = tree ? "Folded rows include their callees; open rows do not." : "Columns: self, total.";

    const path = await chosenPath(metric.index);
    const open = new Set(flat ? [] : [...list(tree ? "open" : "chains"), ...path.slice(0, -1)]);
    const question = tree ? "callees" : "callers";
    /** @type {Args} */
    const fixed = tree ? { metric: metric.index } : { metric: metric.index, by };
    /** @type {Map<string, ChosenCall>} */
    const shown = new Map();

    /** @type {(row: CallRow, level: number) => OutlineRow} */
    const describe = (row, level) => {
      /** @type {"self" | "total"} */
      const column = tree ? (open.has(row.id) && !row.leaf ? "self" : "total") : by;
      const share = row[`${column}Share`];
      shown.set(row.id, { row, by: column, args: { [tree ? "node" : "function"]: row.id, by: column } });
      const columns = /** @type {("self" | "total")[]} */ (tree ? [column] : ["self", "total"]);
      const place = row.file ? `\n${row.file}${row.line ? `:${row.line}` : ""}` : "";
      return {
        id: row.id,
        level,
        open: flat || row.leaf ? undefined : open.has(row.id),
        name: row.name,
        faint: row.total === 0,
        hint: `${row.name}${place}\ntotal ${amount(row.total, metric.unit)}, self ${amount(row.self, metric.unit)}`,
        cells: [
          ...columns.map((c) => value(row[c], metric.unit, c === column ? c : `${c} faint`)),
          el("span", { class: "number share" }, percent(share)),
          swatch(Math.sqrt(Math.abs(share ?? 0))), // or all but the largest would look alike
        ],
      };
    };

    /** @type {(under: string, level: number) => Promise<OutlineRow[]>} */
    const below = async (under, level) => {
      const mark = `${question}${under}`;
      const pages = 1 + list("more").filter((item) => item === mark).length;
      /** @type {CallRow[]} */
      const rows = [];
      let [more, missing] = [1, false];
      for (let page = 0; page < pages && more > 0 && !missing; page++) {
        /** @type {CallPage | null} */
        const answer = await askProfile(question, { ...fixed, under, page });
        rows.push(...(answer?.rows ?? []));
        [more, missing] = [answer?.more ?? 0, !answer];
      }
      const wanted = (level === 1 || path[level - 2] === under) && path[level - 1];
      if (wanted && more > 0 && !rows.some((row) => row.id === wanted)) {
        /** @type {CallPage | null} */
        const answer = await askProfile(question, { ...fixed, under, only: wanted.split(".").pop() ?? "" });
        rows.push(...(answer?.rows ?? []));
        more -= answer?.rows.length ?? 0;
      }
      const branches = rows.map(async (row) => [
        describe(row, level),
        ...(open.has(row.id) && !row.leaf ? await below(row.id, level + 1) : []),
      ]);
      const all = (await Promise.all(branches)).flat();
      if (missing) all.push(remark(level, profileParts.notSaved));
      else if (more > 0) {
        const act = () => state.set({ more: [...list("more"), mark].join("_") });
        all.push({ ...remark(level, `… ${amount(more, "")} more`), act });
      } else if (all.length === 0) all.push(remark(level, under ? "no callers" : "This metric is zero everywhere."));
      return all;
    };

    // The open rows are asked for together, not one level after another.
    for (const under of open) askProfile(question, { ...fixed, under, page: 0 }).catch(() => {});
    const rows = await below("", 1);
    const chosen = path.findLast((id) => shown.has(id)) ?? rows[0].id;
    opened = open;
    outline.element.dataset.columns = tree ? "1" : "2";
    outline.draw(rows, chosen);
    return shown.get(chosen);
  };
  return { element: el("section", { class: "pane calls" }, header, outline.element), tree: outline.element, update };
}
