// The run's record, from which code writes the figures that no expression gives.

function tracesIn(part) {
  if (typeof part !== "object" || !part) return [];
  return part.trace ? [part.trace] : Object.values(part).flatMap(tracesIn);
}

/** The execution and claim that a trace names, or else all others of its block or section. */
function subjectOf(trace) {
  const { blocks } = run.paper.document;
  const at = blocks.findIndex((each) => tracesIn(each).includes(trace));
  const isHeading = ({ type }) => type === "Heading";
  const start = blocks.findLastIndex((each, place) => place <= at && isHeading(each));
  const end = blocks.findIndex((each, place) => place > at && isHeading(each));
  const section = at < 0 ? [] : blocks.slice(Math.max(start, 0), end < 0 ? undefined : end);
  const nearest = [[trace], tracesIn(blocks[at]), tracesIn(section)]
    .map((traces) => traces.filter(({ execution }) => execution))
    .find((traces) => traces.length);
  const shared = (field) => {
    const [first, other] = new Set(nearest?.map((each) => each[field]));
    return other === undefined ? first : null;
  };
  return { execution: shared("execution"), claim: shared("claim") };
}

function recordOf({ execution, claim }) {
  const [grids, own] = [evidenceGrids(), gridNamed(execution)];
  const node = nodesOf(lastFrame()).find(({ id }) => id === claim);
  const finding = node && chainThrough(lastFrame(), node).Finding;
  const design = (grid) =>
    fold(`The design of ${gridTitle(grid)}`, () => designOf(grid), grid === own);
  const size = (name, all) => [name, whole(all.length)];
  const task = () =>
    facts(
      ["Goal", run.summary.goal],
      size("Rounds", run.rounds),
      size(
        "Experiments",
        run.rounds.flatMap((round) => round.experiments),
      ),
      size("Hypotheses", run.summary.hypotheses),
      ["Spent", spending().join(", ")],
    );
  return el(
    "div.record",
    note("Code wrote it from the run's record. The part that this passage is about is open."),
    finding && fold(`The finding behind ${claim}`, () => findingStep(finding), true),
    run.adaptation && fold("The rounds", changesTable, true),
    own ? design(own) : fold("The run", task, true),
    grids.filter((grid) => grid !== own).map(design),
    fold("The hypotheses", () => run.summary.hypotheses.map(claimStep)),
    own && fold("The run", task),
  );
}

const levelDescription = ({ descriptions }, factor, level) =>
  Object.entries(descriptions).find(([key]) => [level, `${factor}=${level}`].includes(key))?.[1];

function designOf(grid) {
  const { design, cells } = grid;
  const places = placesOf(grid);
  const described = (factor) => (level) => {
    const words = levelDescription(design, factor, level);
    return el(words ? "div" : "span.level", String(level), words && [" ", el("span.note", words)]);
  };
  const metric = (name) => el("div", name, " ", el("span.note", design.metrics[name].description));
  const failed = failedCells(grid).length;
  return [
    facts(
      ["Cells", [whole(cells.seed.length), failed > 0 && `, of which ${whole(failed)} failed`]],
      ["Conditions", whole(places.length)],
      ["Seeds", [...new Set(cells.seed)].join(", ")],
      ["Looks after", design.looks.length > 0 && `${design.looks.join(", ")} seeds`],
      ["Test fraction", design.test_fraction && String(design.test_fraction)],
      ...grid.factors.map((f) => [f, levelsOf(grid, places, f).map(described(f))]),
      ["Metrics", grid.metrics.map(metric)],
    ),
    program(grid, places),
  ];
}
