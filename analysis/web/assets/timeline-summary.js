/** @type {(model: TimelineModel, name: string, waits: boolean) => HTMLElement} */
function timelineSwatch(model, name, waits) {
  return el(
    "i",
    waits ? { class: "swatch waits" } : { class: "swatch", style: `background: var(${model.series(name)})` },
  );
}

/** @type {(model: TimelineModel, summary: TimelineSummary) => HTMLElement} */
function timelineRegionTable(model, { from, to, lines, more }) {
  const [wantedFrom, wantedTo] = model.selection ?? [model.from, model.to];
  const exact = wantedFrom === from && wantedTo === to;
  const which = exact ? (model.selection ? "selected" : "in sight") : "the nearest interval that this file holds";
  const rows = lines.map(({ name, waits, seconds, share }) =>
    el(
      "tr",
      { "data-seconds": seconds },
      el("td", { class: "number" }, amount(seconds, "s")),
      el("td", { class: "number" }, percent(share)),
      el("td", { class: "name", title: name }, timelineSwatch(model, name, waits), name),
    ),
  );
  return el(
    "div",
    { id: "timeline-regions", "data-from": from, "data-to": to },
    el(
      "h2",
      {},
      "Time by region ",
      el(
        "span",
        { class: "faint" },
        `${timelineInstant(from, to - from)} to ${timelineInstant(to, to - from)}, ${which}`,
      ),
    ),
    el("table", {}, ...rows),
    el(
      "p",
      { class: "faint" },
      `${more ? `And ${more} shorter ones. ` : ""}Summed over locations, without nested regions.`,
    ),
  );
}

/** @type {(matrix: TimelineMatrix) => HTMLElement} */
function timelineMatrix({ parties, cells, messages, bytes }) {
  if (!parties || !cells) return el("div", { hidden: true });
  const byBytes = bytes > 0 && state.get("matrix") !== "messages";
  /** @type {(messages: number, bytes: number) => string} */
  const both = (n, size) => `${amount(n, "")} message${n === 1 ? "" : "s"}${bytes ? `, ${amount(size, "By")}` : ""}`;
  const most = Math.max(...cells.map((cell) => cell[byBytes ? 3 : 2]));
  const [n, roomy] = [parties.length, parties.length <= 6];
  const every = Math.ceil(n / 8);
  const grid = el("div", { class: "grid", style: `--n: ${n}; --cell: ${roomy ? 72 : Math.floor(340 / n)}px` });
  for (const [i, name] of parties.entries()) {
    if (i % every) continue;
    const first = name.replace(/ to .*/, "");
    const span = Math.min(every, n - i);
    grid.append(el("span", { class: "sender", title: name, style: `grid-area: ${i + 2} / 1 / span ${span}` }, first));
    const column = `grid-area: 1 / ${i + 2} / 2 / span ${span}`;
    grid.append(el("span", { title: name, style: column }, roomy ? first : (first.match(/\d+/)?.[0] ?? "")));
  }
  grid.append(el("div", { class: "ground" }));
  for (const [sender, receiver, count, size] of cells) {
    const style = `grid-area: ${sender + 2} / ${receiver + 2}; --heat: ${15 + (85 * (byBytes ? size : count)) / most}%`;
    const text = roomy ? (byBytes ? amount(size, "By") : amount(count, "")) : "";
    const cell = el("div", { class: "cell", style, "data-messages": count, "data-bytes": size }, text);
    cell.onpointermove = (event) => showTip(event, `${parties[sender]} → ${parties[receiver]}`, both(count, size));
    cell.onpointerleave = (event) => showTip(event);
    grid.append(cell);
  }
  const other = byBytes ? "messages" : "bytes";
  const flip = el("a", { href: state.link({ matrix: byBytes ? "messages" : "" }), hidden: !bytes }, `Show ${other}`);
  return el(
    "div",
    { id: "timeline-matrix" },
    el(
      "h2",
      {},
      "Communication ",
      el("span", { class: "faint" }, `${both(messages, bytes)}; rows send to columns `),
      flip,
    ),
    grid,
  );
}
