// The course of a run: its rounds of experiments and, in an adaptation, its rounds of changes.

const roundName = (number) => (number ? `Round ${number}` : "Baseline");
const gridOfRound = (number) => run.grids.find(({ round }) => round === number);
const resultsLink = (grid, text) => link(() => showResults(grid), text);

function roundCard({ number, gaps, experiments }) {
  const raisedBy = gaps.flatMap((gap) => gap.raised_by);
  const isDrawn = nodesOf(lastFrame()).some(
    ({ type, round }) => type === "Gap" && round === number,
  );
  return el(
    "div.card.round",
    { "data-key": number },
    el(
      "h4",
      run.adaptation ? "On fresh seeds" : `Round ${number}`,
      " ",
      isDrawn && link(() => showGraph({ round: number }), "Show its graph"),
    ),
    gaps.map((gap) => el("p", gap.description)),
    raisedBy.length > 0 && note(`Raised by the findings on ${raisedBy.join(", ")}.`),
    el("ul.experiments", experiments.map(experimentItem)),
  );
}

function experimentItem({ name, kind, purpose, hypotheses, execution }) {
  const grid = gridOf(execution);
  const outcome = (id) => {
    const { verdict, statement } = run.summary.hypotheses.find((each) => each.id === id) ?? {};
    return el("span", { title: statement }, evidenceLink(id, id) ?? id, " ", verdictBadge(verdict));
  };
  return el(
    "li",
    { "data-key": name },
    el(
      "p.figures",
      el("b", name),
      kind && el("span", kind),
      grid
        ? resultsLink(grid, `${counted(grid.cells.seed.length, "cell")} in ${grid.id}`)
        : el("span", "no results yet"),
    ),
    purpose && note(purpose),
    el("p.verdicts", hypotheses.map(outcome)),
  );
}

function adaptationSections() {
  const { claims, records, best_round: best, improved } = run.summary;
  const { observations, meanings, mechanism } = run.adaptation.target;
  const text = (title, field, wide) => ({ title, wide, cell: (row) => String(row[field]) });
  const tag = (title, field) => ({ title, cell: (row) => badge(`kind-${row[field]}`, row[field]) });
  const [change, why] = [text("Change", "intervention", true), text("Why", "reason", true)];
  const rounds = { title: "Rounds", cell: (claim) => claim.rounds.join(", ") };
  const observed = ([name, value]) => [name, [String(value), " ", el("span.note", meanings[name])]];
  const probe = run.grids.find(({ role }) => role === "probe");
  return [
    section(
      "Rounds",
      best != null &&
        el(
          "p",
          `Round ${best} is the best of the changes. `,
          improved ? "It beat" : "It has not been shown to beat",
          " the baseline on fresh seeds.",
        ),
      changesTable(),
    ),
    claims.length > 0 &&
      section(
        "What the rounds established",
        note("A repair is a change to reuse, and a guard one to avoid. Both are kept as records."),
        table([change, tag("Claim", "kind"), rounds, why], claims),
      ),
    records.length > 0 &&
      section(
        "Records of earlier runs",
        table(
          [
            change,
            tag("Kind", "kind"),
            text("Decision", "decision"),
            why,
            text("Record", "record"),
          ],
          records,
        ),
      ),
    section(
      "What was observed",
      facts(["Mechanism", mechanism], ...Object.entries(observations).map(observed)),
      probe && resultsLink(probe, "See the probe"),
    ),
  ];
}

const outcomeBadge = ({ outcome }) => (outcome ? badge(outcome) : badge("none", "no result yet"));

function changesTable() {
  const { metric, changes } = run.adaptation;
  const open = (change) => (event) => inspectChange(event.currentTarget, change.round);
  const columns = [
    { title: "Round", numeric: true, cell: (change) => String(change.round) },
    { title: "Change", wide: true, cell: (change) => link(open(change), change.intervention) },
    { title: "Against its parent", cell: outcomeBadge },
    { title: `Mean ${metric}`, numeric: true, cell: (change) => measure(change.mean) },
    { title: "Built on", cell: ({ parent }) => parent != null && roundName(parent) },
  ];
  return el("div.changes", table(columns, changes));
}

function inspectChange(from, number) {
  const seen = run.adaptation.changes[number];
  inspect(from, () => {
    const [change, grid] = [run.adaptation?.changes[number] ?? seen, gridOfRound(number)];
    const gate = ([name, reason]) => section(`It did not pass the ${name} gate`, block(reason));
    return [
      roundName(number),
      change.intervention,
      facts(
        ["Outcome", outcomeBadge(change)],
        ["Mean", change.mean != null && String(change.mean)],
        ["Where", change.locus],
        ["Built on", change.parent != null && roundName(change.parent)],
      ),
      Object.entries(change.failed_gates).map(gate),
      grid && chainSteps([], { grid, places: placesOf(grid), columns: columnsOf(grid) }),
    ];
  });
}
