// Builds the page. A string only ever becomes a text node, so no text can be read as markup.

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
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, rest);
}

/** Replaces the children. Lists are flattened, and `false`, `null` and `undefined` left out. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) node.append(child);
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
const section = (title, ...body) => el("section", el("h3", title), ...body);
const block = (text) => el("pre", { tabindex: 0 }, text);

/** Pairs of a name and a value. Those with no value are left out. */
function facts(...pairs) {
  const known = pairs.filter(([, value]) => value);
  return el(
    "dl",
    known.map(([name, value]) => [el("dt", name), el("dd", value)]),
  );
}

/** `body` is a function, called when the fold is first opened. */
function fold(title, body, open = false) {
  const node = el("details", { open }, el("summary", title));
  const build = () => node.open && node.childElementCount === 1 && node.append(el("div", body()));
  node.addEventListener("toggle", build);
  build();
  return node;
}

/** A recorded text, if the report had room for it. */
function recorded(place, show) {
  return place == null
    ? note("The report has no room for this text. The run's folder holds it.")
    : show(run.texts[place]);
}
