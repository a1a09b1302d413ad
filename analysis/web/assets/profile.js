views.set("profile", {
  title: "Profile",
  async mount(root) {
    /** @type {{metrics: {name: string, unit: string}[] | null, first: number, locations: number, sources: boolean}} */
    const about = await ask("profile-metrics");
    const metrics = about.metrics ?? [];
    if (metrics.length === 0) {
      root.append(el("p", { class: "toolbar" }, "This profile has no metrics."));
      return async () => {};
    }
    const list = newOutline("profile-metrics", "Metrics", (metric) => state.set({ metric }));
    const totals = metrics.map(() => el("span", { class: "number value faint" }, "…"));
    const calls = newCallsPane();
    const places = about.locations > 1 ? newPlacesPane(about.locations) : undefined;
    const source = newSourcePane(about.sources);
    root.append(
      el("section", { class: "pane metrics" }, el("header", {}, el("h2", {}, "Metrics")), list.element),
      calls.element,
      places?.element ?? "",
      source.element,
    );

    /** @type {(metric: number) => Promise<void>} */
    const fillTotal = async (metric) => {
      /** @type {number | null} */
      const total = await askProfile("total", { metric }).catch((error) => {
        totals[metric].title = error.message;
        return null;
      });
      totals[metric].textContent = amount(total, metrics[metric].unit);
      totals[metric].dataset.value = String(total ?? "");
      totals[metric].classList.toggle("faint", !total);
    };
    // One at a time, and after the first picture: a trace's wait states take a pass over its events.
    const fillTotals = async () => {
      // This has the server index the functions before Flat or Callers is clicked.
      askProfile("callers", { metric: about.first, by: "self", under: "", page: 0 }).catch(() => {});
      for (const metric of metrics.keys()) await fillTotal(metric);
      list.element.ariaBusy = "false";
    };

    return async () => {
      const index = Number(state.get("metric") || about.first);
      const rows = metrics.map(({ name }, i) => ({ id: String(i), level: 1, name, hint: name, cells: [totals[i]] }));
      list.draw(rows, String(index));
      if (!metrics[index]) throw new Error(`this run has no metric "${state.get("metric")}"`);
      const metric = { index, ...metrics[index] };
      const call = await calls.update(metric);
      source.update(metric, call?.row);
      await places?.update(metric, call);
      if (list.element.ariaBusy === null) {
        list.element.ariaBusy = "true";
        calls.tree.focus({ preventScroll: true });
        fillTotals();
      }
    };
  },
});
