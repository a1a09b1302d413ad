{
  /**
   * @typedef {(Node | string)[]} Words
   * @typedef {{lead: Words, body: Node[], notes?: string[] | null, see?: Args}} Finding see is where it can be seen
   * @typedef {{metric: number, name: string, unit: string}} OfMetric
   */

  /** @type {(text: string, to: Args) => HTMLElement} */
  const link = (text, to) => el("a", { href: state.link({ find: "", ...to }), title: text }, briefName(text));
  /** @type {(text: string) => HTMLElement} */
  const bold = (text) => el("b", {}, text);
  /** @type {(text: string) => HTMLElement} */
  const number = (text) => el("td", { class: "number" }, text);
  /** @type {(...words: Words) => HTMLElement} */
  const what = (...words) => el("td", { class: "what" }, ...words);
  /** @type {(name: string, value: number | null, ...cells: Node[]) => HTMLElement} */
  const row = (name, value, ...cells) => el("tr", { "data-name": name, "data-value": String(value) }, ...cells);
  /** @type {(share: number | null) => HTMLElement[]} */
  const bar = (share) => [
    el("td", {}, el("div", { class: "summary-bar" }, el("div", { style: `width:${100 * (share ?? 0)}%` }))),
    number(percent(share)),
  ];
  /** @type {(headings: string[], rows: Node[]) => HTMLElement} the last column is not of numbers */
  const table = (headings, rows) => {
    const cells = headings.map((text, i) => el("th", { class: i < headings.length - 1 && "number" }, text));
    return el("table", { class: "facts" }, el("tr", {}, ...cells), ...rows);
  };

  /** @type {(path: OfMetric & {whole: number, hottest: number, rows: {node: number, name: string, total: number, self: number, share: number}[]}) => Finding} */
  const hotPath = ({ metric, name, unit, whole, hottest, rows }) => {
    const end = rows[hottest];
    const lines = rows.map((step) => {
      const to = link(step.name, { view: "profile", metric, node: step.node });
      const values = [number(amount(step.total, unit)), number(amount(step.self, unit))];
      return row(step.name, step.total, ...bar(step.share), ...values, what(to));
    });
    const folded = lines.length > 8 ? lines.slice(0, -6) : [];
    if (folded.length > 0) {
      const unfold = el("button", { type: "button" }, `Show ${folded.length} outer calls`);
      lines.unshift(el("tr", {}, el("td", { colspan: 4 }), what(unfold)));
      for (const line of folded) line.hidden = true;
      unfold.onclick = () => {
        for (const line of folded) line.hidden = false;
        lines[0].remove();
      };
    }
    const size = `, which has ${percent(end.share)} of all ${name} (${amount(end.total, unit)} of ${amount(whole, unit)}).`;
    return {
      lead: ["The costliest calls lead to ", bold(briefName(end.name)), size],
      body: [table(["", "Share", "Total", "Own", "Call, from the outside in"], lines)],
      see: { view: "flame", metric, node: "" },
    };
  };

  /**
   * @typedef {{node: number, name: string, where: string, max: number, mean: number, excess: number, ratio: number}} Uneven
   * @type {(worst: OfMetric & {locations: number, perRank: boolean, rows: Uneven[]}) => Finding}
   */
  const imbalance = ({ metric, name, unit, locations, perRank, rows }) => {
    const [worst] = rows;
    const lines = rows.map((r) => {
      const values = [r.excess, r.max, r.mean].map((x) => number(amount(x, unit)));
      const to = link(r.name, { view: "profile", metric, node: r.node });
      const place = el("span", { class: "faint" }, ` on ${r.where}`);
      return row(r.name, r.ratio, ...values, number(r.ratio.toFixed(2)), what(to, place));
    });
    const size = `${amount(worst.excess, unit)} more ${name} than the mean of ${amount(locations, "")} ${perRank ? "ranks" : "locations"}`;
    return {
      lead: [bold(briefName(worst.name)), ` is the most uneven: ${worst.where} has ${size}.`],
      body: [table(["Above the mean", "Max", "Mean", "Max/mean", "Function"], lines)],
      see: { view: "profile", metric, node: worst.node },
    };
  };

  const factorNames = [
    ["Load balance", "work is shared unevenly"],
    ["Serialisation", "locations wait for each other's work"],
    ["Transfer", "messages and hand-overs take time"],
  ];

  /** @type {(found: {parallel: number, length: number, over: string, factors: (number | null)[], notes: string[] | null}) => Finding} */
  const efficiency = ({ parallel, length, over, factors, notes }) => {
    const least = Math.min(...factors.map((x) => x ?? 1));
    const blame = least < 0.95 ? ` The largest loss is that ${factorNames[factors.indexOf(least)][1]}.` : "";
    const lines = factorNames.map(([name, why], i) =>
      row(name, factors[i], ...bar(factors[i]), what(name, el("span", { class: "faint" }, ` falls when ${why}`))),
    );
    lines.push(row("Parallel efficiency", parallel, ...bar(parallel), what(bold("Parallel efficiency"))));
    return {
      lead: [bold(percent(parallel)), ` of the time is useful work, in ${amount(length, "s")} over ${over}.${blame}`],
      body: [table([], lines)],
      notes,
      see: { view: "timeline", from: "", to: "" },
    };
  };

  /**
   * @typedef {{text: string, cost: number, share: number, node: number}} Cause
   * @type {(found: {waited: number, unexplained: number, metric: number, rows: Cause[], notes: string[] | null}) => Finding}
   */
  const waits = ({ waited, unexplained, metric, rows, notes }) => {
    const timeline = { view: "timeline", from: "", to: "" };
    const lines = rows.map(({ text, cost, share, node }) => {
      const to = link(text, metric < 0 ? timeline : { view: "profile", metric, node });
      return row(text, cost, ...bar(share), el("td", { class: "summary-sentence" }, to));
    });
    const lead = ["Locations waited ", bold(amount(waited, "s")), " for each other."];
    if (rows.length > 0) lead.push(` The largest cause explains ${percent(rows[0].share)} of it.`);
    if (unexplained >= 0.0005) lead.push(` ${percent(unexplained)} has no cause in the trace.`);
    return { lead, body: [table([], lines)], notes, see: timeline };
  };

  /** @type {(notes: string[]) => Finding} */
  const caveats = (notes) => ({ lead: [], body: [el("ul", {}, ...notes.map((text) => el("li", {}, text)))] });

  /** @type {() => Promise<Finding | null>} */
  const changes = async () => {
    if (!setup.views.includes("diff")) return null;
    const [metric] = /** @type {FlameMetric[]} */ (await ask("diff-metrics"));
    if (!metric) throw new Error("the two runs have no metric in common");
    /** @type {Changes} */
    const found = await ask("diff-changes", { metric: metric.index });
    const { before, after, change, growth } = found.whole;
    const [from, to] = [amount(before, metric.unit), amount(after, metric.unit)];
    const size = bold(growth === null ? to : percent(Math.abs(growth)));
    const verb = `All ${metric.name} ${change > 0 ? "grew" : "shrank"} by `;
    return {
      lead: change === 0 ? [`All ${metric.name} stayed at ${to}.`] : [verb, size, `, from ${from} to ${to}.`],
      body: found.rows.length > 0 ? [changesTable(found, metric)] : [],
      see: { view: "diff", metric: metric.index, changed: "" },
    };
  };

  /** @type {<T>(id: string, word: (found: T) => Finding) => () => Promise<Finding | null>} */
  const asked = (id, word) => async () => {
    const { found, failed } = await ask(`summary-${id}`);
    if (failed) throw new Error(failed);
    return found ? word(found) : null;
  };

  /** @type {(id: string, title: string, find: () => Promise<Finding | null>) => HTMLElement} */
  const card = (id, title, find) => {
    const heading = el("header", {}, el("h2", {}, title));
    const waiting = el("p", { class: "faint" }, "Working it out…");
    const article = el("article", { id: `summary-${id}`, "aria-busy": "true" }, heading, waiting);
    /** @type {(finding: Finding | null) => void} */
    const show = (finding) => {
      if (!finding) return article.remove();
      const { lead, body, notes, see } = finding;
      const remarks = (notes ?? []).map((text) => el("p", { class: "faint" }, `Note: ${text}.`));
      waiting.replaceWith(el("p", { class: "summary-lead" }, ...lead), ...body, ...remarks);
      if (see) heading.append(link(`${views.get(String(see.view))?.title} →`, see));
    };
    find()
      .then(show)
      .catch((error) => waiting.replaceChildren(`This could not be worked out: ${error.message}`))
      .finally(() => article.removeAttribute("aria-busy"));
    return article;
  };

  views.set("summary", {
    title: "Summary",
    async mount(root) {
      const cards = el(
        "div",
        { class: "summary-cards" },
        card("notes", "Lost or estimated", asked("notes", caveats)),
        card("trace-notes", "Lost or estimated in the trace", asked("trace-notes", caveats)),
        card("changes", "Since the earlier run", changes),
        card("hot-path", "Hot path", asked("hot-path", hotPath)),
        card("imbalance", "Imbalance", asked("imbalance", imbalance)),
        card("efficiency", "Efficiency", asked("efficiency", efficiency)),
        card("waits", "Causes of waiting", asked("waits", waits)),
      );
      root.append(cards, el("p", { class: "summary-none faint" }, "This run has no values to summarise."));
      // The links were made once, and the theme may have changed since.
      return async () => {
        for (const a of cards.querySelectorAll("a")) {
          const to = new URLSearchParams(a.hash.slice(1));
          if (state.get("theme")) to.set("theme", state.get("theme"));
          a.hash = String(to);
        }
      };
    },
  });
}
