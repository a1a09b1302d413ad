{
  /** @type {(id: string) => HTMLElement} */
  const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

  const tabs = setup.views.map((id, i) => {
    const view = /** @type {View} */ (views.get(id));
    const link = el("a", { "data-view": id, title: `Key: ${i + 1}` }, view.title);
    const root = el("section", { id, class: "view", hidden: true });
    /** @type {(() => Promise<void>) | undefined} */
    let update;
    const show = async () => {
      update ??= await view.mount(root);
      await update();
    };
    return { id, link, root, show };
  });

  const isDark = () =>
    (state.get("theme") || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  const flipTheme = () => state.set({ theme: isDark() ? "light" : "dark" });

  const draw = async () => {
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    const current = tabs.find((tab) => tab.id === state.get("view")) ?? tabs[0];
    for (const tab of tabs) {
      if (tab.root.hidden === (tab === current)) tip.hidden = true;
      tab.root.hidden = tab !== current;
      tab.link.href = state.link({ view: tab.id });
      tab.link.ariaCurrent = tab === current ? "page" : null;
    }
    try {
      await current.show();
      part("problem").hidden = true;
    } catch (error) {
      part("problem").textContent = error instanceof Error ? error.message : String(error);
      part("problem").hidden = false;
    }
  };

  // Changes that come while a view is drawing are drawn together afterwards.
  let changes = 0;
  const refresh = async () => {
    if (changes++ > 0) return;
    document.body.ariaBusy = "true";
    while (changes > 0) {
      const seen = changes;
      await draw();
      changes -= seen;
    }
    document.body.ariaBusy = "false";
  };

  part("tabs").append(...tabs.map((tab) => tab.link));
  part("views").append(...tabs.map((tab) => tab.root));
  document.body.append(tip);
  if (setup.details) {
    part("details").textContent = `Saved with less detail than sdectl view serves: ${setup.details.join("; ")}.`;
    part("details").hidden = false;
  }
  part("theme").onclick = flipTheme;
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const tab = tabs[Number(event.key) - 1];
    if (tab) state.set({ view: tab.id }, true);
    else if (event.key === "t") flipTheme();
  });
  addEventListener("hashchange", refresh);
  addEventListener("resize", refresh);
  matchMedia("(prefers-color-scheme: dark)").onchange = refresh;
  refresh();
}
