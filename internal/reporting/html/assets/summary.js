// The first page: every scenario, with its variants side by side.

function summaryView(summary) {
  const byScenario = Map.groupBy(summary.series, (series) => series.scenario);
  const trouble = (group) => group.some((series) => isTroubled(summary, series));
  // A search tells of its findings itself.
  const told = new Set((summary.searches ?? []).flatMap((search) => search.findings ?? []).map((finding) => runOfFinding(summary, finding)));
  const scenarios = [...byScenario].filter(([, group]) => group.some((series) => series.runs.some((i) => !told.has(i))))
    .sort(([, a], [, b]) => trouble(b) - trouble(a));
  return [
    (summary.searches ?? []).map((search) => searchView(summary, search)),
    (summary.warnings ?? []).map((warning) => el("p", { className: "warning" }, "Warning: " + warning)),
    (summary.doubts ?? []).map((doubt) => el("p", { className: "warning" }, `${doubt.label}: ${doubt.text}`)),
    scenarios.length > 1 && !summary.searches && overview(summary, scenarios.flatMap(([, group]) => group)),
    scenarios.map(([name, group]) => el("section", {},
      el("h1", { tabIndex: -1 }, name),
      group.length > 1 && el("p", {}, el("a", { href: addressOf({ run: keyOf(group[0].endings[0]), beside: keyOf(group[1].endings[0]) }) },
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
      runLink(series.endings[0], series.name),
      el("span", { className: isTroubled(summary, series) ? "verdict" : "" }, series.tally),
    ]),
  });
}

function runOfFinding(summary, finding) {
  return summary.runs.findIndex((run) => run.scenario === finding.name || run.description === finding.sentence);
}

// searchView is for chaos, test --faults and audit alike.
function searchView(summary, search) {
  const findingView = (finding) => {
    const place = runOfFinding(summary, finding), run = summary.runs[place];
    const cause = run?.explanations?.find((explanation) => explanation.failed)?.findings[0];
    return el("div", { className: finding.accepted ? "why finding" : "why failed finding" },
      el("h3", {}, run ? runLink(place, finding.name) : finding.name),
      el("p", {}, finding.sentence),
      factsView([
        ["cause", !cause?.startsWith("The cause is unknown") && cause], ["line", finding.line],
        ["replay", finding.replay ?? run?.details?.find((detail) => detail.label === "replay")?.text],
        ["file", finding.file], ["plans", String(finding.plans)], ["accepted", finding.accepted && "yes"],
      ]));
  };
  const findings = search.findings ?? [], survived = search.survived ?? [];
  return el("section", {},
    el("h1", { tabIndex: -1 }, search.title ?? "Search for bugs"),
    findings.length > 0 ? findings.map(findingView) : el("p", {}, "Nothing was found."),
    el("h2", {}, "What was covered"), detailsView(search.summary),
    survived.length > 0 && folded("What the controllers survived", () => el("ul", {}, survived.map((plan) => el("li", {}, plan)))));
}

function seriesCard(summary, series) {
  const places = new Map(series.runs.map((i) => [summary.runs[i].seed, i]));
  const seedLink = (seed) => runLink(places.get(seed), seed);
  const timings = (table) => tableView(table.endsInSeed ? { ...table, rows: table.rows?.map((row) => row.with(-1, seedLink(row.at(-1)))) } : table);
  return el("article", { className: "card" },
    el("h2", {}, series.name, series.runs.length > 1 && el("span", { className: "faint" }, "  " + series.tally)),
    aboutView(summary.runs[series.runs[0]]),
    (series.budgets ?? []).map((budget) => el("p", { className: budget.exceeded ? "verdict" : "faint" }, budget.text)),
    (series.failures ?? []).map((failure) => el("div", { className: "why failed" },
      el("h3", {}, runLink(failure.run, failure.name), failure.flaky && " passed only on a retry"),
      detailsView(failure.details), el("ul", {}, (failure.explanations?.[0].findings ?? []).map((finding) => el("li", {}, finding))))),
    series.endings.map((i) => endingView(summary.runs[i], i)),
    timings(series.awaits),
    (series.spreads ?? []).map((spread) => histogram(spread, seedLink)),
    timings(series.conditions),
    series.specs && folded("Timings of each spec", () => series.specs.map((spec) => [el("h3", {}, spec.name), timings(spec.table)])),
    series.cost && [el("h3", {}, series.costTitle), tableView(series.cost)],
    series.runs.length > 1 && folded(`All ${series.runs.length} runs`, () => runsTable(summary, series.runs)));
}

// endingView leaves the account of a failed spec to the list of those.
function endingView(run, place) {
  const link = runLink(place, `${run.specs ? "specs" : "timeline"} of seed ${run.seed}`);
  return [
    el("p", {}, verdictView(run), " · ", link, run.specs && el("span", { className: "faint" }, " · " + run.specs)),
    !(run.specs && run.verdict === "failed" && run.failedAt) && accountView(run),
  ];
}

function runsTable(summary, places) {
  return tableView({
    head: ["seed", "verdict", "trace", "run time", "wall time"], textColumns: 3,
    rows: places.map((i) => {
      const run = summary.runs[i];
      return [runLink(i, run.seed), verdictView(run), run.traceHash, seconds(run.simulatedSeconds), seconds(run.wallSeconds)];
    }),
  });
}

// histogram shows how one await spreads over seeds. Its samples are in ascending order.
function histogram({ name, seeds, seconds: times }, seedLink) {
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
    el("div", { className: "axis" }, el("span", {}, seconds(least)), el("span", {}, `${seconds(most)} (seed `, seedLink(seeds.at(-1)), ")")));
}
