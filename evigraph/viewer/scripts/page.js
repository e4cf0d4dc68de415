// Starts the page, switches its tabs, and follows a live run.

const POLL_MILLISECONDS = 1000;

/** The report's contents: see contents.py. */
let run;
/** Null until the reader chooses. The paper then comes first, once there is one. */
let chosenTab = null;

function tabs() {
  return [
    { id: "summary", title: "Summary", draw: summaryTab },
    run.paper && { id: "paper", title: "Paper", draw: paperTab },
    { id: "graph", title: "Graph", draw: graphTab },
    { id: "results", title: "Results", draw: resultsTab },
    { id: "calls", title: "Model calls", draw: callsTab },
    { id: "log", title: "Log", draw: logTab },
  ].filter(Boolean);
}

function showTab(id) {
  chosenTab = id;
  if (tabInAddress() !== id) location.hash = id;
  closeInspector();
  draw();
  scrollTo(0, Math.min(scrollY, byId("masthead").offsetHeight));
}

const tabInAddress = () => location.hash.slice(1) || null;

function draw() {
  const all = tabs();
  const shown = all.find((tab) => tab.id === chosenTab) ?? all[run.paper ? 1 : 0];
  const focused = document.activeElement?.id;
  const button = (tab, index) => {
    const onkeydown = ({ key }) => {
      const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
      if (to == null) return;
      const { id } = all.at(to % all.length);
      showTab(id);
      byId(`tab-${id}`).focus();
    };
    const state = { "aria-selected": String(tab === shown), tabindex: tab === shown ? 0 : -1 };
    const actions = { onclick: () => showTab(tab.id), onkeydown };
    return el("button", { id: `tab-${tab.id}`, role: "tab", ...state, ...actions }, tab.title);
  };
  fill(byId("masthead"), masthead());
  fill(byId("tabs"), all.map(button));
  fill(byId("panel"), shown.draw()).setAttribute("aria-labelledby", `tab-${shown.id}`);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function load(contents) {
  run = contents;
  draw();
}

async function follow(version) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    // Drawing again would take the slider from under the reader's hand.
    if (document.hidden || document.querySelector("input:active")) continue;
    const headers = { "If-None-Match": version };
    const response = await fetch("contents.json", { headers }).catch(() => null);
    if (response?.ok) {
      version = response.headers.get("ETag");
      load(await response.json());
    }
    const isLost = !response?.ok && response?.status !== 304;
    fill(byId("connection"), isLost && "This page is no longer following the run.");
  }
}

function start() {
  chosenTab = tabInAddress();
  load(JSON.parse(byId("contents").textContent));
  addEventListener("hashchange", () => tabInAddress() !== chosenTab && showTab(tabInAddress()));
  addEventListener("keydown", ({ key }) => key === "Escape" && closeInspector());
  const { version } = document.documentElement.dataset;
  if (version) follow(version);
}
