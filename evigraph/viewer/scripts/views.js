// Keeps the page in step with the data, without disturbing whoever reads it.
//
// A view is a function that builds elements from `run` and from what the reader has chosen. Each
// time that either changes it is called again, and only the differences reach the page.

/** Attributes that are set on the page itself, and that no view builds. */
const MARKS_OF_THE_PAGE = new Set(["aria-current", "data-cut"]);

/** The view that is being built. */
let building = null;

function createView(build) {
  return { build, node: el("div"), choices: new Map(), scrolled: [] };
}

function render(view) {
  building = { view, uses: new Map() };
  const built = el("div", view.build());
  building = null;
  updateChildren(view.node, built);
  markCutTables();
}

/** Something that the reader chooses in the view being built, and the function that sets it. */
function choice(name, initial) {
  const { view, uses } = building;
  uses.set(name, (uses.get(name) ?? 0) + 1);
  const key = `${name} ${uses.get(name)}`;
  const choose = (value) => {
    view.choices.set(key, value);
    render(view);
  };
  if (!view.choices.has(key)) view.choices.set(key, initial);
  return [view.choices.get(key), choose];
}

/** Puts one view in the place of another. Elements forget their scrolling once off the page. */
function swap(parent, from, to) {
  if (from) {
    const moved = [...from.node.querySelectorAll("*")].filter((x) => x.scrollLeft || x.scrollTop);
    from.scrolled = moved.map((node) => [node, node.scrollLeft, node.scrollTop]);
  }
  fill(parent, to?.node);
  if (!to) return;
  render(to);
  for (const [node, left, top] of to.scrolled) node.scrollTo(left, top);
}

/** Siblings of one kind are matched in order, unless an `id` or a `data-key` tells them apart. */
function identity(node) {
  if (node.nodeType === Node.TEXT_NODE) return "";
  return `${node.nodeName} ${node.id || (node.dataset.key ?? node.classList[0])}`;
}

function updateChildren(shown, built) {
  const spare = Map.groupBy([...shown.childNodes].reverse(), identity);
  const pairs = [...built.childNodes].map((node) => [spare.get(identity(node))?.pop(), node]);
  // These go first, since an element that has to move past them would lose the focus.
  for (const nodes of spare.values()) for (const node of nodes) node.remove();
  let next = shown.firstChild;
  for (const [old, node] of pairs) {
    if (old) update(old, node);
    if (old && old === next) next = next.nextSibling;
    else shown.insertBefore(old ?? node, next);
  }
}

function update(shown, built) {
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== built.data) shown.data = built.data;
    return;
  }
  const { value } = built;
  for (const name of new Set([...shown.getAttributeNames(), ...built.getAttributeNames()])) {
    const wanted = built.getAttribute(name);
    if (MARKS_OF_THE_PAGE.has(name) || wanted === shown.getAttribute(name)) continue;
    // The page's policy refuses styles that are given as attributes.
    if (name === "style") shown.style.cssText = built.style.cssText;
    else if (wanted == null) shown.removeAttribute(name);
    else shown.setAttribute(name, wanted);
  }
  for (const name of HANDLERS) if (shown[name] !== built[name]) shown[name] = built[name];
  updateChildren(shown, built);
  if (shown.matches("input, select") && shown.value !== value) shown.value = value;
}
