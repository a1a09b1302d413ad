/** @type {(picture: TimelinePicture, moved: (finished: boolean) => void) => void} */
function listenToTimelinePointer(picture, moved) {
  const { canvas, model } = picture;
  /** @type {{x: number, y: number, time: number, row: number, selects: boolean} | null} */
  let drag = null;
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const { offsetX: x, offsetY: y } = event;
    drag = { x, y, time: picture.time(x), row: model.row, selects: event.shiftKey || y < picture.top };
    canvas.setPointerCapture(event.pointerId);
    showTip(event);
  };
  canvas.onpointermove = (event) => {
    const { offsetX: x, offsetY: y } = event;
    canvas.style.cursor =
      (drag?.selects ?? (event.shiftKey || y < picture.top)) ? "col-resize" : drag ? "grabbing" : "";
    if (!drag) return showTip(event, ...picture.tell(x, y));
    if (drag.selects) model.select(drag.time, picture.time(x));
    else {
      model.pan(drag.time - picture.time(x));
      model.row = drag.row + (drag.y - y) / picture.rowHeight;
    }
    moved(false);
  };
  canvas.onlostpointercapture = (event) => {
    if (drag?.selects && Math.abs(event.offsetX - drag.x) < 3) model.selection = null;
    drag = null;
    moved(true);
  };
  canvas.onpointerleave = (event) => showTip(event);
  canvas.onwheel = (event) => {
    event.preventDefault();
    showTip(event);
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    if (event.shiftKey || event.offsetX < picture.left) model.row += (dy || dx) / picture.rowHeight;
    else if (Math.abs(dx) > Math.abs(dy)) model.pan(picture.time(dx) - picture.time(0));
    else model.zoom(2 ** (dy / (event.ctrlKey ? 60 : 200)), picture.time(event.offsetX));
    moved(false);
  };
}

/** @type {(picture: TimelinePicture) => Record<string, () => unknown>} what each key does */
function timelineKeys(picture) {
  const { model } = picture;
  const middle = () => (model.from + model.to) / 2;
  /** @type {(rows: number) => void} */
  const scroll = (rows) => {
    model.row += rows;
  };
  return {
    "+": () => model.zoom(0.5),
    "=": () => model.zoom(0.5),
    "-": () => model.zoom(2),
    0: () => model.look(model.run.start, model.run.end),
    ArrowLeft: () => model.pan((model.from - model.to) / 5),
    ArrowRight: () => model.pan((model.to - model.from) / 5),
    ArrowUp: () => scroll(-3),
    ArrowDown: () => scroll(3),
    PageUp: () => scroll(-picture.rowsInSight),
    PageDown: () => scroll(picture.rowsInSight),
    "[": () => model.select(middle(), model.selection?.[1] ?? model.to),
    "]": () => model.select(model.selection?.[0] ?? model.from, middle()),
    s: () => model.select(model.from, model.to),
    z: () => model.selection && model.look(model.selection[0], model.selection[1]),
    Escape: () => model.select(0, 0),
  };
}
