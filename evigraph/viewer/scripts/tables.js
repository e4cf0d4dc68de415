// Tables that draw one page at a time, so that 100,000 rows cost no more than 50.

/** Each column has a `title`, a `cell(row)`, and `numeric` or `wide` if it is. */
function table(columns, rows, keyOf = () => null) {
  const kind = (column) => (column.numeric ? "numeric" : column.wide ? "wide" : "");
  const head = columns.map((column) => el(`th.${kind(column)}`, { scope: "col" }, column.title));
  const line = (row) =>
    el(
      "tr",
      { "data-key": keyOf(row) },
      columns.map((c) => el(`td.${kind(c)}`, c.cell(row))),
    );
  const drawn = el("table", el("thead", el("tr", head)), el("tbody", rows.map(line)));
  return el(
    "div.table",
    el("p.more", "Scroll sideways for more columns"),
    el(
      "div.window",
      el("div.scroll", { onscroll: markCutTables }, drawn),
      el("i.left"),
      el("i.right"),
    ),
  );
}

/** Says which tables do not fit, and covers a column that an edge runs through. */
function markCutTables() {
  // All are measured before any is changed, so that the page is laid out once.
  const measured = [...document.querySelectorAll(".table")].map((node) => {
    const frame = node.querySelector(".scroll").getBoundingClientRect();
    const all = node.querySelector("table").getBoundingClientRect();
    // A column of prose is read as cut, and one wider than the window could never be uncovered.
    const boxes = [...node.querySelectorAll("th")].flatMap((head) => {
      const box = head.getBoundingClientRect();
      return box.width < frame.width / (head.matches(".numeric") ? 1 : 2) ? [box] : [];
    });
    const cover = (side) => {
      const edge = frame[side];
      if (Math.abs(all[side] - edge) < 1) return 0;
      const cut = boxes.find((box) => box.left < edge - 1 && edge + 1 < box.right);
      const inside = cut ? (side === "left" ? cut.right - edge : edge - cut.left) : 0;
      return Math.max(inside, 10);
    };
    return { node, height: all.height, left: cover("left"), right: cover("right") };
  });
  for (const { node, height, ...covers } of measured) {
    node.toggleAttribute("data-cut", covers.left + covers.right > 0);
    for (const [side, width] of Object.entries(covers)) {
      const size = { width: `${width}px`, height: `${height}px` };
      Object.assign(node.querySelector(`i.${side}`).style, size);
    }
  }
}

function pagedTable(columns, rows, { keyOf, ...options } = {}) {
  return paged(rows, (shown) => table(columns, shown, keyOf), options);
}

function paged(rows, draw, { name = "", size = 50 } = {}) {
  const [wanted, turnTo] = choice(`page of ${name}`, 0);
  const last = Math.max(Math.ceil(rows.length / size) - 1, 0);
  const page = Math.min(wanted, last);
  const [first, shown] = [page * size + 1, rows.slice(page * size, (page + 1) * size)];
  const button = (label, sign, to) =>
    control(`${label} page`, sign, () => turnTo(Math.max(0, Math.min(last, to))));
  const controls = el(
    "div.pager",
    el("span", `${whole(first)}–${whole(first + shown.length - 1)} of ${whole(rows.length)}`),
    button("First", "«", 0),
    button("Previous", "‹", page - 1),
    button("Next", "›", page + 1),
    button("Last", "»", last),
  );
  return el("div.paged", last > 0 && controls, draw(shown));
}

/** A search box over `draw(rows, query)`. A row stays if `text(row)` has every word. */
function filtered(name, rows, text, draw) {
  const [query, search] = choice(`filter of ${name}`, "");
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (row) => {
    const own = text(row).toLowerCase();
    return words.every((word) => own.includes(word));
  };
  const kept = words.length ? rows.filter(matches) : rows;
  const label = `Filter the ${name}`;
  const input = el("input", {
    id: `filter-${name}`,
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: query,
    oninput: ({ target }) => search(target.value),
  });
  return el("div.filtered", input, kept.length ? draw(kept, query) : empty("Nothing matches."));
}
