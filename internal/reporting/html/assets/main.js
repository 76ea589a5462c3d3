// Starts the page, and shows what the address names.

const report = JSON.parse(document.getElementById("summary").textContent);
const view = document.getElementById("view");

// The first page is kept as the reader left it, with its open lists and its place.
const first = { nodes: null, scroll: 0, isShown: false };
history.scrollRestoration = "manual";

async function route() {
  const address = location.hash, wanted = readAddress();
  const keys = ["run", "beside"].map((key) => wanted.get(key)).filter(Boolean), places = keys.map(placeOf);
  if (first.isShown) first.scroll = scrollY;
  first.isShown = keys.length === 0 || places.includes(-1);
  if (first.isShown) {
    first.nodes ??= summaryView(report);
    const missing = keys[places.indexOf(-1)];
    fill(view, missing && el("p", { className: "warning missing" }, `This report has no run "${missing}".`), first.nodes);
    scrollTo(0, missing ? 0 : first.scroll);
    return;
  }
  scrollTo(0, 0);
  try {
    const { nodes, shown } = await runsView(report, places, wanted);
    if (location.hash !== address) return;
    fill(view, nodes);
    shown();
  } catch (error) {
    fill(view, el("p", { className: "warning" }, "This timeline cannot be shown: " + error.message));
  }
}

const darkPreferred = matchMedia("(prefers-color-scheme: dark)");
const repaint = () => view.querySelectorAll(".timeline").forEach((node) => node.dispatchEvent(new Event("scroll")));
darkPreferred.addEventListener("change", repaint);
document.getElementById("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : darkPreferred.matches;
  dataset.theme = dark ? "light" : "dark";
  repaint();
};

fill(document.getElementById("tally"), el("span", { className: report.ok ? "verdict passed" : "verdict" }, report.tally));
fill(document.getElementById("note"), report.note);
addEventListener("hashchange", async () => {
  await route();
  view.querySelector("h1")?.focus({ preventScroll: true });
});
route();
