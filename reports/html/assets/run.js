// The page of one run, or of two side by side.

async function runsView(summary, places) {
  const runs = places.map((i) => summary.runs[i]);
  const span = new Span(Math.max(...runs.map((run) => run.simulatedSeconds)));
  const panels = await Promise.all(runs.map((run) => runPanel(run, span)));
  const timelines = panels.flatMap((panel) => panel.timeline ?? []);

  const search = el("input", { type: "search", placeholder: "Filter objects and conditions", ariaLabel: "Filter objects and conditions", size: 28 });
  const background = el("input", { type: "checkbox" });
  const filter = () => timelines.forEach((timeline) =>
    timeline.filter({ words: search.value.toLowerCase().split(/\s+/).filter(Boolean), background: background.checked }));
  search.oninput = background.onchange = filter;
  filter();
  // A long keep at the end would squeeze all that happened into a corner.
  span.show(0, 1.1 * Math.max(...timelines.map((timeline) => endOfActivity(timeline.data))) || Infinity);

  const button = (text, onclick) => el("button", { type: "button", onclick }, text);
  const toolbar = el("div", { className: "toolbar" },
    search, el("label", {}, background, " leases, events and nodes"),
    button("Zoom in", () => span.zoom(2)), button("Zoom out", () => span.zoom(0.5)), button("Show all", () => span.show(0, Infinity)),
    besideChoice(summary, places));
  const help = el("p", { className: "faint" },
    "A blue mark is a write, a red cross a failed one, and a red wash an active fault. Click or use the arrow keys to select; " +
    "drag or Shift+arrow to pan; double-click, Ctrl+wheel, + and - to zoom.");
  return {
    nodes: [timelines.length > 0 && [toolbar, help], el("div", { className: "columns runs" }, panels.map((panel) => panel.node))],
    shown: () => timelines.forEach((timeline) => timeline.selectSuspect()),
  };
}

function endOfActivity({ steps, objects }) {
  const awaited = (steps ?? []).filter((step) => step.action !== "keep" || step.state !== "passed").map((step) => step.atSeconds + step.seconds);
  const written = (objects ?? []).filter((object) => !object.background).map((object) => object.writes.at(-1).at);
  return [...awaited, ...written].reduce((a, b) => Math.max(a, b), 0);
}

function besideChoice(summary, [place, beside]) {
  const others = summary.runs.flatMap((run, i) =>
    i !== place && run.timeline != null && run.scenario === summary.runs[place].scenario
      ? el("option", { value: i, selected: i === beside }, `${run.title}: ${run.verdict}`) : []);
  const onchange = (event) => { location.hash = `run=${place}&beside=${event.target.value}`; };
  return others.length > 0 && el("label", {}, "Beside ", el("select", { onchange }, el("option", { value: "" }, "no other run"), others));
}

async function runPanel(run, span) {
  const heading = el("div", {},
    el("h1", { tabIndex: -1 }, run.title),
    el("div", {}, verdictView(run), el("span", { className: "faint" }, ` · ${seconds(run.simulatedSeconds)} · trace ${run.traceHash}`)),
    accountView(run));
  if (run.timeline == null) {
    return { node: el("section", {}, heading, el("p", { className: "warning" }, run.noTimeline ?? "This run has no saved trace.")) };
  }
  const data = await unpack(run.timeline);
  const inspector = el("div", { className: "inspector card" }, "Select a write, a condition or a step in the timeline.");
  const timeline = new Timeline(data, span, (item) => fill(inspector, inspectorView(item, data.logs)));
  const conditions = folded("Timing of every condition", () => conditionsTable(data));
  return { timeline, node: el("section", {}, heading, timeline.node, el("div", {}, inspector, conditions)) };
}

async function unpack(number) {
  const packed = atob(document.getElementById("timeline-" + number).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function conditionsTable(data) {
  const conditions = (data.objects ?? []).flatMap((object) => object.conditions ?? []).sort((a, b) => a.atSeconds - b.atSeconds);
  return tableView({
    head: ["object", "condition", "reason", "time", "since creation", "since action", "since heal", "lag", "flaps"], textColumns: 3,
    rows: conditions.map((c) => [
      c.object, `${c.type}=${c.status}`, c.reason,
      ...[c.atSeconds, c.sinceCreationSeconds, c.sinceStepSeconds, c.sinceHealSeconds, c.lagSeconds].map(seconds), c.flaps,
    ]),
  });
}
