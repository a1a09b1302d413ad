/**
 * @typedef {{index: number, name: string, unit: string}} FlameMetric
 * @typedef {{name: string, before: number, after: number, change: number, growth: number | null, onlyIn: string}} Change
 * @typedef {{whole: Change, rows: Change[]}} Changes
 */

/** @type {(x: number, unit: string) => string} */
const signedAmount = (x, unit) => (x > 0 ? "+" : x < 0 ? "−" : "") + amount(Math.abs(x), unit);

/** @type {(changes: Changes, metric: FlameMetric) => HTMLElement} */
function changesTable(changes, { index, unit }) {
  const headings = ["Own value before", "After", "Change", ""].map((text) => el("th", { class: "number" }, text));
  const rows = changes.rows.map((row) => {
    const growth = (row.change > 0 ? "+" : "−") + percent(row.growth === null ? null : Math.abs(row.growth));
    const relative = { a: "gone", b: "new" }[row.onlyIn] ?? (row.growth === null ? "" : growth);
    const href = state.link({ view: "diff", metric: index, find: row.name, changed: "" });
    return el(
      "tr",
      { "data-name": row.name, "data-value": row.change },
      el("td", { class: "number" }, amount(row.before, unit)),
      el("td", { class: "number" }, amount(row.after, unit)),
      el("td", { class: `number ${row.change > 0 ? "grew" : "shrank"}` }, signedAmount(row.change, unit)),
      el("td", { class: "number faint" }, relative),
      el("td", { class: "what" }, el("a", { href, title: row.name }, briefName(row.name))),
    );
  });
  return el("table", { class: "facts" }, el("tr", {}, ...headings, el("th", {}, "Function")), ...rows);
}

/**
 * @param {string} id of the view, which begins the names of its questions
 * @param {string} zoomKey the URL's name for the zoom; the difference has a tree of its own
 * @returns {View["mount"]}
 */
