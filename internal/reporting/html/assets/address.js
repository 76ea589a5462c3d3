// The address says what is shown, so that a view can be linked to and survives a reload: the runs, the stretch of
// time, the filter, and what is selected in each timeline.

function readAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

// Links name a run by its title, which has the seed, so that they hold in another report of the same runs.
// The rare run whose title is taken adds its place.
const runKeys = new Map();
function keyOf(place) {
  if (runKeys.size === 0) report.runs.forEach((run, i) => runKeys.has(run.title) || runKeys.set(run.title, i));
  const { title } = report.runs[place];
  return runKeys.get(title) === place ? title : `${title} (${place})`;
}

function placeOf(key) {
  return report.runs.findIndex((_, i) => keyOf(i) === key);
}

function addressOf(values) {
  return "#" + new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0));
}

function runLink(place, ...text) {
  return el("a", { href: addressOf({ run: keyOf(place) }) }, text);
}

// keepAddress returns a function to call when the view has changed. The address then gets what describe says,
// without a new entry in the history. It waits a little, since browsers limit how often that may happen.
function keepAddress(node, describe) {
  let timer;
  return () => {
    const address = location.hash;
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (node.isConnected && location.hash === address) history.replaceState(null, "", addressOf(describe()));
    }, 100);
  };
}
