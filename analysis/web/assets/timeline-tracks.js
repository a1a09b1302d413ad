/** @type {(picture: TimelinePicture, y: number, height: number) => void} */
function drawTimelineCurves(picture, y, height) {
  const { pen, model } = picture;
  picture.box("--line", 0, y - 2, picture.left + picture.width, 1);
  picture.text("Efficiency", "--text", 12, y + 10, 100);
  if (!model.curves?.windows.length) {
    const why = model.curves ? model.curves.problem || "none for this run" : "computing…";
    picture.text(why, "--faint", picture.left + 8, y + height / 2, picture.width - 16);
    return;
  }
  const { windows } = model.curves;
  /** @type {(share: number) => number} */
  const level = (share) => y + 6 + (1 - share) * (height - 12);
  picture.text("100%", "--faint", picture.left - 38, level(1) + 2, 40);
  picture.text("0", "--faint", picture.left - 12, level(0), 40);
  for (const share of [0, 0.5, 1]) picture.box("--line", picture.left, Math.round(level(share)), picture.width, 1, 0.6);
  for (const [i, { name, ink, dash }] of [...timelineFactors.entries()].reverse()) {
    pen.save();
    pen.strokeStyle = picture.ink(ink);
    pen.lineWidth = i === 0 ? 1.5 : 2.5;
    pen.setLineDash(dash);
    pen.beginPath();
    pen.moveTo(12, y + 27 + 15 * i);
    pen.lineTo(30, y + 27 + 15 * i);
    pen.stroke();
    picture.text(name, "--faint", 36, y + 27 + 15 * i, 100);
    picture.clipped(picture.left, y, picture.width, height, () => {
      pen.beginPath();
      for (const [w, { from, to, factors }] of windows.entries()) {
        const share = factors[i];
        if (share === null) continue;
        pen[windows[w - 1]?.factors[i] === null ? "moveTo" : "lineTo"](picture.edge(from), level(share));
        pen.lineTo(picture.edge(to), level(share));
      }
      pen.stroke();
    });
    pen.restore();
  }
  /** @type {(time: number) => string[]} */
  const tell = (time) => {
    const w = windows.find(({ from, to }) => from <= time && time < to);
    if (!w) return [];
    const title = `From ${timelineInstant(w.from, w.to - w.from)} to ${timelineInstant(w.to, w.to - w.from)}`;
    return [title, ...timelineFactors.map(({ name }, i) => `${name} ${percent(w.factors[i])}`)];
  };
  picture.bands.push({ y, height, tell });
}

/** @type {(picture: TimelinePicture, index: number, y: number, height: number) => void} */
function drawTimelineCounter(picture, index, y, height) {
  const { model } = picture;
  const { name, unit, rate } = model.run.counters[index];
  const points = (model.points.get(index) ?? [])
    .flatMap(({ from, bin, answer }) =>
      answer.map(([a, b, least, most]) => ({ from: from + a * bin, to: from + b * bin, least, most })),
    )
    .filter(({ from, to }) => to > model.from && from < model.to);
  const low = Math.min(0, ...points.map((point) => point.least));
  const high = Math.max(0, ...points.map((point) => point.most));
  /** @type {(value: number) => number} */
  const level = (value) => Math.round(y + height - 2 - ((value - low) / (high - low || 1)) * (height - 8));
  /** @type {(value: number) => string} */
  const written = (value) => amount(value, unit) + (rate ? "/s" : "");
  const unsaved = model.points.get(index)?.length === 0 ? "not saved in this file" : "no readings here";
  picture.box("--line", 0, y, picture.left + picture.width, 1);
  picture.text(name, "--text", 12, y + 15, picture.left - 18);
  picture.text(points.length ? `up to ${written(high)}` : unsaved, "--faint", 12, y + 31, picture.left - 18);
  picture.clipped(picture.left, y, picture.width, height, () => {
    for (const { from, to, least, most } of points) {
      const [x, width] = [picture.edge(from), picture.edge(to) - picture.edge(from)];
      picture.box("--accent", x, level(least), width, level(0) - level(least), 0.2);
      picture.box("--accent", x, level(most) - 1, width, level(least) - level(most) + 2, least === most ? 1 : 0.6);
    }
  });
  /** @type {(time: number) => string[]} */
  const tell = (time) => {
    const point = points.find(({ from, to }) => from <= time && time < to);
    return point ? [name, [...new Set([point.least, point.most].map(written))].join(" to ")] : [name];
  };
  picture.bands.push({ y, height, tell });
}
