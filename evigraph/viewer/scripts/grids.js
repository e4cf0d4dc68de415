// Finds grids, and conditions and cells in them.

const gridOf = (execution) => run.grids.find((grid) => grid.id === execution);

const evidenceGrids = () => run.grids.filter(({ role }) => role === "evidence");

/** What names no execution can only be about the one that a run has. */
function gridNamed(execution) {
  const [only, other] = evidenceGrids();
  return execution ? gridOf(execution) : other ? undefined : only;
}

/** The same grid in newer contents, where it may have grown and become an execution. */
function current(grid) {
  const isSame = ({ id, requests }) =>
    grid.requests.length ? requests.includes(grid.requests[0]) : id === grid.id;
  const same = run.grids.filter(isSame);
  return same.find(({ id }) => id === grid.id) ?? same[0] ?? grid;
}

/** A name that a grid keeps while it grows. */
const gridKey = (grid) => String(grid.requests[0] ?? grid.id);

function gridTitle({ id, round, design }) {
  if (round != null) return roundName(round);
  const isOneOfSeveral = run.rounds.flatMap(({ experiments }) => experiments).length > 1;
  return isOneOfSeveral && design.name ? `${id} (${design.name})` : id;
}

/** Its metrics and labels. */
const columnsOf = (grid) => [...grid.metrics, ...Object.keys(grid.cells.labels)];

const conditionAt = (grid, place) =>
  Object.fromEntries(grid.factors.map((factor, at) => [factor, grid.conditions[place][at]]));

/** A level that is not a word says nothing without its factor. */
function conditionText(grid, place, without = []) {
  const named = ([factor, level]) => (typeof level === "string" ? level : `${factor} ${level}`);
  const pairs = grid.factors.map((factor, at) => [factor, grid.conditions[place][at]]);
  // Joined experiments have no level of a factor that they lack.
  const isShown = ([factor, level]) =>
    !without.includes(factor) && (level != null || !grid.parts.length);
  return pairs.filter(isShown).map(named).join(" · ");
}

/** The places of these conditions, or of all if there are none. A factor left out has any level. */
function placesOf(grid, conditions = []) {
  const all = [...grid.conditions.keys()];
  if (!conditions.length) return all;
  const given = (c) => [...grid.factors.keys()].filter((at) => Object.hasOwn(c, grid.factors[at]));
  const tests = [...Map.groupBy(conditions, (c) => given(c).join()).values()].map((alike) => {
    const named = given(alike[0]);
    const key = (levelAt) => JSON.stringify(named.map(levelAt));
    const wanted = new Set(alike.map((c) => key((at) => c[grid.factors[at]])));
    return (place) => wanted.has(key((at) => grid.conditions[place][at]));
  });
  return all.filter((place) => tests.some((test) => test(place)));
}

function levelsOf(grid, places, factor) {
  const at = grid.factors.indexOf(factor);
  return at < 0 ? [] : [...new Set(places.map((place) => grid.conditions[place][at]))];
}

function cellsIn(grid, places) {
  const wanted = new Set(places);
  return [...grid.cells.condition.keys()].filter((cell) => wanted.has(grid.cells.condition[cell]));
}

/** A cell's number changes as others finish, and this does not. */
const cellKey = ({ conditions, cells }, cell) =>
  JSON.stringify([conditions[cells.condition[cell]], cells.seed[cell]]);

const failedCells = (grid) => Object.keys(grid.cells.errors).map(Number);

/** Failed cells that the task neither excludes nor scores, or that are all there is. */
function blockingCells(grid) {
  const failed = failedCells(grid);
  const isBlocked = grid.design.on_failure === "block" || failed.length === grid.cells.seed.length;
  return isBlocked ? failed : [];
}
