// Tables that draw one page at a time, so that 100,000 rows cost no more than 50.

/** The page that each named table was left at. It outlasts an update of a live run. */
const pages = new Map();

/** Each column has a `title`, a `cell(row)`, and `numeric` or `wide` if it is. */
function table(columns, rows) {
  const kind = (column) => (column.numeric ? "numeric" : column.wide ? "wide" : "");
  const head = columns.map((column) => el(`th.${kind(column)}`, { scope: "col" }, column.title));
  const line = (row) =>
    el(
      "tr",
      columns.map((c) => el(`td.${kind(c)}`, c.cell(row))),
    );
  return el("div.scroll", el("table", el("thead", el("tr", head)), el("tbody", rows.map(line))));
}

function pagedTable(columns, rows, { name = "", size = 50 } = {}) {
  return paged(rows, (shown) => table(columns, shown), { name, size });
}

function paged(rows, draw, { name = "", size = 50 } = {}) {
  if (rows.length <= size) return draw(rows);
  const [body, place, last] = [el("div"), el("span"), Math.ceil(rows.length / size) - 1];
  let page = 0;
  const show = (wanted) => {
    page = Math.max(0, Math.min(last, wanted));
    if (name) pages.set(name, page);
    const shown = rows.slice(page * size, (page + 1) * size);
    const first = page * size + 1;
    fill(body, draw(shown));
    fill(place, `${whole(first)}–${whole(first + shown.length - 1)} of ${whole(rows.length)}`);
  };
  const button = (label, sign, to) => control(`${label} page`, sign, () => show(to()));
  show(pages.get(name) ?? 0);
  const controls = el(
    "div.pager",
    place,
    button("First", "«", () => 0),
    button("Previous", "‹", () => page - 1),
    button("Next", "›", () => page + 1),
    button("Last", "»", () => last),
  );
  return el("div", controls, body);
}

/** What each named filter holds. It too outlasts an update. */
const filters = new Map();

/** A search box over `draw(rows)`. A row stays if `text(row)` has every word. */
function filtered(name, rows, text, draw) {
  const body = el("div");
  let texts;
  const show = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    filters.set(name, input.value);
    if (words.length) texts ??= rows.map((row) => text(row).toLowerCase());
    const kept = rows.filter((_, index) => words.every((word) => texts[index].includes(word)));
    fill(body, kept.length ? draw(kept) : empty("Nothing matches."));
  };
  const label = `Filter the ${name}`;
  const input = el("input", {
    id: `filter-${name}`,
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: filters.get(name),
    oninput: show,
  });
  show();
  return el("div", input, body);
}
