/**
 * @typedef {{id: string, name: string}} PlaceCell
 * @typedef {{rows: (PlaceCell & {count: number, leaf?: boolean})[] | null, cells: PlaceCell[] | null, perCell: number}} Places
 * @typedef {[value: number | null, heat: number | null]} Heated
 * @typedef {object} PlaceSpread
 * @property {Record<string, Heated>} groups
 * @property {Heated[]} [cells]
 * @property {PlaceCell[]} [peaks]
 * @property {Record<string, number | null>} [stats]
 * @property {PlaceCell} [worst]
 */

/**
 * The right pane: how the chosen row is spread over locations.
 * @param {number} count of locations
 */
function newPlacesPane(count) {
  const { swatch, value, remark, list, lineage, toggled } = profileParts;
  /** @type {Set<string>} */
  let opened = new Set();
  const outline = newOutline("profile-places", "Locations", (id, open) =>
    state.set({ place: id, places: toggled(opened, id, open) }),
  );
  const subject = el("span", { class: "faint hint" });
  const summary = el("div", { id: "profile-spread" });
  const header = el(
    "header",
    {},
    el("h2", {}, `${amount(count, "")} ${count === 1 ? "location" : "locations"}`),
    subject,
  );

  /** @type {(spread: PlaceSpread, places: Places, unit: string) => HTMLElement[]} */
  const heatMap = (spread, places, unit) => {
    const cells = spread.peaks ?? places.cells ?? [];
    const widest = cells.length > 256 ? 50 : cells.length > 64 ? 32 : 16;
    // Whole groups to a line, so that like threads fall in one column.
    const group = (places.perCell === 1 && places.rows?.[0].count) || 1;
    const columns = Math.min(cells.length, widest - (group < widest ? widest % group : 0));
    const map = el("div", {
      class: "map",
      role: "img",
      "aria-label": "Heat map of the locations",
      style: `--columns: ${columns}`,
    });
    cells.forEach((cell, i) => {
      const [x, heat] = spread.cells?.[i] ?? spread.groups[cell.id];
      const box = el("div", {
        class: cell.id === state.get("place") ? "heat chosen" : "heat",
        style: profileParts.heat(heat),
      });
      box.onclick = () => state.set({ place: cell.id });
      box.onpointermove = (event) => showTip(event, cell.name, amount(x, unit));
      map.append(box);
    });
    map.onpointerleave = (event) => showTip(event);
    const top = spread.stats?.min && spread.stats.min < 0 ? "largest" : amount(spread.stats?.max ?? 0, unit);
    const bins = places.perCell > 1 ? `a cell is the greatest of ${places.perCell}` : "";
    return [map, el("div", { class: "legend faint" }, "0", el("span", { class: "ramp" }), top, el("span", {}, bins))];
  };

  /** @type {(spread: PlaceSpread, unit: string) => HTMLElement} */
  const figures = ({ stats = {}, worst }, unit) => {
    /** @type {(name: string, label: string, text: string) => HTMLElement} */
    const figure = (name, label, text) =>
      el("div", {}, el("dt", {}, label), el("dd", { class: name, "data-value": stats[name] ?? "" }, text));
    const link = el("a", { href: state.link({ place: worst?.id ?? "" }) }, worst?.name ?? "");
    return el(
      "dl",
      {},
      figure("imbalance", "max/mean", stats.imbalance?.toFixed(3) ?? "–"),
      ...["min", "median", "mean", "max"].map((name) => figure(name, name, amount(stats[name], unit))),
      el("div", { class: "worst" }, el("dt", {}, "worst"), el("dd", {}, link)),
    );
  };

  /** @type {(metric: ChosenMetric, call: ChosenCall | undefined) => Promise<void>} */
  const update = async (metric, call) => {
    subject.textContent = subject.title = call ? `${call.by} of ${call.row.name}` : "";
    /** @type {(under: string) => Promise<PlaceSpread | null>} */
    const spreadUnder = async (under) =>
      call ? askProfile("spread", { metric: metric.index, ...call.args, under }) : null;
    /** @type {[Places | null, PlaceSpread | null]} */
    const [top, spread] = await Promise.all([askProfile("places", { under: "" }), spreadUnder("")]);
    if (!top || !spread?.stats) {
      const zero = !call || call.row[call.by] === 0;
      summary.replaceChildren(el("p", { class: "faint" }, zero ? "Zero at every location." : profileParts.notSaved));
      if (!top || !spread) return outline.draw([], "");
    } else summary.replaceChildren(figures(spread, metric.unit), ...heatMap(spread, top, metric.unit));

    const open = new Set([...list("places"), ...lineage(state.get("place")).slice(0, -1)]);
    /** @type {(under: string, level: number) => Promise<OutlineRow[]>} */
    const below = async (under, level) => {
      /** @type {Places | null} */
      const members = await askProfile("places", { under });
      const values = top.perCell === 1 ? spread : await spreadUnder(under);
      if (!members || !values) return [remark(level, profileParts.notSaved)];
      const branches = (members.rows ?? []).map(async ({ id, name, count, leaf }) => [
        {
          id,
          level,
          name,
          hint: leaf ? name : `${name}\nthe sum of ${amount(count, "")} locations, coloured by their mean`,
          open: leaf ? undefined : open.has(id),
          cells: [value(values.groups[id][0], metric.unit), swatch(values.groups[id][1])],
        },
        ...(open.has(id) && !leaf ? await below(id, level + 1) : []),
      ]);
      return (await Promise.all(branches)).flat();
    };
    const rows = await below("", 1);
    opened = open;
    outline.draw(rows, state.get("place"));
  };
  return { element: el("section", { class: "pane places" }, header, summary, outline.element), update };
}