const mountFlame = (id, zoomKey) => async (root) => {
  /** @type {FlameMetric[]} */
  const metrics = await ask(`${id}-metrics`);
  if (metrics.length === 0) {
    const why = id === "diff" ? "The two runs have no metric in common." : "This run has no metrics.";
    root.append(el("p", { class: "toolbar" }, why));
    return async () => {};
  }
  const chooser = el("select", {}, ...metrics.map((m) => el("option", { value: m.index }, m.name)));
  const finder = el("input", { type: "search", placeholder: "Search ( / )", "aria-label": "Search" });
  const found = el("output", { class: "flame-found" });
  const crumbs = el("nav", { class: "toolbar flame-crumbs", "aria-label": "Zoom" });
  const canvas = el("canvas");
  const cursor = el("div", { class: "flame-cursor" });
  const sheet = el("div", { class: "flame-sheet" }, canvas, cursor);
  const keys = "Arrow keys move, Enter zooms in, Esc out";
  const scroller = el("div", { class: "flame-graph", tabindex: 0, role: "application", "aria-label": keys }, sheet);
  const status = el("div", { class: "flame-status", "aria-live": "polite" });
  const changes = el("div", { class: "flame-changes", hidden: id !== "diff" });
  const legend = el("span", { class: "flame-legend faint" });
  if (id === "diff") {
    legend.append(...["shrank", "grew", "gone"].map((kind) => el("span", { class: `flame-${kind}` }, kind)));
  } else legend.append(`Click to zoom. ${keys}.`);
  const toolbar = el("div", { class: "toolbar" }, el("label", {}, "Metric ", chooser), finder, found, legend);
  root.append(toolbar, crumbs, scroller, status, changes);

  let metric = metrics[0];
  /** @type {ReturnType<typeof layOutFlame>} */
  let shown = { path: [], rows: [] };
  /** @type {FlameCell} */
  let chosen;
  /** @type {Map<string, {key: string, answer: unknown}>} */
  const latest = new Map();

  /** @type {<T>(question: string, args: Args) => Promise<T>} */
  const recall = async (question, args) => {
    const key = keyOf(question, args);
    if (latest.get(question)?.key !== key) latest.set(question, { key, answer: await ask(question, args) });
    return /** @type {never} */ (latest.get(question)?.answer);
  };

  /** @type {(cell: FlameCell) => string[]} */
  const describe = ({ box, text }) => {
    const [total, self] = [amount(box.total, metric.unit), amount(box.self, metric.unit)];
    if (!box.before) return [text, `${total}, ${percent(box.total / shown.path[0].box.total)} of all`, `own ${self}`];
    return [
      text,
      `${amount(box.before.total, metric.unit)} → ${total} (${signedAmount(box.before.change, metric.unit)})`,
      `own ${amount(box.before.self, metric.unit)} → ${self}`,
    ];
  };

  /** @type {(cell: FlameCell) => void} */
  const choose = (cell) => {
    chosen = cell;
    const [name, ...values] = describe(cell);
    cursor.style.cssText = `left:${100 * cell.x}%;width:${100 * cell.width}%;top:${cell.row * flameRow}px;height:${flameRow}px`;
    status.replaceChildren(el("b", {}, name), ...values.map((text) => el("span", {}, text)));
    status.dataset.value = String(cell.box.before?.change ?? cell.box.total);
    if (saved && cell.box.more)
      status.append(el("span", { class: "faint" }, "its smallest calls are not in this file"));
    if (id === "flame" && setup.views.includes("profile")) {
      const href = state.link({ view: "profile", metric: metric.index, node: cell.box.node });
      status.append(el("a", { href }, "Show in the profile"));
    }
  };

  /** @type {(node: number) => void} */
  const zoomTo = (node) => {
    if (node !== shown.rows[0][0].box.node) state.set({ [zoomKey]: node || "" }, true);
  };
  /** @type {(event: MouseEvent) => FlameCell | undefined} */
  const pointedAt = (event) => {
    const area = sheet.getBoundingClientRect();
    const x = (event.clientX - area.x) / area.width;
    return shown.rows[Math.floor((event.clientY - area.y) / flameRow)]?.find((c) => c.x <= x && x < c.x + c.width);
  };
  const repaint = () => paintFlame(canvas, shown.rows, scroller.scrollTop, state.get("find").trim().toLowerCase());

  chooser.onchange = () => state.set({ metric: chooser.value }, true);
  finder.oninput = () => state.set({ find: finder.value });
  finder.onkeydown = (event) => {
    if (event.key === "Enter") scroller.focus();
  };
  scroller.onscroll = repaint;
  canvas.onmouseleave = (event) => showTip(event);
  canvas.onmousemove = (event) => {
    const cell = pointedAt(event);
    canvas.style.cursor = cell ? "pointer" : "";
    showTip(event, ...(cell ? describe(cell) : []));
  };
  canvas.onclick = (event) => {
    const cell = pointedAt(event);
    showTip(event);
    if (cell) zoomTo(cell.row === 0 ? cell.box.parent : cell.box.node);
  };
  addEventListener("keydown", (event) => {
    const free =
      event.target === document.body || event.target === scroller || event.target instanceof HTMLAnchorElement;
    if (root.hidden || !chosen || !free || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = shown.rows[chosen.row];
    const moves = new Map([
      ["ArrowLeft", row[row.indexOf(chosen) - 1]],
      ["ArrowRight", row[row.indexOf(chosen) + 1]],
      ["ArrowUp", shown.rows[chosen.row - 1]?.find((cell) => cell.box.node === chosen.box.parent)],
      ["ArrowDown", shown.rows[chosen.row + 1]?.find((cell) => cell.box.parent === chosen.box.node)],
    ]);
    if (moves.has(event.key)) {
      scroller.focus();
      choose(moves.get(event.key) ?? chosen);
      cursor.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && event.target === scroller) zoomTo(chosen.box.node);
    else if (event.key === "Escape") zoomTo(shown.rows[0][0].box.parent);
    else if (event.key === "/") finder.select();
    else return;
    event.preventDefault();
  });

  const showPath = () => {
    const links = shown.path.map(({ box, text }) =>
      el("a", { href: state.link({ [zoomKey]: box.node || "" }), title: text }, briefName(text)),
    );
    if (links.length > 7) links.splice(1, links.length - 6, el("a", {}, "…"));
    crumbs.replaceChildren(...links);
  };

  const showMatches = async () => {
    const text = state.get("find").trim();
    if (document.activeElement !== finder) finder.value = state.get("find");
    if (!text || saved) {
      found.textContent = text && "The share of the matches needs sdectl view without -o.";
      return;
    }
    /** @type {{frames: number, total: number, share: number | null, before: number}} */
    const m = await recall(`${id}-search`, { metric: metric.index, text });
    const total = amount(m.total, metric.unit);
    const size = id === "diff" ? `${amount(m.before, metric.unit)} → ${total}` : `${total}, ${percent(m.share)} of all`;
    found.textContent = m.frames ? `${amount(m.frames, "")} ${m.frames > 1 ? "names" : "name"}: ${size}` : "No match";
    found.dataset.value = String(m.total);
  };

  return async () => {
    metric = metrics.find((m) => String(m.index) === state.get("metric")) ?? metrics[0];
    chooser.value = String(metric.index);
    const [args, node] = [{ metric: metric.index }, Number(state.get(zoomKey)) || 0];
    /** @type {FlamePicture} */
    const picture = await (saved ? ask(`${id}-saved`, args) : recall(id, { ...args, node }));
    if (id === "diff") changes.replaceChildren(changesTable(await recall("diff-changes", args), metric));
    const from = shown.rows[0]?.[0].box.node;
    shown = layOutFlame(picture, node, scroller.clientWidth);
    const top = shown.rows[0][0];
    showPath();
    if (top.box.node !== node) {
      const why = saved ? "is empty, or too small to be in this file" : "has nothing of this metric";
      crumbs.append(el("span", { class: "faint" }, `The chosen call ${why}.`));
    }
    choose(shown.rows[chosen?.row]?.find((cell) => cell.box.node === chosen.box.node) ?? top);
    sheet.style.height = `${shown.rows.length * flameRow}px`;
    canvas.style.height = `${Math.min(scroller.clientHeight, shown.rows.length * flameRow)}px`;
    if (from !== top.box.node) scroller.scrollTop = 0;
    repaint();
    await showMatches();
  };
};

views.set("flame", { title: "Flame graph", mount: mountFlame("flame", "node") });
views.set("diff", { title: "Difference", mount: mountFlame("diff", "changed") });
