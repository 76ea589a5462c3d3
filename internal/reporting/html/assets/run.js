// The page of one run, or of two side by side.

async function runsView(summary, places, wanted) {
  const runs = places.map((i) => summary.runs[i]);
  const span = new Span(withMargin(Math.max(...runs.map((run) => run.simulatedSeconds))));
  const panels = await Promise.all(places.map((place) => runPanel(summary, place, span)));
  const timelines = panels.flatMap((panel) => panel.timeline ?? []);
  const columns = el("div", { className: "columns runs" }, panels.map((panel) => panel.heading), panels.map((panel) => panel.body));
  if (timelines.length === 0) return { nodes: columns, shown() {} };

  const search = el("input", {
    type: "search", placeholder: "Filter objects and conditions", ariaLabel: "Filter objects and conditions", size: 28, value: wanted.get("filter") ?? "",
  });
  const background = el("input", { type: "checkbox", checked: wanted.has("all") });
  const noMatch = el("span", { className: "warning", role: "status" });
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    timelines.forEach((timeline) => timeline.filter({ words, background: background.checked }));
    fill(noMatch, words.length > 0 && timelines.every((timeline) => timeline.lanes.every((lane) => lane.always)) && "No object or condition matches.");
  };
  const describe = () => ({
    run: keyOf(places[0]), beside: places.length > 1 && keyOf(places[1]), from: Number(span.from.toFixed(6)), to: Number(span.to.toFixed(6)),
    select: timelines.map((timeline) => timeline.mark).join("_"), filter: search.value, all: background.checked,
  });
  const button = (text, onclick) => el("button", { type: "button", onclick }, text);
  // It lies between the accounts and the timelines, so that it is in view together with what it steers.
  panels[0].body.before(el("div", { className: "toolbar" },
    search, noMatch, el("label", {}, background, " leases, events and nodes"),
    button("Zoom in", () => span.zoom(2)), button("Zoom out", () => span.zoom(0.5)), button("Show all", () => span.show(0, Infinity)),
    besideChoice(summary, places, (beside) => { location.hash = addressOf({ ...describe(), beside, select: timelines[0].mark }); }),
    el("div", { className: "faint help" },
      "A blue mark is a write, a red cross a failed one, and a red wash an active fault. Click or use the arrow keys to select; " +
      "drag or Shift+arrow to pan; double-click, Ctrl+wheel, + and - to zoom.")));
  filter();

  const changed = keepAddress(columns, describe);
  const shown = () => {
    // A long keep at the end would squeeze all that happened into a corner.
    span.show(0, 1.1 * Math.max(...timelines.map((timeline) => endOfActivity(timeline.data))) || Infinity);
    const marks = wanted.get("select")?.split("_") ?? [];
    timelines.forEach((timeline, i) => timeline.selectMark(marks[i]) || timeline.selectCause());
    const [from, to] = ["from", "to"].map((key) => parseFloat(wanted.get(key)));
    if (Number.isFinite(to - from) && to > from) span.show(from, to - from);
    if (marks.length > 0) panels.find((panel) => panel.timeline).reveal();
    span.listeners.push(changed);
    search.oninput = background.onchange = () => { filter(); changed(); };
  };
  return { nodes: columns, shown };
}

function endOfActivity({ steps, objects }) {
  const awaited = (steps ?? []).filter((step) => step.action !== "keep" || step.state !== "passed").map((step) => step.atSeconds + step.seconds);
  const written = (objects ?? []).filter((object) => !object.background).map((object) => object.writes.at(-1).at);
  return [...awaited, ...written].reduce((a, b) => Math.max(a, b), 0);
}

function besideChoice(summary, [place, beside], choose) {
  const others = summary.runs.flatMap((run, i) =>
    i !== place && run.timeline != null && run.scenario === summary.runs[place].scenario
      ? el("option", { value: i, selected: i === beside }, `${run.title}: ${run.verdict}`) : []);
  const onchange = (event) => choose(event.target.value && keyOf(Number(event.target.value)));
  return others.length > 0 && el("label", {}, "Beside ", el("select", { onchange }, el("option", { value: "" }, "no other run"), others));
}

