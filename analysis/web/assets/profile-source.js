/**
 * @typedef {{path?: string, text?: string, missing?: string}} SourceText
 * @typedef {{lines: Record<number, (number | null)[]> | null, hottest: Record<string, number> | null}} SourceLines
 */

/**
 * The source of the chosen row. Line values take a second reading of the profile, so nothing waits for them.
 * @param {boolean} hasRoot whether --sources was given
 */
function newSourcePane(hasRoot) {
  const around = 400;
  const title = el("h2");
  const hint = el("span", { class: "faint hint" });
  const code = el("div", { class: "code", tabindex: 0, role: "region", "aria-label": "Source lines" });
  const element = el("section", { id: "profile-source", class: "pane" }, el("header", {}, title, hint), code);
  code.hidden = !hasRoot;
  let latest = "";

  /** @type {(text: string, values: SourceLines | null, row: CallRow, unit: string) => void} */
  const draw = (text, values, row, unit) => {
    const focus = (row.inner ? row.line : values?.hottest?.[row.name]) || row.line || 1;
    const all = text.replace(/\r?\n$/, "").split(/\r?\n/);
    const from = Math.max(0, focus - around);
    const lines = all.slice(from, focus + around).map((line, i) => {
      const number = from + i + 1;
      const [self, total, heat] = values?.lines?.[number] ?? [];
      const cells =
        total === undefined
          ? []
          : [
              profileParts.value(self, unit, "self"),
              profileParts.value(total, unit, "total"),
              profileParts.swatch(heat),
            ];
      return el(
        "div",
        { class: number === focus ? "chosen" : undefined, "data-line": number },
        el("span", { class: "cells" }, ...cells),
        el("span", { class: "number faint line" }, String(number)),
        el("code", {}, line),
      );
    });
    if (lines.length < all.length) hint.append(` Lines ${from + 1} to ${from + lines.length} of ${all.length}.`);
    code.replaceChildren(...lines);
    code.scrollTop = (lines[focus - from - 1]?.offsetTop ?? 0) - code.clientHeight / 2;
  };

  /** @type {(metric: ChosenMetric, row: CallRow | undefined, key: string) => Promise<void>} */
  const load = async (metric, row, key) => {
    const file = row?.file;
    title.title = file ?? "";
    title.textContent = file
      ? `${file.replace(/^.+(?=(\/[^/]+){2}$)/, "…")}${row.line ? `:${row.line}` : ""}`
      : "Source";
    /** @type {SourceText | null} */
    const source = file && hasRoot ? await askProfile("text", { file }) : null;
    if (key !== latest) return;
    if (!file || !source?.path) {
      code.replaceChildren();
      if (!file) hint.textContent = "The profile names no file for this row.";
      else if (!hasRoot) hint.textContent = "To see its lines, run sdectl view with --sources DIR.";
      else hint.textContent = source?.missing ?? "This page does not hold that file.";
      return;
    }
    title.textContent = source.path;
    const slow = setTimeout(() => {
      if (key !== latest) return;
      hint.textContent = "Reading the lines' values…";
      draw(source.text ?? "", null, row, metric.unit);
    }, 100);
    /** @type {SourceLines | null} */
    const values = await askProfile("lines", { metric: metric.index, file }).finally(() => clearTimeout(slow));
    if (key !== latest) return;
    hint.textContent = values?.lines ? "Self and total of each line, over all contexts." : "No line here has a value.";
    draw(source.text ?? "", values, row, metric.unit);
  };

  /** @type {(metric: ChosenMetric, row: CallRow | undefined) => void} */
  const update = (metric, row) => {
    const key = JSON.stringify([metric.index, row?.name, row?.file, row?.line]);
    if (key === latest) return;
    latest = key;
    element.ariaBusy = "true";
    load(metric, row, key)
      .catch((error) => hint.replaceChildren(error.message))
      .finally(() => {
        if (key === latest) element.ariaBusy = "false";
      });
  };
  return { element, update };
}
