// What a run was for and how it ended, on the first page and on the run's own.

const meanings = {
  reproduced: "Reproduced means that the scenario shows a known bug, and that the run failed just where it expects. That counts as a pass.",
  fixed: "Fixed means that the scenario expects a known bug to fail this run, and that it did not fail. That counts as a failure until the scenario is changed.",
  error: "Error means that the run could not be played to its end, so it says nothing about the controllers.",
};

function verdictView(run) {
  return [el("span", { className: "verdict " + run.verdict }, run.verdict), run.failedAt && " at " + run.failedAt];
}

// aboutView links a source only if it is a web address, as any other scheme could run code.
function aboutView({ description, source }) {
  const link = /^https?:\/\/\S+$/.test(source) ? el("a", { href: source, rel: "noreferrer" }, source) : source;
  return (description || source) && el("p", { className: "about" }, description, source && el("span", { className: "faint" }, " Source: ", link));
}

function stepLabel(step) {
  return step.name || "step " + step.number;
}

function stoppedView({ stopped: step, failedAt }) {
  if (!step) return null;
  const how = failedAt === stepLabel(step) ? "failed" : "was cut off";
  return el("p", { className: "stopped" },
    el("b", {}, `Step ${step.number}${step.name ? ` (${step.name})` : ""} ${how} after ${seconds(step.seconds)}: `), `${step.action} ${step.summary}`);
}

// accountView tells why a run was late and how it failed. Awaits that only sat out a timer are folded away.
function accountView(run) {
  const why = (explanation) => el("div", { className: explanation.failed ? "why failed" : "why" },
    el("h3", {}, explanation.question),
    el("ul", {}, explanation.findings.map((finding) => el("li", {}, finding))));
  const { told = [], quiet = [] } = Object.groupBy(run.explanations ?? [], (e) => (e.failed || e.faulted ? "told" : "quiet"));
  return [
    meanings[run.verdict] && el("p", { className: "faint" }, meanings[run.verdict]),
    stoppedView(run),
    told.sort((a, b) => Boolean(b.failed) - Boolean(a.failed)).map(why),
    detailsView(run.details),
    quiet.length > 0 && folded("Where the time went", () => quiet.map(why)),
  ];
}
