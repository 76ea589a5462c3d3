// Turns a run into lanes. A lane has a label and items in the order of time. An item with "until" is drawn
// as a bar, and any other as a mark.

// withMargin leaves room after a run's end, or what arrives at its last instant could not be seen.
function withMargin(end) {
  return 1.06 * end;
}

function lanesOf(data) {
  const end = withMargin(data.end), steps = data.steps ?? [];
  const nodeSteps = steps.filter((step) => step.action === "node" && step.state === "passed");
  const own = (kind, name, items) => ({ label: `${kind} ${name}`, name, always: true, items });
  return [
    { label: "steps", always: true, items: steps.map(stepItem) },
    ...(data.faults ?? []).map((fault) => own("fault", fault.name, [faultItem(fault, end)])),
    ...[...Map.groupBy(nodeSteps, (step) => step.summary.split(" ")[0])].map(([name, changes]) =>
      own("node", name, changes.map((step, i) => nodeItem(step, changes[i + 1], end)))),
    ...[...Map.groupBy(data.processes ?? [], (change) => change.name)].map(([name, changes]) =>
      own("process", name, changes.map((change, i) => processItem(change, changes[i + 1], end)))),
    ...(data.objects ?? []).flatMap((object) => objectLanes(object, end)),
  ];
}

function nodeItem(step, next, end) {
  const state = step.summary.split(" ")[1];
  return { at: step.atSeconds, until: next?.atSeconds ?? end, color: state === "up" ? "true" : "broken", text: state, title: "node " + step.summary };
}

function endOfFault(fault, end) {
  return fault.spentAtSeconds ?? fault.healedAtSeconds ?? end;
}

function stepItem(step) {
  return {
    at: step.atSeconds, until: step.atSeconds + step.seconds, color: step.state === "passed" ? "neutral" : "broken",
    text: `${step.name || step.number}: ${step.action} ${step.summary}`,
    title: `${stepLabel(step)}: ${step.action}`,
    facts: [["what", step.summary], ["began", seconds(step.atSeconds)], ["took", seconds(step.seconds)], ["state", step.state]],
  };
}

function faultItem(fault, end) {
  return {
    at: fault.atSeconds, until: endOfFault(fault, end), color: "broken",
    text: `${fault.effect}, fired ${fault.fired}×`,
    title: "fault " + fault.name,
    facts: [
      ["effect", fault.effect], ["injected", seconds(fault.atSeconds)], ["fired", fault.fired + "×"],
      fault.spentAtSeconds == null ? ["healed", fault.healedAtSeconds == null ? "never" : seconds(fault.healedAtSeconds)] : ["used up", seconds(fault.spentAtSeconds)],
    ],
  };
}

function processItem(change, next, end) {
  const color = { ready: "true", started: "neutral", retired: "neutral", paused: "false", stalled: "false" }[change.state] ?? "broken";
  return {
    at: change.at, until: change.for || change.state === "retired" ? Math.min(change.at + (change.for ?? 0), end) : next?.at ?? end, color, text: change.state,
    title: `${change.name} ${change.state}`, facts: [["for", change.for && seconds(change.for)]], caller: change.name,
  };
}

function objectLanes(object, end) {
  const writes = object.writes.map((write) => ({ at: write.at, failed: write.what === "failed", write, object }));
  const lanes = [{ label: object.label, name: object.label.split(" ")[0], group: object, items: writes }];
  const deletions = object.writes.filter((write) => write.deleting).map((write) => ({
    at: write.at, until: object.writes.find((later) => later.what === "deleted" && later.at >= write.at)?.at ?? end,
    color: "broken", text: "being deleted", title: `${object.label}: being deleted`, object, write,
  }));
  if (deletions.length > 0) lanes.push({ label: "deletion", indented: true, group: object, items: deletions });
  for (const condition of object.conditions ?? []) {
    const last = condition.history.at(-1).atSeconds;
    const gone = condition.deleted && object.writes.find((write) => write.what === "deleted" && write.at >= last);
    const items = condition.history.map((_, i) => transitionItem(object, condition, i, gone ? gone.at : end));
    lanes.push({ label: condition.type, indented: true, group: object, items });
  }
  return lanes;
}

function transitionItem(object, condition, i, end) {
  const { status, reason, atSeconds: at } = condition.history[i], next = condition.history[i + 1];
  const write = object.writes[firstFrom(object.writes, at)];
  const timing = next ? [] : [
    ["since creation", seconds(condition.sinceCreationSeconds)],
    ["since the last action", `${seconds(condition.sinceStepSeconds)} (${condition.step})`],
    ["since heal", seconds(condition.sinceHealSeconds)],
    ["lag", condition.cause && `${seconds(condition.lagSeconds)} after ${condition.cause}`],
    ["flaps", String(condition.flaps)],
  ];
  return {
    at: Math.max(at, 0), until: next?.atSeconds ?? end, color: { True: "true", False: "false" }[status] ?? "neutral",
    text: `${status} ${reason}`, title: `${object.label}: ${condition.type}=${status}`,
    facts: [["reason", reason], ...timing], object, write: write?.at === at ? write : undefined,
  };
}

// filterLanes keeps the objects whose name has every word in it, alone or with a state of a condition, such as
// "PodsReady=False WaitForStart".
function filterLanes(lanes, { words, background }) {
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  const hadState = (group, { type, history }) => history.some(({ status, reason }) => matches(`${group.label} ${type}=${status} ${reason}`));
  return lanes.filter(({ always, group, label, indented }) => {
    if (always) return true;
    if (words.length === 0) return background || !group.background;
    return matches(group.label) || (group.conditions ?? []).some((condition) => (!indented || condition.type === label) && hadState(group, condition));
  });
}