function neighboursView(summary, place) {
  const seeds = summary.series.find((series) => series.runs.includes(place))?.runs ?? [], at = seeds.indexOf(place);
  const link = (other, word) => other !== undefined && [" · ", runLink(other, `${word} seed (${summary.runs[other].seed})`)];
  return el("span", { className: "seeds" }, link(seeds[at - 1], "previous"), link(seeds[at + 1], "next"));
}

async function runPanel(summary, place, span) {
  const run = summary.runs[place];
  const heading = el("section", {},
    el("h1", { tabIndex: -1 }, run.title),
    el("div", {}, verdictView(run), el("span", { className: "faint" }, ` · ${seconds(run.simulatedSeconds)} · trace ${run.traceHash}`), neighboursView(summary, place)),
    aboutView(run), accountView(run));
  if (run.timeline == null) {
    return { heading, body: el("p", { className: "warning" }, run.noTimeline ?? "This run has no saved trace.") };
  }
  const data = await unpack(run.timeline);
  if (run.specs) return { heading, body: el("div", {}, el("h2", {}, "Specs: " + run.specs), specsView(run, data.specs ?? [])) };

  const inspector = el("div", { className: "inspector card" }, "Select a write, a condition or a step in the timeline.");
  // Enough of the inspector comes into view to read, and the timeline stays there too.
  const reveal = () => {
    const { top, height } = inspector.getBoundingClientRect();
    scrollBy(0, Math.max(0, top + Math.min(height, 0.38 * innerHeight) - innerHeight));
  };
  const timeline = new Timeline(data, span, run.explanations ?? [], { onSelect: (item) => fill(inspector, inspectorView(item, data.logs)), onChosen: reveal });
  const body = el("div", {}, el("h3", { className: "whose" }, run.title), timeline.node, inspector,
    data.steps?.length > 0 && folded("Every step", () => stepsTable(data.steps)),
    data.rulings?.length > 0 && folded("What held, broke or was not judged", () => rulingsTable(data.rulings)),
    data.objects?.some((object) => object.conditions) && folded("Timing of every condition", () => conditionsTable(data)));
  return { heading, body, timeline, reveal };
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

function stepsTable(steps) {
  return tableView({
    head: ["step", "what", "began", "took"], textColumns: 2, rowClass: (i) => (steps[i].state === "passed" ? "" : "broken"),
    rows: steps.map((step) => [stepLabel(step), `${step.action} ${step.summary}`, seconds(step.atSeconds), seconds(step.seconds)]),
  });
}

function rulingsTable(rulings) {
  return tableView({
    head: ["what", "ruling", "reason"], textColumns: 3, rowClass: (i) => (rulings[i].standing === "broken" ? "broken" : ""),
    rows: rulings.map(({ of, name, standing, reason }) => [name.startsWith(of) ? name : `${of} ${name}`, standing, reason]),
  });
}

// specsView has the failed specs first, and the skipped ones last. The name of each leads to its timeline.
function specsView(run, specs) {
  const rank = (spec) => ["passed", "flaky", "failed"].indexOf(spec.word);
  const sorted = specs.toSorted((a, b) => rank(b) - rank(a));
  const name = (spec) => (spec.page == null ? spec.name : runLink(spec.page, spec.name));
  return [
    run.moreTimelines && el("p", { className: "faint" }, run.moreTimelines),
    tableView({
      head: ["spec", "verdict", "took"], textColumns: 2, rowClass: (i) => (sorted[i].word === "failed" ? "broken" : ""),
      rows: sorted.map((spec) => [
        [name(spec), factsView([["at", spec.place], ["problem", spec.message]])], spec.word, spec.word === "skipped" ? "-" : seconds(spec.seconds),
      ]),
    }),
  ];
}
