// The first page: every scenario, with its variants side by side.

function summaryView(summary) {
  const byScenario = Map.groupBy(summary.series, (series) => series.scenario);
  const trouble = (group) => group.some((series) => isTroubled(summary, series));
  const scenarios = [...byScenario].sort(([, a], [, b]) => trouble(b) - trouble(a));
  return [
    (summary.warnings ?? []).map((warning) => el("p", { className: "warning" }, "Warning: " + warning)),
    (summary.doubts ?? []).map((doubt) => el("p", { className: "warning" }, `${doubt.label}: ${doubt.text}`)),
    scenarios.length > 1 && overview(summary, scenarios.flatMap(([, group]) => group)),
    scenarios.map(([name, group]) => el("section", {},
      el("h1", { tabIndex: -1 }, name),
      group.length > 1 && el("p", {}, el("a", { href: `#run=${group[0].endings[0]}&beside=${group[1].endings[0]}` },
        `Timelines of ${group[0].name} and ${group[1].name}, side by side`)),
      el("div", { className: "columns" }, group.map((series) => seriesCard(summary, series))))),
  ];
}

function isTroubled(summary, series) {
  return series.endings.some((i) => !["passed", "reproduced"].includes(summary.runs[i].verdict)) ||
    (series.budgets ?? []).some((budget) => budget.exceeded);
}

function overview(summary, allSeries) {
  return tableView({
    head: ["scenario", "verdicts"], textColumns: 2,
    rows: allSeries.map((series) => [
      el("a", { href: "#run=" + series.endings[0] }, series.name),
      el("span", { className: isTroubled(summary, series) ? "verdict" : "" }, series.tally),
    ]),
  });
}

function seriesCard(summary, series) {
  return el("article", { className: "card" },
    el("h2", {}, series.name, series.runs.length > 1 && el("span", { className: "faint" }, "  " + series.tally)),
    (series.budgets ?? []).map((budget) => el("p", { className: budget.exceeded ? "verdict" : "faint" }, budget.text)),
    series.endings.map((i) => [
      el("div", {}, verdictView(summary.runs[i]), " · ", el("a", { href: "#run=" + i }, "timeline of seed " + summary.runs[i].seed)),
      accountView(summary.runs[i]),
    ]),
    tableView(series.awaits),
    (series.spreads ?? []).map(histogram),
    tableView(series.conditions),
    series.cost && [el("h3", {}, series.costTitle), tableView(series.cost)],
    series.runs.length > 1 && folded(`All ${series.runs.length} runs`, () => runsTable(summary, series.runs)));
}

function verdictView(run) {
  return [el("span", { className: "verdict " + run.verdict }, run.verdict), run.failedAt && " at " + run.failedAt];
}

// accountView tells why a run was late and how it failed. Awaits that only sat out a timer are folded away.
function accountView(run) {
  const why = (explanation) => el("div", { className: explanation.failed ? "why failed" : "why" },
    el("h3", {}, explanation.question),
    el("ul", {}, explanation.findings.map((finding) => el("li", {}, finding))));
  const { told = [], quiet = [] } = Object.groupBy(run.explanations ?? [], (e) => (e.failed || e.faulted ? "told" : "quiet"));
  return [
    told.sort((a, b) => Boolean(b.failed) - Boolean(a.failed)).map(why),
    factsView((run.details ?? []).map((detail) => [detail.label, detail.text])),
    quiet.length > 0 && folded("Awaits that nothing held up", () => quiet.map(why)),
  ];
}

function runsTable(summary, places) {
  return tableView({
    head: ["seed", "verdict", "trace", "run time", "wall time"], textColumns: 3,
    rows: places.map((i) => {
      const run = summary.runs[i];
      return [el("a", { href: "#run=" + i }, run.seed), verdictView(run), run.traceHash, seconds(run.simulatedSeconds), seconds(run.wallSeconds)];
    }),
  });
}

// histogram shows how one await spreads over seeds. Its samples are in ascending order.
function histogram({ name, seeds, seconds: times }) {
  const binCount = 40, least = times[0], most = times.at(-1);
  if (seconds(least) === seconds(most)) return null;
  const bins = Array.from({ length: binCount }, () => []);
  times.forEach((time, i) => bins[Math.min(binCount - 1, Math.floor(((time - least) / (most - least)) * binCount))].push(i));
  const tallest = Math.max(...bins.map((bin) => bin.length));
  const bars = bins.map((bin) => {
    const title = bin.length ? `${bin.length} near ${seconds(times[bin[0]])}: seeds ${bin.slice(0, 10).map((i) => seeds[i]).join(", ")}` : "";
    const bar = el("div", { title });
    bar.style.height = bin.length ? Math.max(5, (100 * bin.length) / tallest) + "%" : "0";
    return bar;
  });
  return el("figure", {},
    el("figcaption", { className: "faint" }, name),
    el("div", { className: "histogram", role: "img", ariaLabel: `${times.length} seeds, from ${seconds(least)} to ${seconds(most)}` }, bars),
    el("div", { className: "axis" }, el("span", {}, seconds(least)), el("span", {}, `${seconds(most)} (seed ${seeds.at(-1)})`)));
}
