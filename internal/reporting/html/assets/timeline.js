// Draws lanes on a canvas. Only the rows and the stretch of time in view are drawn, and no pixel twice, so
// the size of a run hardly matters.

const rowHeight = 22, axisHeight = 22, edge = 10, shortestSpan = 0.002;

// Span is the stretch of time in view. Timelines side by side share one.
class Span {
  constructor(end) {
    this.end = Math.max(end, shortestSpan);
    this.listeners = [];
    // focus is the moment that was last selected, in any timeline.
    this.focus = null;
    this.show(0, this.end);
  }

  get length() { return this.to - this.from; }

  show(from, length) {
    const clamped = Math.min(Math.max(length, shortestSpan), this.end);
    this.from = Math.min(Math.max(from, 0), this.end - clamped);
    this.to = this.from + clamped;
    this.tell();
  }

  tell() { this.listeners.forEach((listener) => listener()); }

  // zoom keeps one moment in its place: the given one, or else what is selected, or else the middle.
  zoom(factor, around) {
    if (around === undefined && this.focus !== null) this.reveal(this.focus);
    around ??= this.focus ?? this.from + this.length / 2;
    const length = Math.max(this.length / factor, shortestSpan);
    this.show(around - ((around - this.from) / this.length) * length, length);
  }

  reveal(time) {
    if (time < this.from || time > this.to) this.show(time - this.length / 2, this.length);
  }
}

