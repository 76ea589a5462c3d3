// Small helpers for building the page. Text from a cluster only ever becomes a text node.

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

function fill(node, ...children) {
  node.replaceChildren(...present(children));
}

// seconds words a length of time as the terminal's tables do.
function seconds(value) {
  if (value == null) return "-";
  if (value < 0) return "-" + seconds(-value);
  const pad = (number, width) => String(number).padStart(width, "0");
  const milliseconds = Math.round(value * 1000), tenths = Math.round(value * 10), whole = Math.round(value);
  if (value < 0.000005) return "0s";
  if (value < 0.01) return Number((value * 1000).toPrecision(2)) + "ms";
  if (milliseconds < 1000) return milliseconds + "ms";
  if (milliseconds < 59995) return value.toFixed(2) + "s";
  if (tenths < 36000) return `${Math.floor(tenths / 600)}m${pad(((tenths % 600) / 10).toFixed(1), 4)}s`;
  return `${Math.floor(whole / 3600)}h${pad(Math.floor((whole % 3600) / 60), 2)}m${pad(whole % 60, 2)}s`;
}

// moment is exact enough to tell two writes apart.
function moment(value) {
  return value < 0.01 ? seconds(value) : Number(value.toFixed(4)) + "s";
}

// tableView gives a row the class that rowClass has for its number.
function tableView({ head, rows, textColumns, omitted, rowClass = () => "" }) {
  if (!rows?.length) return null;
  const line = (tag, cells, className = "") =>
    el("tr", { className }, cells.map((cell, i) => el(tag, { className: i < textColumns ? "" : "number", abbr: head[i] }, cell)));
  return el("div", { className: "scrolls" },
    el("table", { className: head.length > 4 ? "wide" : "" }, el("thead", {}, line("th", head)), el("tbody", {}, rows.map((row, i) => line("td", row, rowClass(i))))),
    omitted > 0 && el("div", { className: "faint" }, `${omitted} earlier conditions are left out.`));
}

// factsView lists [label, value] pairs, without those that have no value.
function factsView(pairs) {
  return el("dl", {}, pairs.filter(([, value]) => value).map(([label, value]) => [el("dt", {}, label), el("dd", {}, value)]));
}

function detailsView(details) {
  return factsView((details ?? []).map((detail) => [detail.label, detail.text]));
}

// folded makes its content only when it is first opened.
function folded(title, content) {
  const details = el("details", {}, el("summary", {}, title));
  details.addEventListener("toggle", () => details.append(...present([content()])), { once: true });
  return details;
}

// firstFrom is the place of the first item whose time is not before the given one.
function firstFrom(items, time) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].at < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function nearest(items, time) {
  const after = Math.min(firstFrom(items, time), items.length - 1);
  return after > 0 && time - items[after - 1].at < items[after].at - time ? after - 1 : after;
}
