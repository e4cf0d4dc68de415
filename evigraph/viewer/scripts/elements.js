// Builds the page. A string only ever becomes a text node, so no text can be read as markup.

const HANDLERS = ["onclick", "oninput", "onchange", "onkeydown", "onscroll"];

/** `el("p.note", {title: "…", onclick}, "text", child)`. The attributes may be left out. */
function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const isDrawing = ["svg", "path"].includes(tag);
  const node = isDrawing
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const { style, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  Object.assign(node.style, style);
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, rest);
}

/** Replaces the children. Lists are flattened, and `false`, `null` and `""` are left out. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false && child !== "") node.append(child);
  }
  return node;
}

const byId = (id) => document.getElementById(id);
const note = (...text) => el("p.note", ...text);
const empty = (text) => el("p.empty", text);
const badge = (kind, text = kind) => el(`span.badge.${kind}`, text);
const link = (onclick, ...text) => el("button.link", { onclick }, ...text);
const control = (label, sign, onclick) =>
  el("button.control", { "aria-label": label, onclick }, sign);
const section = (title, ...body) => el("section", { "data-key": title }, el("h3", title), ...body);
const block = (text) => el("pre", { tabindex: 0 }, text);

/** Pairs of a name and a value. Those with no value are left out. */
function facts(...pairs) {
  const known = pairs.filter(([, value]) => value);
  return el(
    "dl",
    known.map(([name, value]) => [el("dt", name), el("dd", value)]),
  );
}

/** `body` is a function, called only while the fold is open. */
function fold(title, body, isOpenAtFirst = false) {
  const [open, setOpen] = choice(`fold ${title}`, isOpenAtFirst);
  const onclick = (event) => {
    event.preventDefault();
    setOpen(!open);
  };
  const summary = el("summary", { onclick }, title);
  return el("details", { open, "data-key": title }, summary, open && el("div", body()));
}

/** A list to choose from. Each option has a `key`, a `title`, and `choose()`. */
function chooser(id, label, options, chosen) {
  const onchange = ({ target }) => options[target.selectedIndex].choose();
  const option = ({ key, title }) =>
    el("option", { value: key, "data-key": key, selected: key === chosen }, title);
  return el("select", { id, "aria-label": label, onchange }, options.map(option));
}

/** A recorded text, if the report had room for it. */
function recorded(place, show) {
  return place == null
    ? note("The report has no room for this text. The run's folder holds it.")
    : show(run.texts[place]);
}
