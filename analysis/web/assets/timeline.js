/** @type {(model: TimelineModel, press: (key: string) => void) => {bars: HTMLElement[], update: (picture: TimelinePicture) => void}} */
function timelineToolbar(model, press) {
  /** @type {(key: string, text: string, title: string) => HTMLButtonElement} */
  const button = (key, text, title) =>
    Object.assign(el("button", { type: "button", title: `${title} (${key})` }, text), { onclick: () => press(key) });
  /** @type {(name: string) => HTMLInputElement} */
  const toggle = (name) => {
    const box = el("input", { type: "checkbox" });
    box.onchange = () => state.set({ [name]: box.checked ? "" : "off" });
    return box;
  };
  const [path, arrows] = [toggle("critical"), toggle("arrows")];
  const [length, thinned] = [el("span", { id: "timeline-path" }), el("span", { id: "timeline-thinned" })];
  const toSelection = button("z", "Zoom to selection", "Zoom to the selection");
  const options = model.run.counters.map(({ name }, i) => el("option", { value: i }, name));
  const counters = el("select", { "aria-label": "Show or hide a counter", hidden: options.length === 0 });
  counters.append(el("option", { value: "" }, "Counters…"));
  for (const option of options) counters.append(option);
  counters.onchange = () => {
    const i = Number(counters.value);
    const chosen = model.counters.includes(i)
      ? model.counters.filter((c) => c !== i)
      : [...model.counters, i].slice(-4);
    counters.value = "";
    state.set({ counters: chosen.join("_") || "none" });
  };
  const hint = "Wheel zooms, drag pans, Shift-drag selects. Keys: + − 0, arrows, [ ] s z Esc";
  const { working, notes } = model.run;
  const legend = working
    .slice(0, 5)
    .map((name) => el("span", { title: name }, timelineSwatch(model, name, false), name));
  const bars = [
    el(
      "div",
      { class: "toolbar" },
      el(
        "span",
        {},
        button("+", "+", "Zoom in"),
        " ",
        button("-", "−", "Zoom out"),
        " ",
        button("0", "All", "The whole run"),
      ),
      toSelection,
      el("label", {}, path, el("i", { class: "swatch path" }), "Critical path", length),
      el("label", { hidden: model.run.messages === 0 }, arrows, " Messages", thinned),
      counters,
      el("span", { class: "faint hint" }, hint),
    ),
    el(
      "div",
      { class: "toolbar legend" },
      ...legend,
      el(
        "span",
        {},
        timelineSwatch(model, "", false),
        working.length > 5 ? "other work, or work among waiting" : "work among waiting",
      ),
      el("span", {}, timelineSwatch(model, "", true), "waiting"),
    ),
    el("div", { class: "toolbar notes", hidden: notes.length === 0 }, notes.join("; ")),
  ];
  /** @param {TimelinePicture} picture */
  const update = (picture) => {
    [path.checked, arrows.checked, toSelection.disabled] = [model.showsPath, model.showsArrows, !model.selection];
    const seconds = model.path[0]?.answer.seconds;
    length.textContent = seconds === undefined ? "" : ` (${amount(seconds, "s")})`;
    length.dataset.seconds = String(seconds);
    length.closest("label")?.toggleAttribute("hidden", seconds === 0);
    thinned.textContent = picture.stride > 1 ? ` (about 1 in ${amount(picture.stride, "")} drawn)` : "";
    for (const [i, option] of options.entries()) {
      const text = (model.counters.includes(i) ? "✓ " : "") + model.run.counters[i].name;
      if (option.textContent !== text) option.textContent = text;
    }
  };
  return { bars, update };
}

views.set("timeline", {
  title: "Timeline",
  async mount(root) {
    const model = new TimelineModel(await ask("timeline"));
    const canvas = el("canvas", { tabindex: 0, role: "img", "aria-label": "Timeline; the tables below sum it up" });
    const picture = new TimelinePicture(canvas, model);
    const [extent, tables] = [el("div"), el("div", { class: "tables" })];
    const scroller = el("div", { class: "scroller", tabindex: -1 }, extent);
    const failure = el("div", { class: "toolbar notes", role: "alert", hidden: true });
    const keys = timelineKeys(picture);
    /** @param {string} key */
    const press = (key) => {
      keys[key]();
      moved(true);
    };
    const toolbar = timelineToolbar(model, press);
    root.append(...toolbar.bars, failure, el("div", { class: "picture" }, canvas, scroller), tables);

    let scrolled = 0;
    const draw = () => {
      if (root.hidden) return;
      picture.draw();
      toolbar.update(picture);
      scroller.style.height = `${picture.bottom - picture.top}px`;
      extent.style.height = `${model.run.rows * picture.rowHeight}px`;
      scroller.scrollTop = model.row * picture.rowHeight;
      scrolled = scroller.scrollTop;
    };

    // A gesture stretches the tiles at hand at once. Browsers limit how often the URL may change.
    let [unwritten, frame] = [0, 0];
    /** @param {boolean} finished */
    const moved = (finished) => {
      picture.layOut();
      if (finished) {
        clearTimeout(unwritten);
        unwritten = 0;
        return model.writeState();
      }
      unwritten ||= setTimeout(moved, 80, true);
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(draw);
    };
    listenToTimelinePointer(picture, moved);
    scroller.onscroll = () => {
      if (scroller.scrollTop === scrolled || root.hidden) return;
      model.row = scroller.scrollTop / picture.rowHeight;
      moved(false);
    };
    addEventListener("keydown", (event) => {
      const elsewhere = root.hidden || event.target instanceof HTMLSelectElement;
      if (elsewhere || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
      event.preventDefault();
      press(event.key);
    });

    // What comes after the picture never holds up the next one: each runs once at a time, and again if it is stale.
    let running = 0;
    /** @type {(load: () => Promise<void>) => () => Promise<void>} */
    const inBackground = (load) => {
      let wanted = 0;
      return async () => {
        if (wanted++ > 0) return;
        root.ariaBusy = String(++running > 0);
        while (wanted > 0) {
          const seen = wanted;
          await load().catch((error) => Object.assign(failure, { hidden: false, textContent: error.message }));
          wanted -= seen;
        }
        root.ariaBusy = String(--running > 0);
      };
    };
    const extras = [
      async () => {
        const summary = await model.loadSummary();
        tables.replaceChildren(timelineRegionTable(model, summary), timelineMatrix(summary.matrix));
      },
      // One analysis after the other, which leaves a processor for zooming.
      async () => {
        const drawn = model.path;
        await model.loadPath(picture.width);
        if (model.path.some((piece, i) => piece.answer !== drawn[i]?.answer)) draw();
        if (model.curves) return;
        model.curves = await ask("timeline-curves");
        draw();
      },
    ].map(inBackground);

    return async () => {
      if (!unwritten) model.readState();
      picture.layOut();
      const path = model.path.length > 0 && model.loadPath(picture.width);
      await Promise.all([model.loadPicture(picture.width, picture.rowsInSight), path]);
      draw();
      for (const load of extras) load();
    };
  },
});
