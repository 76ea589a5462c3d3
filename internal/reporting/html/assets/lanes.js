// Turns a run into lanes. A lane has a label and items in the order of time. An item with "until" is drawn
// as a bar, and any other as a mark.

function lanesOf(data) {
  return [
    { label: "steps", always: true, items: (data.steps ?? []).map(stepItem) },
    ...(data.faults ?? []).map((fault) => ({ label: "fault " + fault.name, always: true, items: [faultItem(fault, data.end)] })),
    ...[...Map.groupBy(data.processes ?? [], (change) => change.name)].map(([name, changes]) =>
      ({ label: "process " + name, always: true, items: changes.map((change, i) => processItem(change, changes[i + 1], data.end)) })),
    ...(data.objects ?? []).flatMap((object) => objectLanes(object, data.end)),
  ];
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
    at: fault.atSeconds, until: fault.healedAtSeconds ?? end, color: "broken",
    text: `${fault.effect}, fired ${fault.fired}×`,
    title: "fault " + fault.name,
    facts: [
      ["effect", fault.effect], ["injected", seconds(fault.atSeconds)], ["fired", fault.fired + "×"],
      ["healed", fault.healedAtSeconds == null ? "never" : seconds(fault.healedAtSeconds)],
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
  const lanes = [{ label: object.label, group: object, items: writes }];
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

// filterLanes keeps the objects whose name, or one of whose conditions, has every word in it.
function filterLanes(lanes, { words, background }) {
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  return lanes.filter(({ always, group, label, indented }) => {
    if (always) return true;
    if (words.length === 0) return background || !group.background;
    if (indented) return matches(`${group.label} ${label}`);
    return matches(label) || (group.conditions ?? []).some((condition) => matches(`${label} ${condition.type}`));
  });
}
