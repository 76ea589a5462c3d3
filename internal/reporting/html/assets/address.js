// The address says what is shown, so that a view can be linked to and survives a reload: the runs, the stretch of
// time, the filter, and what is selected in each timeline.

function readAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

// keepAddress returns a function to call when the view has changed. The address then gets what describe says,
// without a new entry in the history. It waits a little, since browsers limit how often that may happen.
function keepAddress(node, describe) {
  let timer;
  return () => {
    const address = location.hash;
    clearTimeout(timer);
    timer = setTimeout(() => {
      const pairs = Object.entries(describe()).filter(([, value]) => value || value === 0);
      if (node.isConnected && location.hash === address) history.replaceState(null, "", "#" + new URLSearchParams(pairs));
    }, 100);
  };
}
