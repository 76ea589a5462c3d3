// Starts the page, and shows what the address names.

const report = JSON.parse(document.getElementById("summary").textContent);
const view = document.getElementById("view");

async function route() {
  const address = location.hash, wanted = readAddress();
  const places = ["run", "beside"].map((key) => parseInt(wanted.get(key), 10)).filter((i) => report.runs[i]);
  if (places.length === 0) {
    fill(view, summaryView(report));
    return;
  }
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
  scrollTo(0, 0);
  await route();
  view.querySelector("h1")?.focus({ preventScroll: true });
});
route();
