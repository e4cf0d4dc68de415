// The results of each execution and pilot: plots, means and cells.

const ROLES = {
  evidence: ["full scale", ""],
  replaced: ["replaced", "These results were replaced. No claim rests on them."],
  pilot: ["pilot", "Pilots select, and are never evidence."],
  unfinished: ["unfinished", "Not every cell has finished, so this is not evidence yet."],
  trial: ["not adopted", "These results did not become an execution. No claim rests on them."],
};
const MOST_DOTS = 40;

let chosenGrid = null;

function showResults(grid) {
  chosenGrid = grid.id;
  showTab("results");
}

function resultsTab() {
  const grid = gridOf(chosenGrid) ?? run.grids[0];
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
    section(
      "By condition",
      paged(places, (shown) => conditionsView(grid, shown), { name: grid.id, size: 24 }),
    ),
    section("Cells", unitNote(grid), cellsView(grid)),
    section("Code", program(grid, places)),
  );
}

function gridChooser(chosen) {
  const title = (grid) => `${grid.id}: ${ROLES[grid.role][0]}`;
  if (run.grids.length === 1) return el("b", title(chosen));
  const onchange = (event) => showResults(run.grids[event.target.selectedIndex]);
  const options = run.grids.map((grid) => el("option", { selected: grid === chosen }, title(grid)));
  return el("select", { id: "grid", "aria-label": "Which results", onchange }, options);
}

function conditionsView(grid, places) {
  const cells = Map.groupBy(cellsIn(grid, places), (cell) => grid.cells.condition[cell]);
  const metrics = metricsOf(grid);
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
    table(columns, places),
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
    execution: grid.id,
    conditions: [Object.fromEntries(pairs)],
    metrics: [metric],
  };
  return [traced(measure(mean), trace), std != null && el("span.spread", ` ± ${measure(std, 2)}`)];
}

function cellsView(grid) {
  const { condition, seed, errors, seconds } = grid.cells;
  const all = [...condition.keys()];
  const failedFirst = [...all.filter((c) => c in errors), ...all.filter((c) => !(c in errors))];
  const lastLine = (cell) => errors[cell]?.trim().split("\n").at(-1);
  const columns = cellColumns(grid, metricsOf(grid));
  if (grid.assurance !== "supplied") {
    columns.push({ title: "Took", numeric: true, cell: (cell) => duration(seconds[cell]) });
  }
  if (Object.keys(errors).length) columns.push({ title: "Error", wide: true, cell: lastLine });
  const text = (cell) =>
    `${conditionText(grid, condition[cell])} ${seed[cell]} ${cell in errors ? "failed" : ""}`;
  return filtered("cells", failedFirst, text, (rows) =>
    pagedTable(columns, rows, { name: `${grid.id} cells`, size: 25 }),
  );
}
