// The cells of a grid: as a table, and one by one.

function factorColumns(grid, placeOf) {
  return grid.factors.map((title, index) => {
    const cell = (row) => String(grid.conditions[placeOf(row)][index] ?? "–");
    return { title, cell, numeric: grid.conditions.every((c) => typeof c[index] === "number") };
  });
}

/** The exception of a traceback, which remedies may follow, or else the error's first line. */
function errorLine(error) {
  const lines = error.trim().split("\n");
  const frame = lines.findLastIndex((line) => /^\s|^Traceback /.test(line));
  return lines[frame + 1] ?? lines.at(-1);
}

/** Failed cells come first. `names` are the metrics and labels to show. */
function cellTable(grid, cells, names, { more = [], ...options } = {}) {
  const { condition, seed, values, labels, errors } = grid.cells;
  const open = (cell) => (event) => inspectCell(event.currentTarget, grid, cell);
  const column = (title) =>
    grid.metrics.includes(title)
      ? { title, numeric: true, cell: (cell) => measure(values[title][cell], 5) }
      : { title, cell: (cell) => labels[title][cell] ?? "–" };
  const [failed, chosen] = [cells.filter((cell) => cell in errors), new Set(grid.cells.chosen)];
  const failure = (cell) => cell in errors && [badge("failed"), " ", errorLine(errors[cell])];
  const columns = [
    ...factorColumns(grid, (cell) => condition[cell]),
    { title: "seed", numeric: true, cell: (cell) => link(open(cell), String(seed[cell])) },
    grid.design.tuning && { title: "Chosen", cell: (cell) => chosen.has(cell) && "yes" },
    failed.length > 0 && { title: "Error", wide: true, cell: failure },
    ...names.map(column),
    ...more,
  ];
  const rows = [...failed, ...cells.filter((cell) => !(cell in errors))];
  const keyOf = (cell) => cellKey(grid, cell);
  return pagedTable(columns.filter(Boolean), rows, { keyOf, size: 10, ...options });
}

function cellNotes({ design: { unit, tuning } }) {
  return [
    unit !== "seed" && note(`A cell shows the mean over its rows, one for each ${unit}.`),
    tuning && note(`Where no setting is named, only the cells chosen by ${tuning.by} are read.`),
  ];
}

function inspectCell(from, seenIn, seen) {
  const key = cellKey(seenIn, seen);
  inspect(from, () => {
    const grid = current(seenIn);
    const isIt = (seed, cell) => seed === seenIn.cells.seed[seen] && cellKey(grid, cell) === key;
    const cell = grid.cells.seed.findIndex(isIt);
    return cell < 0 ? cellRecord(seenIn, seen) : cellRecord(grid, cell);
  });
}

function cellRecord(grid, cell) {
  const { condition, seed, values, labels, errors, event, seconds, cached } = grid.cells;
  const title = [conditionText(grid, condition[cell]), `seed ${seed[cell]}`].filter(Boolean);
  const returned = { ...values, ...labels };
  return [
    `Cell of ${gridTitle(grid)}`,
    title.join(" · "),
    cell in errors && section("Error", block(errors[cell])),
    section(
      "Record",
      facts(
        ...columnsOf(grid).map((name) => [name, String(returned[name][cell] ?? "–")]),
        ["Event", event[cell] && whole(event[cell])],
        ["Took", seconds[cell] != null && duration(seconds[cell])],
        ["Cached", cached.includes(cell) && "It was executed by an earlier run."],
      ),
      cellNotes(grid),
    ),
    section("Code", program(grid, [condition[cell]])),
  ];
}
