// Starts the page, switches its tabs, and follows a live run.

const POLL_MILLISECONDS = 1000;

/** The report's contents: see contents.py. */
let run;
let tabs, openTab;

function createTabs() {
  const tab = (id, title, build) => ({ id, title, view: createView(build), trail: [], top: null });
  return [
    tab("summary", "Summary", summaryTab),
    tab("paper", "Paper", paperTab),
    tab("graph", "Graph", graphTab),
    tab("results", "Results", resultsTab),
    tab("calls", "Model calls", callsTab),
    tab("log", "Log", logTab),
  ];
}

const offeredTabs = () => tabs.filter(({ id }) => id !== "paper" || run.paper);

/** A tab is as it was left, unless the reader is being sent to something in it. */
function showTab(id, { fromTheTop = false } = {}) {
  const [left, offered] = [openTab, offeredTabs()];
  const tab = offered.find((each) => each.id === id) ?? offered[run.paper ? 1 : 0];
  if (tab === left) return;
  if (left) left.top = scrollY;
  openTab = tab;
  swap(byId("panel"), left?.view, tab.view);
  showInspection(left?.trail.at(-1), tab.trail.at(-1));
  if (fromTheTop) setTrail([]);
  drawFrame();
  const top = Math.min(left?.top ?? 0, byId("masthead").offsetHeight);
  scrollTo(0, fromTheTop ? top : (tab.top ?? top));
}

function goToTab(id, options) {
  showTab(id, options);
  location.hash = id;
}

function tabButtons() {
  const offered = offeredTabs();
  return offered.map((tab, index) => {
    const onkeydown = ({ key }) => {
      const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
      if (to == null) return;
      const { id } = offered.at(to % offered.length);
      goToTab(id);
      byId(`tab-${id}`).focus({ preventScroll: true });
      return false;
    };
    const state = { "aria-selected": String(tab === openTab), tabindex: tab === openTab ? 0 : -1 };
    const actions = { onclick: () => goToTab(tab.id), onkeydown };
    return el("button", { id: `tab-${tab.id}`, role: "tab", ...state, ...actions }, tab.title);
  });
}

function drawFrame(isLost = false) {
  updateChildren(byId("masthead"), el("div", masthead(isLost)));
  updateChildren(byId("tabs"), el("div", tabButtons()));
  byId("panel").setAttribute("aria-labelledby", `tab-${openTab.id}`);
}

function load(contents) {
  run = contents;
  // Feedback withdraws the paper.
  if (!offeredTabs().includes(openTab)) return goToTab("summary");
  render(openTab.view);
  if (openTab.trail.length) render(openTab.trail.at(-1).view);
}

async function follow(version) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (document.hidden) continue;
    const headers = { "If-None-Match": version };
    const response = await fetch("contents.json", { headers }).catch(() => null);
    if (response?.ok) {
      version = response.headers.get("ETag");
      load(await response.json());
    }
    drawFrame(!response?.ok && response?.status !== 304);
  }
}

function start() {
  run = JSON.parse(byId("contents").textContent);
  tabs = createTabs();
  history.scrollRestoration = "manual"; // Each tab keeps its own place.
  const showAddressed = () => showTab(location.hash.slice(1));
  showAddressed();
  addEventListener("hashchange", showAddressed);
  addEventListener("keydown", ({ key }) => key === "Escape" && closeInspector());
  addEventListener("resize", markCutTables);
  const { version } = document.documentElement.dataset;
  if (version) follow(version);
}