class Timeline {
  // onSelect gets every item that is selected, and onChosen follows when the reader selected it.
  constructor(data, span, explanations, { onSelect, onChosen }) {
    Object.assign(this, { data, span, explanations, onSelect, onChosen, allLanes: lanesOf(data), lanes: [], selected: null });
    this.canvas = el("canvas");
    this.content = el("div", {}, this.canvas);
    this.node = el("div", {
      className: "timeline", tabIndex: 0, role: "application",
      ariaLabel: "Timeline. The arrow keys move between lanes and writes, plus and minus zoom, and 0 shows all.",
      onscroll: () => this.redraw(), onkeydown: (event) => this.press(event),
    }, this.content);
    this.listenToPointer();
    span.listeners.push(() => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(this.node);
  }

  filter(choice) {
    this.lanes = filterLanes(this.allLanes, choice);
    this.content.style.height = axisHeight + this.lanes.length * rowHeight + "px";
    this.redraw();
  }

  get labelWidth() { return Math.min(250, this.node.clientWidth * 0.3); }
  get pixelsPerSecond() { return (this.node.clientWidth - this.labelWidth - 2 * edge) / this.span.length; }
  timeAt(x) { return this.span.from + (x - this.labelWidth - edge) / this.pixelsPerSecond; }

  // select keeps the given moment, so that moving up and down past long bars does not drift in time.
  select(lane, index, moment) {
    const item = lane?.items[index];
    if (!item) return false;
    this.selected = { lane, index, item, moment: moment ?? item.at };
    const top = this.lanes.indexOf(lane) * rowHeight, room = this.node.clientHeight - axisHeight - rowHeight;
    this.node.scrollTop = Math.min(top, Math.max(this.node.scrollTop, top - room));
    if (!(item.at < this.span.from && item.until > this.span.from)) this.span.reveal(item.at);
    this.span.focus = Math.max(item.at, Math.min(this.selected.moment, item.until ?? item.at));
    this.span.tell();
    this.onSelect(item);
    return true;
  }

  // mark names the selection in the address, whatever the filter.
  get mark() { return this.selected ? `${this.allLanes.indexOf(this.selected.lane)}.${this.selected.index}` : ""; }

  selectMark(mark = "") {
    const [lane, index] = mark.split(".").map((part) => parseInt(part, 10));
    return this.select(this.allLanes[lane], index);
  }

  // selectCause opens what the explanation names first: a write, or else an object, a process, a node or a fault.
  // Without any, it opens the step that failed.
  selectCause() {
    const { call, findings: [sentence = ""] = [] } = this.explanations.find((e) => e.failed) ?? this.explanations.find((e) => e.faulted) ?? {};
    const isCall = (item) => call && item.write?.request?.id === call;
    const called = this.lanes.find((lane) => lane.items.some(isCall));
    if (called) return this.select(called, called.items.findIndex(isCall));
    const words = sentence.split(/[\s"]+/).map((word) => word.replace(/('s|[.,:])$/, ""));
    for (const word of words) {
      const named = this.lanes.find((lane) => lane.name === word);
      if (named) return this.select(named, named.items.length - 1);
    }
    return this.select(this.lanes[0], this.lanes[0].items.findIndex((step) => step.color === "broken"));
  }

  press(event) {
    const { lane = this.lanes[0], index = -1, moment = 0 } = this.selected ?? {};
    const toRow = (offset) => {
      const row = Math.min(Math.max(this.lanes.indexOf(lane) + offset, 0), this.lanes.length - 1);
      this.pick(this.lanes[row], moment);
    };
    const sideways = (direction) => event.shiftKey
      ? this.span.show(this.span.from + (direction * this.span.length) / 4, this.span.length)
      : this.select(lane, index + direction);
    const action = {
      ArrowUp: () => toRow(-1), ArrowDown: () => toRow(1), PageUp: () => toRow(-10), PageDown: () => toRow(10),
      ArrowLeft: () => sideways(-1), ArrowRight: () => sideways(1),
      Home: () => this.select(lane, 0), End: () => this.select(lane, lane.items.length - 1),
      "+": () => this.span.zoom(2), "=": () => this.span.zoom(2), "-": () => this.span.zoom(0.5), 0: () => this.span.show(0, Infinity),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const before = this.selected;
    action();
    if (this.selected !== before) this.onChosen();
  }

  listenToPointer() {
    const dragThreshold = 4, doubleClickTime = 300;
    let press = null, chosen;
    this.canvas.onpointerdown = (event) => {
      clearTimeout(chosen);
      press = { x: event.clientX, from: this.span.from, dragged: false };
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (event) => {
      this.canvas.title = this.laneAt(event.offsetY)?.label ?? "";
      if (!press) return;
      press.dragged ||= Math.abs(event.clientX - press.x) > dragThreshold;
      if (press.dragged) this.span.show(press.from - (event.clientX - press.x) / this.pixelsPerSecond, this.span.length);
    };
    this.canvas.onpointerup = (event) => {
      if (press && !press.dragged && this.laneAt(event.offsetY)) {
        this.pick(this.laneAt(event.offsetY), this.timeAt(event.offsetX));
        // The page must not move between the clicks of a double click.
        chosen = setTimeout(this.onChosen, doubleClickTime);
      }
      press = null;
    };
    this.canvas.onpointercancel = () => { press = null; };
    this.canvas.ondblclick = (event) => this.span.zoom(4, this.timeAt(event.offsetX));
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.span.zoom(Math.exp(-event.deltaY / 200), this.timeAt(event.offsetX));
    }, { passive: false });
  }

  laneAt(y) {
    return y < axisHeight ? undefined : this.lanes[Math.floor((y - axisHeight + this.node.scrollTop) / rowHeight)];
  }

  // pick takes the bar that spans the time, or else the nearest item. Failed writes are drawn on top, so they win.
  pick(lane, time) {
    if (!lane) return;
    const reach = 5 / this.pixelsPerSecond;
    const hit = lane.items.findIndex((item) => (item.failed && Math.abs(item.at - time) <= reach) || (item.at <= time && time < item.until));
    this.select(lane, hit >= 0 ? hit : nearest(lane.items, time), time);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.node.isConnected) new Painter(this).paint();
    });
  }
}

// Painter draws one frame of a timeline.
class Painter {
  constructor(timeline) {
    const { node, canvas, span, labelWidth, pixelsPerSecond } = timeline, scale = devicePixelRatio;
    Object.assign(this, { timeline, span, labelWidth, width: node.clientWidth, height: node.clientHeight, colors: {} });
    this.x = (time) => labelWidth + edge + (time - span.from) * pixelsPerSecond;
    Object.assign(canvas, { width: this.width * scale, height: this.height * scale });
    canvas.style.height = this.height + "px";
    this.pen = canvas.getContext("2d");
    this.pen.scale(scale, scale);
    this.pen.textBaseline = "middle";
    // A canvas knows no CSS variables, so the browser resolves each through a real property.
    for (const name of ["page", "panel", "line", "text", "faint", "link", "bad", "true", "false", "neutral", "broken", "wash"]) {
      canvas.style.color = `var(--${name})`;
      this.colors[name] = getComputedStyle(canvas).color;
    }
  }

