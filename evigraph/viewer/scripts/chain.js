// The chain behind a number or a claim: claim, finding, cells, code and prediction.

function nodesOf(frame) {
  return frame.nodes.map((version) => run.timeline.versions[version].node);
}

const lastFrame = () => run.timeline.frames[run.timeline.steps.at(-1).frame];

/** For each frame, its nodes by id and the ids beside each, which every chain looks up. */
const neighbourhoods = new WeakMap();

function neighbourhoodOf(frame) {
  if (!neighbourhoods.has(frame)) {
    const nodes = new Map(nodesOf(frame).map((each) => [each.id, each]));
    const edges = frame.edges.map((index) => run.timeline.edges[index]);
    const along = (near, far) => {
      const groups = Map.groupBy(edges, (edge) => edge[near]);
      return (node) => (groups.get(node.id) ?? []).flatMap((edge) => nodes.get(edge[far]) ?? []);
    };
    neighbourhoods.set(frame, {
      below: along("source", "target"),
      above: along("target", "source"),
    });
  }
  return neighbourhoods.get(frame);
}

/** The nodes that lead to one, and the first of each type that follows it, by type. */
function chainThrough(frame, node) {
  const chain = { [node.type]: node };
  for (const beyond of Object.values(neighbourhoodOf(frame))) {
    for (let [at] = beyond(node); at && !chain[at.type]; [at] = beyond(at)) chain[at.type] = at;
  }
  return chain;
}

/** Those of the names read that a cell returns. A failure rate reads none. */
const shownColumns = (grid, read) =>
  columnsOf(grid).filter((name) => !read?.length || read.includes(name));

/** The cells that a chain rests on. A finding may read several experiments, joined. */
function evidenceOf(frame, { Experiment: experiment, Finding: finding }, isExperiment = false) {
  const source = isExperiment ? experiment : (finding ?? experiment);
  const grid = frame.superseded === lastFrame().superseded && gridOf(source?.execution);
  if (!grid) return null;
  const experiments = source === finding ? neighbourhoodOf(frame).above(finding) : [experiment];
  const conditions = experiments.flatMap(({ part, conditions }) =>
    part ? conditions.map((condition) => ({ experiment: part, ...condition })) : conditions,
  );
  const read =
    run.columns[finding?.execution]?.[finding?.prediction] ?? experiments.flatMap((x) => x.metrics);
  return { grid, places: placesOf(grid, conditions), read, columns: shownColumns(grid, read) };
}

/** A node as it stands in `frameNow()`, or as it was seen if it has gone since. */
function inspectChain(from, frameNow, seen, lead = () => null) {
  const seenIn = frameNow();
  inspect(from, () => {
    const found = nodesOf(frameNow()).find(({ id }) => id === seen.id);
    const [frame, node] = found ? [frameNow(), found] : [seenIn, seen];
    if (["Problem", "Gap"].includes(node.type)) return [node.type, node.id, lead(frame, node)];
    const chain = chainThrough(frame, node);
    const evidence = evidenceOf(frame, chain, node.type === "Experiment");
    // Failed cells spoil a whole execution, so they may lie outside this chain's conditions.
    const failed = evidence ? blockingCells(evidence.grid) : [];
    if (failed.length) {
      const places = [...new Set(failed.map((cell) => evidence.grid.cells.condition[cell]))];
      Object.assign(evidence, { places, cells: failed, columns: [] });
    }
    return [node.type, node.id, lead(frame, node), chainSteps([chain], evidence)];
  });
}

function chainSteps(chains, evidence) {
  const each = (type, show) => chains.filter((chain) => chain[type]).map((c) => show(c[type]));
  const grid = evidence?.grid;
  const steps = {
    Claim: each("Claim", claimStep),
    Finding: each("Finding", findingStep),
    Cells: grid && cellsStep(evidence),
    Code: grid && program(grid, evidence.places),
    Prediction: each("Hypothesis", (hypothesis) => predictionStep(hypothesis, grid)),
  };
  const present = Object.entries(steps).filter(([, body]) => body?.length);
  const step = ([title, body]) =>
    el("li", { "aria-label": title, "data-key": title }, el("h3", title), body);
  return el("ol.chain", present.map(step));
}

function cellsStep({ grid, places, columns, cells = cellsIn(grid, places) }) {
  const noun = cells.length && cells.every((c) => c in grid.cells.errors) ? "failed cell" : "cell";
  return [
    note(`${counted(cells.length, noun)} of ${gridTitle(grid)}`),
    cellTable(grid, cells, columns, { name: "cells" }),
    cellNotes(grid),
  ];
}

function claimStep({ id, verdict, statement }) {
  return el("p", el("b", id), " ", verdictBadge(verdict), " ", statement);
}

function findingStep({ id, judgement: { holds, scope, note: why, comparisons } }) {
  const outcome = holds == null ? "has no value" : holds ? "holds" : "does not hold";
  const show = (shown) => el("div", shown.map(comparisonCard));
  return [
    el("p", el("b", id), ` The prediction ${outcome} on the point estimates, ${scope}.`),
    why && note(why),
    paged(comparisons, show, { name: id, size: 3 }),
  ];
}

function comparisonCard(c) {
  const level = `${number(100 * (1 - 2 * c.alpha), 3)}% interval`;
  const bounds = (c.low ?? c.high) != null && ` (${level} ${number(c.low)} to ${number(c.high)})`;
  const observed = `${number(c.left_value)} against ${number(c.right_value)} `;
  return el(
    "div.comparison",
    el("code", `${c.left} ${c.operator} ${c.right}`),
    facts(
      ["Observed", [observed, verdictBadge(c.verdict)]],
      ["Left − right", [number(c.effect), bounds]],
      ["Method", [c.method, counted(c.replicates, "replicate")].filter(Boolean).join(", ")],
    ),
  );
}

function predictionStep({ id, statement, prediction, interpretation, exploratory }, grid) {
  const isLate = exploratory || grid?.assurance === "supplied";
  return [
    el("p", el("b", id), " ", statement),
    interpretation && note(`Read as: ${interpretation}`),
    el("code", prediction),
    note(
      isLate
        ? "Exploratory: made or changed after results existed."
        : "Registered before this run had any full-scale result.",
    ),
  ];
}
