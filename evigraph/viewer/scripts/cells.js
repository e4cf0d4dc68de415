// The cells of a grid, and the code that they ran.

const ARROWS = { maximize: " ↑", minimize: " ↓", report: "" };

const gridOf = (execution) => run.grids.find((grid) => grid.id === execution);
const metricsOf = (grid) => Object.keys(grid.design.metrics);

function metricTitle(grid, metric) {
  const { unit, direction } = grid.design.metrics[metric];
  return metric + (unit ? ` (${unit})` : "") + ARROWS[direction];
}

/** A level that is not a word says nothing without its factor. */
function conditionText(grid, place) {
  const named = (level, at) => (typeof level === "string" ? level : `${grid.factors[at]} ${level}`);
  return grid.conditions[place].map(named).join(" · ");
}

/** The places in a grid of conditions that are given as objects. */
function placesOf(grid, conditions) {
  const { factors } = grid;
  const wanted = new Set(conditions.map((c) => JSON.stringify(factors.map((f) => c[f]))));
  return [...grid.conditions.keys()].filter((at) =>
    wanted.has(JSON.stringify(grid.conditions[at])),
  );
}

function cellsIn(grid, places) {
  const wanted = new Set(places);
  return [...grid.cells.condition.keys()].filter((cell) => wanted.has(grid.cells.condition[cell]));
}

function factorColumns(grid, placeOf) {
  return grid.factors.map((title, index) => ({
    title,
    cell: (row) => String(grid.conditions[placeOf(row)][index]),
  }));
}

function cellColumns(grid, metrics) {
  const { condition, seed, values, errors } = grid.cells;
  const open = (cell) => (event) => inspectCell(event.currentTarget, grid, cell);
  const value = (metric) => (cell) =>
    cell in errors && values[metric][cell] == null
      ? badge("failed")
      : [cell in errors && badge("failed"), " ", measure(values[metric][cell], 5)];
  return [
    ...factorColumns(grid, (cell) => condition[cell]),
    { title: "seed", numeric: true, cell: (cell) => link(open(cell), String(seed[cell])) },
    ...metrics.map((title) => ({ title, numeric: true, cell: value(title) })),
  ];
}

function unitNote({ design: { unit = "seed" } }) {
  return unit !== "seed" && note(`A cell shows the mean over its rows, one for each ${unit}.`);
}

function inspectCell(from, grid, cell) {
  const { condition, seed, values, errors, event, seconds, cached } = grid.cells;
  const title = [conditionText(grid, condition[cell]), `seed ${seed[cell]}`].filter(Boolean);
  inspect(
    from,
    `Cell of ${grid.id}`,
    title.join(" · "),
    cell in errors && section("Error", block(errors[cell])),
    section(
      "Record",
      facts(
        ...metricsOf(grid).map((metric) => [metric, String(values[metric][cell] ?? "–")]),
        ["Event", event[cell] && whole(event[cell])],
        ["Took", seconds[cell] != null && duration(seconds[cell])],
        ["Cached", cached.includes(cell) && "It was executed by an earlier run."],
      ),
      unitNote(grid),
    ),
    section("Code", program(grid, [condition[cell]])),
  );
}

function listing(text) {
  const lines = text.replace(/\n$/, "").split(/\r?\n/);
  return el(
    "pre.listing",
    { tabindex: 0 },
    lines.map((line) => el("span", `${line}\n`)),
  );
}

/** What ran for the conditions at these places. */
function program(grid, places) {
  const { account, files, command, recipes } = grid.program;
  const at = grid.factors.indexOf("condition");
  const levels = [...new Set(places.map((place) => String(grid.conditions[place][at])))];
  const own = (table) => levels.filter((level) => Object.hasOwn(table ?? {}, level));
  const settings = grid.design.settings;
  return [
    note(account),
    command && block(command),
    facts(...own(settings).map((level) => [level, el("code", JSON.stringify(settings[level]))])),
    own(recipes).map((level, index) => fold(level, () => listing(recipes[level]), index < 2)),
    files.map(({ name, text }, index) => fold(name, () => recorded(text, listing), !index)),
    grid.environments.map(({ python, hardware, isolation, packages }) =>
      fold("Environment", () =>
        facts(
          ["Python", python],
          ["Hardware", hardware],
          ["Isolation", isolation],
          ...Object.entries(packages),
        ),
      ),
    ),
  ];
}
