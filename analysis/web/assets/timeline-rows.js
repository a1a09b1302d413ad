/** @typedef {{from: number, to: number, bins: number, location: string, regions: number[], alive: number, waiting: number}} TimelineStretch */

/** @type {(pieces: TimelinePiece<TimelineTile>[], row: number) => TimelineStretch[]} */
function timelineStretches(pieces, row) {
  const stretches = [];
  for (const { from, bin, answer } of pieces) {
    let at = from;
    for (const [bins, stack, alive, waiting] of answer.rows[row]) {
      const { location, regions } = answer.stacks[Math.max(0, stack)];
      const stretch = { from: at, to: at + bins * bin, bins, location, regions, alive, waiting };
      const last = stretches.at(-1);
      const goesOn = at === from && last?.to === at && last.waiting === waiting && last.alive === alive;
      at = stretch.to;
      if (stack < 0) continue;
      if (goesOn && last.location === stretch.location && `${last.regions}` === `${stretch.regions}`) last.to = at;
      else stretches.push(stretch);
    }
  }
  return stretches;
}

/** @type {(picture: TimelinePicture) => CanvasPattern | string} */
function timelineHatch(picture) {
  const cell = new OffscreenCanvas(6, 6);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (cell.getContext("2d"));
  pen.fillStyle = picture.ink("--timeline-wait");
  pen.fillRect(0, 0, 6, 6);
  pen.fillStyle = picture.ink("--timeline-hatch");
  for (let i = 0; i < 6; i++) pen.fillRect(i, 5 - i, 1, 1);
  return picture.pen.createPattern(cell, "repeat") ?? "";
}

/** @param {TimelinePicture} picture */
function drawTimelineRows(picture) {
  const { model, rowHeight } = picture;
  const hatch = timelineHatch(picture);
  for (let row = Math.floor(model.row); row < model.run.rows && picture.y(row) < picture.bottom; row++) {
    const [y, pieces] = [picture.y(row), model.pages.get(Math.floor(row / timelineTile.rows))];
    if (pieces?.length === 0)
      picture.text("not saved in this file", "--faint", picture.left + 8, y + rowHeight / 2, 200);
    if (!pieces?.length) continue;
    const name = pieces[0].answer.names[row % timelineTile.rows];
    const stretches = timelineStretches(pieces, row % timelineTile.rows);
    picture.text(name, "--text", 12, y + rowHeight / 2, picture.left - 18);
    picture.clipped(picture.left, y, picture.width, rowHeight, () => drawTimelineRow(picture, stretches, y, hatch));
    /** @type {(time: number) => string[]} */
    const tell = (time) => {
      const stretch = stretches.find(({ from, to }) => from <= time && time < to);
      return time < model.from || !stretch ? [name] : timelineTip(model, stretch, time);
    };
    picture.bands.push({ y, height: Math.min(rowHeight, picture.bottom - y), tell });
  }
}

/** @type {(model: TimelineModel, stretch: TimelineStretch, time: number) => string[]} */
function timelineTip(model, stretch, time) {
  const [inner, ...outer] = stretch.regions.map((region) => model.run.regions[region]).reverse();
  const lines = [inner ? `${inner.full}${inner.waits ? " (waiting)" : ""}` : "(outside regions)"];
  lines.push(...outer.map((region) => `in ${region.full}`));
  lines.push(`${stretch.location}, at ${timelineInstant(time, model.to - model.from)}`);
  if (stretch.bins < 4 || stretch.alive < timelineTile.shares || stretch.waiting % timelineTile.shares) {
    lines.push(
      `This dominates here, with about ${Math.round((100 * stretch.waiting) / timelineTile.shares)}% waiting.`,
    );
  }
  return lines;
}

/**
 * Outer regions are bands at the top, and the innermost fills the rest.
 * @type {(picture: TimelinePicture, stretches: TimelineStretch[], y: number, hatch: CanvasPattern | string) => void}
 */
function drawTimelineRow(picture, stretches, y, hatch) {
  const { model, pen } = picture;
  const height = picture.rowHeight - (picture.rowHeight > 24 ? 4 : 1);
  const roomy = height >= 15 * model.run.depth;
  const band = roomy ? 15 : Math.max(1, Math.floor(height / 2 / model.run.depth));
  /** @type {{x0: number, x1: number, y: number, region: number, inner: boolean}[]} */
  const labels = [];
  /** @type {typeof labels} by depth */
  const open = [];
  for (const { from, to, regions, alive, waiting } of stretches) {
    const [x0, x1] = [picture.edge(from), picture.edge(to)];
    if (to <= model.from || from >= model.to || x1 === x0) continue;
    pen.globalAlpha = Math.max(0.3, alive / timelineTile.shares);
    for (const [depth, index] of (regions.length ? regions : [-1]).entries()) {
      const [region, inner, top] = [model.run.regions[index], depth >= regions.length - 1, y + depth * band];
      pen.fillStyle = region?.waits ? hatch : picture.ink(model.series(region?.name ?? "(outside regions)"));
      pen.fillRect(x0, top, x1 - x0, inner ? y + height - top : band - (roomy ? 1 : 0));
      if ((!inner && !roomy) || alive < timelineTile.shares) continue;
      if (open[depth]?.region === index && open[depth].x1 === x0 && (roomy || open[depth].inner)) open[depth].x1 = x1;
      else {
        open[depth] = {
          x0,
          x1,
          y: roomy || y + height - top > 24 ? top + 8 : (top + y + height) / 2,
          region: index,
          inner,
        };
        labels.push(open[depth]);
      }
    }
    pen.globalAlpha = 1;
    const below = y + Math.max(0, regions.length - 1) * band;
    // Where work dominates, the waiting among it still gets its share of the height, and the other way round.
    if (waiting > 0 && waiting < alive) {
      const waits = model.run.regions[regions[regions.length - 1]]?.waits;
      const minor = Math.round(((y + height - below) * (waits ? alive - waiting : waiting)) / alive);
      pen.fillStyle = waits ? picture.ink("--timeline-other") : hatch;
      pen.fillRect(x0, waits ? below : y + height - minor, x1 - x0, minor);
    } else if (x1 - x0 > 6) picture.box("--page", x0, below, 1, y + height - below, 0.6);
  }
  for (const label of labels) {
    const region = model.run.regions[label.region];
    const [x, room] = [Math.max(label.x0, picture.left) + 4, label.x1 - Math.max(label.x0, picture.left) - 8];
    if (!region || room < 20) continue;
    let name = pen.measureText(region.name).width > room ? region.name.replace(/^.*?::/, "") : region.name;
    if (roomy && pen.measureText(name).width > room && room > 36) name = `${name.slice(0, room / 7 - 1)}…`;
    picture.text(name, region.waits ? "--text" : "--timeline-label", x, label.y, room);
  }
}