  paint() {
    const { lanes, node, data } = this.timeline, ticks = this.ticks();
    for (const fault of data.faults ?? []) {
      const [left, width] = this.extent(fault.atSeconds, endOfFault(fault, withMargin(data.end)));
      this.box("wash", left, 0, width, this.height);
    }
    ticks.forEach((tick) => this.box("line", this.x(tick.at), 0, 0.5, this.height));
    const first = Math.floor(node.scrollTop / rowHeight);
    lanes.slice(first, first + Math.ceil(this.height / rowHeight)).forEach((lane, i) =>
      this.lane(lane, axisHeight + (first + i) * rowHeight - node.scrollTop));
    this.box("panel", 0, 0, this.width, axisHeight);
    const roomy = ticks.filter((tick) => this.x(tick.at) + 7 * tick.label.length < this.width);
    roomy.forEach((tick) => this.write(tick.label, "faint", this.x(tick.at), 0, 80));
  }

  ticks() {
    const wanted = this.span.length / ((this.width - this.labelWidth) / 90), power = 10 ** Math.floor(Math.log10(wanted));
    const steps = wanted < 10 || wanted > 3600 ? [1, 2, 5, 10].map((n) => n * power) : [15, 30, 60, 120, 300, 600, 1800, 3600];
    const step = steps.find((candidate) => candidate >= wanted), ticks = [];
    for (let n = Math.ceil(this.span.from / step); n * step <= this.span.to; n++) {
      const at = n * step, digits = Math.max(0, -Math.floor(Math.log10(step)));
      ticks.push({ at, label: step >= 60 && step % 60 === 0 ? at / 60 + "m" : at.toFixed(digits) + "s" });
    }
    return ticks;
  }

  lane(lane, top) {
    if (lane.items[0]?.until === undefined) this.marks(lane.items, top);
    else lane.items.forEach((item) => this.bar(item, top));
    const { selected } = this.timeline;
    if (selected?.lane === lane) {
      const { at, until } = selected.item, [left, width] = until === undefined ? [this.x(at) - 7, 14] : this.extent(at, until);
      Object.assign(this.pen, { strokeStyle: this.colors.text, lineWidth: 1.5 });
      if (width > 0) this.pen.strokeRect(left, top + 2, width, rowHeight - 4);
    }
    this.box(selected?.lane === lane ? "neutral" : "panel", 0, top, this.labelWidth, rowHeight);
    if (!lane.indented) this.box("line", 0, top, this.width, 1);
    const indent = lane.indented ? 20 : 6;
    this.write(lane.label, lane.indented ? "faint" : "text", indent, top, this.labelWidth - indent - 4);
  }

  bar(item, top) {
    const [left, width] = this.extent(item.at, item.until);
    if (width <= 0) return;
    this.box(item.color, left, top + 3, width, rowHeight - 6);
    this.box("faint", left, top + 3, 1, rowHeight - 6);
    if (width > 30) this.write(item.text, "text", left + 5, top, width - 8);
  }

  marks(items, top) {
    const worked = new Set(), failed = new Set();
    for (let i = firstFrom(items, this.span.from); i < items.length && items[i].at <= this.span.to; i++) {
      (items[i].failed ? failed : worked).add(Math.round(this.x(items[i].at)));
    }
    worked.forEach((x) => this.box("link", x - 1, top + 6, 2, rowHeight - 12));
    Object.assign(this.pen, { strokeStyle: this.colors.bad, lineWidth: 2 });
    this.pen.beginPath();
    for (const x of failed) {
      for (const arm of [-4, 4]) {
        this.pen.moveTo(x - 4, top + rowHeight / 2 - arm);
        this.pen.lineTo(x + 4, top + rowHeight / 2 + arm);
      }
    }
    this.pen.stroke();
  }

  // extent is the left edge and the width of a stretch of time, cut to what is in view.
  extent(from, to) {
    if (to < this.span.from || from > this.span.to) return [0, 0];
    const left = this.x(Math.max(from, this.span.from));
    return [left, Math.max(2, this.x(Math.min(to, this.span.to)) - left)];
  }

  box(color, left, top, width, height) {
    this.pen.fillStyle = this.colors[color];
    this.pen.fillRect(left, top, width, height);
  }

  write(text, color, left, top, room) {
    Object.assign(this.pen, { font: "12px system-ui, sans-serif", fillStyle: this.colors[color] });
    const width = this.pen.measureText(text).width;
    const shown = width <= room ? text : text.slice(0, Math.max(0, Math.floor((text.length * room) / width) - 2)) + "…";
    this.pen.fillText(shown, left, top + rowHeight / 2 + 1);
  }
}
