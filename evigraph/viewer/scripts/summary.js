// The head of the page, and the summary: verdicts, what blocks the run, and what to do next.

const LOST = "This page is no longer following the run.";
const HEADLINES = {
  incomplete: "This run is incomplete, so it has no paper",
  waiting: "This run is waiting for an answer",
  interrupted: "This run was interrupted",
};

function spending() {
  const { summary, spent } = run;
  const cached = summary.cells_cached ? ` (${whole(summary.cells_cached)} cached)` : "";
  return [
    counted(spent.cells, "cell") + cached,
    spent.model_calls > 0 && counted(spent.model_calls, "model call"),
    (spent.model_calls > 0 || spent.usd > 0) && `cost ${totalCost(spent)}`,
    counted(summary.events, "event"),
  ].filter(Boolean);
}

function masthead(isLost) {
  const { summary, phase } = run;
  const model = summary.model === "none" ? "no model" : summary.model;
  const figures = [phase && `${phase}…`, model, ...spending()];
  return [
    el("div.eyebrow", "EviGraph report"),
    el("h1", { title: summary.goal }, summary.goal),
    el(
      "p.figures",
      badge(summary.status),
      figures.map((text) => text && el("span", text)),
    ),
    el("p.note", { id: "connection", role: "status" }, isLost && LOST),
  ];
}

function summaryTab() {
  const { summary, pilots } = run;
  const pilotColumns = [
    { title: "Id", cell: (pilot) => pilot.id },
    { title: "Hypothesis", wide: true, cell: (pilot) => pilot.statement },
    { title: "In the pilot", wide: true, cell: (pilot) => pilot.outcome },
    { title: "Full scale", cell: (pilot) => (pilot.kept ? "yes" : "no") },
  ];
  return el(
    "div.narrow",
    summary.status in HEADLINES && obstacle(),
    run.adaptation && adaptationSections(),
    run.rounds.length > 0 &&
      section(
        "Experiments",
        run.rounds.map(roundCard),
        run.conclusion && note(`No further round: ${run.conclusion}`),
      ),
    section(
      "Hypotheses",
      summary.hypotheses.length ? summary.hypotheses.map(hypothesisCard) : empty("None so far."),
    ),
    pilots.length > 0 &&
      section(
        "Pilots",
        note("Pilots select, and are never evidence."),
        table(pilotColumns, pilots),
      ),
    section(
      "Record",
      facts(
        ["Goal", summary.goal],
        ["Outcome", summary.status === "ready" && summary.reason],
        ["State hash", el("code", summary.state_hash)],
      ),
    ),
  );
}

function obstacle() {
  const { summary, blockers, advice } = run;
  const blocker = ({ title, detail, node }) => [
    el("h4", title, " ", evidenceLink(node)),
    block(detail),
  ];
  // The reason often ends by quoting the first blocker, which follows in full.
  const reason = blockers.reduce(
    (text, { detail }) => text.replace(`: ${detail}`, ""),
    summary.reason,
  );
  // Cells that failed earlier, in code that has been mended since, block nothing.
  const asked = (grid) => grid.requests.at(-1) ?? 0;
  const latest = Math.max(...run.grids.map(asked));
  const suspects = run.grids.filter((grid) => grid.role === "evidence" || asked(grid) === latest);
  const failing = suspects.find((grid) => blockingCells(grid).length);
  const step = ({ text, command }) => el("li", text, block(command));
  return el(
    `div.card.obstacle.${summary.status}`,
    el("h2", HEADLINES[summary.status]),
    reason && el("p.reason", reason),
    blockers.length > 0 && section("What blocks it", blockers.map(blocker)),
    failing && el("p", resultsLink(failing, "See the failed cells")),
    section(
      "What to do next",
      el("ul", advice.map(step)),
      advice.some(({ command }) => command.includes("RUN")) && note("RUN is the run's folder."),
    ),
  );
}

function hypothesisCard({ id, statement, verdict, claim, exploratory }) {
  return el(
    "div.card",
    { "data-key": id },
    el("h4", id, " ", verdictBadge(verdict), " ", exploratory && badge("none", "exploratory")),
    claim ? el("p", claim, " ", evidenceLink(id)) : el("p", statement),
    claim && el("p.note", `Stated as: ${statement}`),
  );
}

function evidenceLink(id, text = "Show the evidence") {
  const node = nodesOf(lastFrame()).find((each) => each.id === id);
  const open = (event) => inspectChain(event.currentTarget, lastFrame, node);
  return node && link(open, text);
}
