// What a number, count, sentence or claim of the paper opens.

const TITLES = { claim: "Evidence for the claim", sentence: "What this sentence was checked as" };
const STRENGTHS = {
  observation: "Holds in these runs",
  fact: "Settled beyond noise",
  unproven: "Not established",
};

/** `grid` and `columns` are for a trace that is not the paper's. */
function inspectTrace(from, text, trace, { grid = gridNamed(trace.execution), columns } = {}) {
  const read = columns ?? run.columns[trace.execution]?.[trace.expression];
  const subject = trace.expression && grid ? null : subjectOf(trace);
  inspect(from, () => {
    const now = grid && current(grid);
    return [
      TITLES[trace.kind] ?? "Where this number comes from",
      trace.kind === "claim" ? trace.claim : text,
      traceBody(trace, now, read, subject),
    ];
  });
}

function traceBody(trace, grid, read, subject) {
  if (trace.kind === "count" && trace.expression === "hypotheses") return countedHypotheses();
  if (subject) return recordOf(subject);
  const places = placesOf(grid, trace.conditions);
  if (trace.kind === "count") return countedIn(grid, places, trace);
  const columns = shownColumns(grid, read);
  const chains = chainsOf(trace, grid, places, read);
  return [
    trace.kind !== "claim" && origin(trace),
    !chains.length && note("No claim rests on these cells."),
    chainSteps(chains, { grid, places, columns }),
  ];
}

/** The chains of a trace: its own, or else those that read the same cells and columns. */
function chainsOf(trace, grid, places, read) {
  const [frame, wanted] = [lastFrame(), new Set(places)];
  const reads = (chain) => {
    const own = evidenceOf(frame, chain);
    return (
      own?.grid === grid &&
      own.read.some((name) => read?.includes(name)) &&
      own.places.some((place) => wanted.has(place))
    );
  };
  const claims = nodesOf(frame).filter((node) => node.type === "Claim");
  if (trace.claim)
    return claims.filter((c) => c.id === trace.claim).map((c) => chainThrough(frame, c));
  return claims.map((claim) => chainThrough(frame, claim)).filter(reads);
}

function origin({ kind, expression, value }) {
  if (kind === "sentence") {
    const strengths = value.split("\n");
    const each = (text, at) => [STRENGTHS[strengths[at]], el("code", text)];
    return facts(...expression.split("\n").map(each));
  }
  if (kind === "curve") {
    return note(`The line is the mean of ${expression} over these cells. curves.csv has them all.`);
  }
  const name = Array.isArray(value) ? "Interval of" : "Value of";
  return facts([name, el("code", expression)], ["Unrounded", [value].flat().join(" to ")]);
}

const countedList = (what, items) => [
  note(`Code counted ${what}.`),
  el(
    "ol.counted",
    items.map((item) => el("li", item)),
  ),
];

function countedHypotheses() {
  const answered = run.summary.hypotheses.filter(({ claim }) => claim);
  return countedList("the hypotheses that have a verdict", answered.map(claimStep));
}

function countedIn(grid, places, { expression: name, conditions }) {
  const { design, cells } = grid;
  const [own, within] = [cellsIn(grid, places), gridTitle(grid)];
  const steps = (what, shown) => [
    note(`Code counted ${what}.`),
    chainSteps([], { grid, places, columns: columnsOf(grid), cells: shown }),
  ];
  // A factor may be called n, but a count of values is always of some condition.
  if (grid.factors.includes(name) && !(conditions.length && ["n", "failed"].includes(name))) {
    const item = (level) => [
      String(level),
      " ",
      el("span.note", levelDescription(design, name, level)),
    ];
    return countedList(
      `the levels of ${name} in ${within}`,
      levelsOf(grid, places, name).map(item),
    );
  }
  switch (name) {
    case "failed": {
      const failed = own.filter((cell) => cell in cells.errors);
      if (!failed.length) return steps("the failed cells, and none of these failed", own);
      return steps(`the cells that failed, out of ${whole(own.length)}`, failed);
    }
    case "seed": {
      const seeds = [...new Set(own.map((cell) => String(cells.seed[cell])))];
      return countedList(`the seeds of ${within}`, seeds);
    }
    case "metrics": {
      const names = [...grid.metrics, ...Object.keys(design.summaries)];
      return countedList(`the metrics of ${within}`, names);
    }
    case "conditions": {
      const untuned = (place) => conditionText(grid, place, design.tuning?.over);
      return countedList(`the conditions of ${within}`, [...new Set(places.map(untuned))]);
    }
    case "n": {
      const hasValue = (cell) => grid.metrics.some((metric) => cells.values[metric][cell] != null);
      const isOpen = design.tuning?.over.every((factor) => !(factor in (conditions[0] ?? {})));
      const chosen = new Set(cells.chosen);
      const valued = own.filter((cell) => hasValue(cell) && (!isOpen || chosen.has(cell)));
      return steps("the values in these cells", valued.length ? valued : own);
    }
    default:
      return steps(
        `the different values of ${name} in these cells, which the report leaves out`,
        own,
      );
  }
}
