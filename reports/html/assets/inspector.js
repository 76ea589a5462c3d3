// Shows what was selected in a timeline: for a write its request, its diff, and the log lines around it.

function inspectorView(item, logs) {
  const { write, object } = item, request = write?.request;
  return [
    el("h2", { ariaLive: "polite" }, item.title ?? `${object.label}: ${item.failed ? "write failed" : write.what}`, ` at ${seconds(item.at)}`),
    factsView([...(item.facts ?? []), ...requestFacts(request), ["fault", write?.fault]]),
    write?.changes && changesView(write.changes),
    logsView(logs ?? [], item.at, request?.from ?? item.caller, request?.name),
  ];
}

function requestFacts(request) {
  if (!request) return [];
  const { verb, resource, name = "", from, controller, fieldManager, code, error, took } = request;
  return [
    ["request", `${verb} ${resource} ${name}`],
    ["from", controller ? `${controller} in ${from}` : from],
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
  const lines = el("div", { className: "log code", tabIndex: 0 });
  const choice = el("select", { onchange: () => fill(lines, logLines(logs[choice.value], time, name)) },
    el("option", { value: "", disabled: true, selected: true }, "choose a process"),
    logs.map((log, i) => el("option", { value: i, selected: i === own }, log.process)));
  if (own >= 0) choice.onchange();
  return [el("h3", {}, el("label", {}, "Log of ", choice)), lines];
}

function logLines(log, time, name) {
  const before = 6, after = 8, next = firstFrom(log.lines, time - 0.001);
  return [
    log.dropped > 0 && next === 0 && el("div", { className: "faint" }, `The ${log.dropped} lines before these are only in the run's folder.`),
    log.lines.slice(Math.max(0, next - before), next + after).map((line) =>
      el("div", { className: name && line.text.includes(name) ? "mentions" : "" },
        el("b", {}, `${line.at >= time ? "+" : ""}${seconds(line.at - time)}  `), messageFirst(line.text))),
  ];
}

// messageFirst spares the reader of a JSON log line the search for its message.
function messageFirst(text) {
  const message = /^\{.*?"msg":"((?:[^"\\]|\\.)*)"/.exec(text)?.[1];
  return message ? [message + "  ", el("span", { className: "faint" }, text)] : text;
}
