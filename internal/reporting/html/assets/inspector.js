// Shows what was selected in a timeline: for a write its request, its diff, and the log lines around it.

function inspectorView(item, logs) {
  const { write, object } = item, request = write?.request;
  return [
    el("h2", { ariaLive: "polite" }, item.title ?? `${object.label}: ${item.failed ? "write failed" : write.what}`, ` at ${moment(item.at)}`),
    factsView([...(item.facts ?? []), ...requestFacts(request), ["fault", write?.fault]]),
    write?.changes && changesView(write.changes),
    logsView(logs ?? [], item.at, request?.from ?? item.caller, request?.name),
  ];
}

function requestFacts(request) {
  if (!request) return [];
  const { verb, resource, name = "", from, controller, by, site, fieldManager, code, error, took } = request;
  return [
    ["request", `${verb} ${resource} ${name}`],
    ["from", controller ? `${controller} in ${from}` : from],
    ["made by", from === "test" && by],
    ["call site", site],
    ["field manager", fieldManager],
    ["answer", `${code || "none"}, after ${seconds(took / 1e9)}`],
    ["error", error],
  ];
}

function changesView(changes) {
  return el("div", { className: "code" }, tableView({
    head: ["field", "before", "after"], textColumns: 3,
    rows: changes.map((change) => [change.path, el("span", { className: "old" }, change.old), el("span", { className: "new" }, change.new)]),
  }));
}

// logsView begins with the caller's log. Its file is named after the replica, with other punctuation.
function logsView(logs, time, caller = "", name = "") {
  if (logs.length === 0) return null;
  const letters = (text) => text.replace(/[^a-z0-9]/gi, "");
  const own = logs.findIndex((log) => [letters(log.process), letters(log.process) + "0"].includes(letters(caller)));
  const lines = el("div", { className: "log code" });
  const choice = el("select", { onchange: () => fill(lines, logLines(logs[choice.value], time, name)) },
    el("option", { value: "", disabled: true, selected: true }, "choose a process"),
    logs.map((log, i) => el("option", { value: i, selected: i === own }, log.process)));
  if (own >= 0) choice.onchange();
  return [el("h3", {}, el("label", {}, "Log of ", choice)), lines];
}

// logLines shows a few lines on each side of the moment, and more on request.
function logLines(log, time, name) {
  const few = 8, more = 50, next = firstFrom(log.lines, time - 0.001);
  const stretch = (from, to) => log.lines.slice(Math.max(0, from), Math.max(0, to)).map((line) =>
    el("div", { className: name && line.text.includes(name) ? "line mentions" : "line" },
      el("b", {}, `${line.at >= time ? "+" : ""}${seconds(line.at - time)}  `), messageFirst(line.text)));
  const button = (text, content) => el("button", { type: "button", onclick: (event) => event.target.replaceWith(...present(content())) }, text);
  const earlier = (to) => to > 0
    ? button("Earlier lines", () => [earlier(to - more), stretch(to - more, to)])
    : log.dropped > 0 && el("div", { className: "faint" }, `The ${log.dropped} lines before these are only in the run's folder.`);
  const later = (from) => from < log.lines.length && button("Later lines", () => [stretch(from, from + more), later(from + more)]);
  return [earlier(next - few), stretch(next - few, next + few), later(next + few)];
}

// messageFirst spares the reader of a JSON log line the search for its message.
function messageFirst(text) {
  const message = /^\{.*?"msg":"((?:[^"\\]|\\.)*)"/.exec(text)?.[1];
  return message ? [message + "  ", el("span", { className: "faint" }, text)] : text;
}
