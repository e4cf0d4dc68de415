// The code that cells ran.

function listing(text, kindOf = () => "") {
  const lines = text.replace(/\n$/, "").split(/\r?\n/);
  return el(
    "pre.listing",
    { tabindex: 0 },
    lines.map((line) => el(`span.${kindOf(line)}`, `${line}\n`)),
  );
}

function diffListing(text) {
  const kinds = { "+": "added", "-": "removed", "@": "place" };
  const isHeader = (line) => /^(---|\+\+\+) (a\/|b\/|\/dev)/.test(line);
  const kindOf = (line) => (isHeader(line) ? "place" : (kinds[line[0]] ?? ""));
  return text && el("div.diff", listing(text, kindOf));
}

const sourceFolds = (files, isFirstOpen) =>
  files.map(({ name, text }, at) => fold(name, () => recorded(text, listing), isFirstOpen && !at));

/** What ran for the conditions at these places. */
function program(grid, places) {
  const { account, files, command, setup, recipes, variants } = grid.program;
  const levels = levelsOf(grid, places, "condition").map(String);
  const own = (table) => levels.filter((level) => Object.hasOwn(table, level));
  const { settings } = grid.design;
  const patched = own(variants);
  // A file that each of these levels changed did not run as the baseline has it.
  const ran = ({ name }) =>
    !patched.length ||
    patched.length < levels.length ||
    patched.some((level) => !variants[level].changed.includes(name));
  const [baseline, given] = [files.filter(ran), (level) => Object.keys(settings[level]).length];
  const setting = (level) => [level, el("code", JSON.stringify(settings[level]))];
  return [
    note(account),
    command && block(command),
    facts(["Set-up", setup && el("code", setup)], ...own(settings).filter(given).map(setting)),
    own(recipes).map((level, index) => fold(level, () => listing(recipes[level]), index < 2)),
    patched.map((level) => patchOf(level, variants[level])),
    patched.length > 0 && baseline.length > 0 && el("h4.files", "The baseline's files"),
    sourceFolds(baseline, !patched.length),
    grid.parts.map((part) => partProgram(grid, gridOf(part), places)),
    grid.environments.map(environmentFold),
  ];
}

function patchOf(level, { by_model: byModel, changed, files, diff }) {
  return el(
    "div.patch",
    { "data-key": level },
    el("h4.files", `What ${inWords(level)} ran`),
    note(`It differs from the baseline in ${changed.join(", ")}${byModel ? ", by a model" : ""}.`),
    recorded(diff, diffListing),
    sourceFolds(files, true),
  );
}

/** Joined results ran no code of their own. */
function partProgram(joined, part, places) {
  const conditions = places.map((place) => conditionAt(joined, place));
  const own = conditions.filter(({ experiment }) => experiment === part.design.name);
  return own.length > 0 && fold(gridTitle(part), () => program(part, placesOf(part, own)), true);
}

function environmentFold({ python, hardware, isolation, packages }) {
  return fold("Environment", () =>
    facts(
      ["Python", python],
      ["Hardware", hardware],
      ["Isolation", isolation],
      ...Object.entries(packages),
    ),
  );
}
