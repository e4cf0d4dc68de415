// The results of each execution and pilot: plots, means and cells.

const ROLES = {
  evidence: ["full scale", ""],
  replaced: ["replaced", "These results were replaced. No claim rests on them."],
  pilot: ["pilot", "Pilots select, and are never evidence."],
  unfinished: ["unfinished", "Not every cell has finished, so this is not evidence yet."],
  trial: ["not adopted", "These results did not become an execution. No claim rests on them."],
  tryout: ["tryout", "Code was tried here before it ran at full scale. This is never evidence."],
  setup: ["set-up", "This ran once, to make files that all cells share."],
  round: ["round", "Rounds select a change. Its verdict comes from fresh seeds."],
  probe: ["probe", "A probe observes the repository before any round. It measures no metric."],
};
const ARROWS = { maximize: " ↑", minimize: " ↓", report: "" };
const MOST_DOTS = 40;

/** Once shown it stays, whatever newer grids a live run brings. */
let chosenGrid = null;

function showResults(grid) {
  chosenGrid = grid;
  if (openTab.id === "results") render(openTab.view);
  else goToTab("results", { fromTheTop: true });
}

function metricTitle(grid, metric) {
  const { unit, direction } = grid.design.metrics[metric];
  return metric + (unit ? ` (${unit})` : "") + ARROWS[direction];
}

function resultsTab() {
  const grid = (chosenGrid = chosenGrid ? current(chosenGrid) : run.grids[0]);
  if (!grid) return empty("No cell has finished.");
  const places = [...grid.conditions.keys()];
  const done = grid.cells.seed.length;
  const size = done < grid.requested ? `${whole(done)} of ` : "";
  return el(
    "div.broad",
    el("p.figures", gridChooser(grid), el("span", size + counted(grid.requested, "cell"))),
    ROLES[grid.role][1] && note(ROLES[grid.role][1]),
    grid.violations.length > 0 &&
      el("div.card.obstacle", el("h4", "These results are not valid"), grid.violations.map(block)),
    grid.metrics.length > 0 &&
      section(
        "By condition",
        paged(places, (shown) => conditionsView(grid, shown), { name: gridKey(grid), size: 24 }),
      ),
    section("Cells", cellNotes(grid), cellsView(grid)),
    section("Code", program(grid, places)),
  );
}

function gridChooser(chosen) {
  const title = (grid) => gridTitle(grid) + (grid.round == null ? `: ${ROLES[grid.role][0]}` : "");
  if (run.grids.length === 1) return el("b", title(chosen));
  const option = (grid) => ({ key: grid.id, title: title(grid), choose: () => showResults(grid) });
  return chooser("grid", "Which results", run.grids.map(option), chosen.id);
}

function conditionsView(grid, places) {
  const cells = Map.groupBy(cellsIn(grid, places), (cell) => grid.cells.condition[cell]);
  const { metrics } = grid;
  const plotted = metrics.filter((m) => places.some((at) => grid.summary[m].mean[at] != null));
  const plot = (metric) => {
    const points = places.map((place) => ({
      label: conditionText(grid, place),
      value: grid.summary[metric].mean[place],
      dots: quantiles(cells.get(place).map((cell) => grid.cells.values[metric][cell])),
    }));
    return dotPlot({ axis: metricTitle(grid, metric), points });
  };
  const columns = [
    ...factorColumns(grid, (place) => place),
    ...metrics.map((metric) => ({
      title: metricTitle(grid, metric),
      numeric: true,
      cell: (place) => meanCell(grid, metric, place),
    })),
    { title: "n", numeric: true, cell: (place) => whole(grid.summary[metrics[0]].count[place]) },
  ];
  return el(
    "div",
    el("div.plots", plotted.map(plot)),
    note(
      "A large dot is a mean, and a small one a cell",
      [...cells.values()].some((own) => own.length > MOST_DOTS) && ` (${MOST_DOTS} quantiles)`,
      ". The table gives mean ± standard deviation.",
    ),
    table(columns, places, (place) => JSON.stringify(grid.conditions[place])),
  );
}

/** Every value, or evenly spaced ranks from the least to the greatest where there are many. */
function quantiles(values) {
  const sorted = Float64Array.from(values.filter((value) => value != null)).sort();
  const length = Math.min(sorted.length, MOST_DOTS);
  const pitch = (sorted.length - 1) / Math.max(length - 1, 1);
  return Array.from({ length }, (_, index) => sorted[Math.round(index * pitch)]);
}

function meanCell(grid, metric, place) {
  const [mean, std] = [grid.summary[metric].mean[place], grid.summary[metric].std[place]];
  if (mean == null) return "–";
  const pairs = grid.factors.map((factor, index) => [factor, grid.conditions[place][index]]);
  const filters = pairs.map(([factor, level]) => `${factor}=${JSON.stringify(level)}`);
  const trace = {
    kind: "value",
    expression: `mean(${[metric, ...filters].join(", ")})`,
    value: mean,
    conditions: [Object.fromEntries(pairs)],
  };
  const shown = traced(measure(mean), trace, { grid, columns: [metric] });
  return [shown, std != null && el("span.spread", ` ± ${measure(std, 2)}`)];
}

function cellsView(grid) {
  const { condition, seed, labels, errors, seconds } = grid.cells;
  const took = { title: "Took", numeric: true, cell: (cell) => duration(seconds[cell]) };
  const more = grid.assurance === "supplied" ? [] : [took];
  const [conditions, named] = [
    placesOf(grid).map((at) => conditionText(grid, at)),
    Object.values(labels),
  ];
  const text = (cell) => {
    const said = [
      ...named.map((label) => label[cell]),
      cell in errors ? `failed ${errors[cell]}` : "",
    ];
    return `${conditions[condition[cell]]} ${seed[cell]} ${said.join(" ")}`;
  };
  return filtered("cells", [...condition.keys()], text, (rows, query) =>
    cellTable(grid, rows, columnsOf(grid), {
      more,
      name: `${gridKey(grid)} cells ${query}`,
      size: 25,
    }),
  );
}
