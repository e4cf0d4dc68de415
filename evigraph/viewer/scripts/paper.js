// The paper, in which each number and claim leads to its chain.

const NUMBER = /((?<![\p{L}\d_.,])\d+(?:[.,]\d+)*%?(?![\p{L}\d_]))/u;

function paperTab() {
  const { title, subtitle, stamp, abstract, blocks } = run.paper.document;
  const counts = { sections: 0, tables: 0, figures: 0 };
  return el(
    "article.paper",
    el("p.hint", "Click any number, claim, comparison or point to see its evidence."),
    el("h2.title", line(title), " ", line(subtitle)),
    el("p.stamp", line(stamp, false)),
    el("h3", "Abstract"),
    el("p", line(abstract)),
    blocks.map((each) => paperBlock(each, counts)),
  );
}

function paperBlock(part, counts) {
  switch (part.type) {
    case "Heading": {
      const { level = 1, numbered = true, text } = part;
      return el(`h${level + 2}`, numbered && level === 1 && `${++counts.sections} `, line(text));
    }
    case "Paragraph":
      return el("p", line(part.text));
    case "Equation":
      return el("p.equation", formula(part.formula, "block"));
    case "Appendix":
      return el("hr");
    case "Quotation":
      return el(
        "blockquote",
        part.paragraphs.map((text) => el("p", line(text, false))),
      );
    case "Bullets":
      return el(
        "ul",
        part.items.map((text) => el("li", line(text))),
      );
    case "Listing":
      return block(part.code);
    case "Tabular": {
      const columns = part.header.map((title, index) => ({
        title: line(title, false),
        numeric: index >= part.labels,
        cell: (row) => line(row[index], index >= part.labels),
      }));
      const caption = el("figcaption", el("b", `Table ${++counts.tables}. `), line(part.caption));
      return el("figure", caption, table(columns, part.rows));
    }
    case "Figure": {
      const caption = el("figcaption", el("b", `Figure ${++counts.figures}. `), line(part.caption));
      return el("figure", drawing(part), caption);
    }
    case "Bibliography":
      return el(
        "ol.references",
        run.paper.references.map(([, text]) => el("li", text)),
      );
    default:
      throw new Error(`the report cannot draw a ${part.type}`);
  }
}

/** The image, with a button over each mark. */
function drawing({ name, subject, sources }) {
  const { svg, places } = run.paper.images[name];
  const point = ([source, x, y]) => {
    const trace = sources[source];
    const text = trace.kind === "curve" ? trace.expression : number(trace.value);
    return el("button.point", {
      "aria-label": `${trace.expression}: ${text}`,
      title: trace.expression,
      style: { left: `${100 * x}%`, top: `${100 * y}%` },
      onclick: (event) => inspectTrace(event.currentTarget, text, trace),
    });
  };
  const image = el("img", { src: `data:image/svg+xml;base64,${svg}`, alt: subject });
  return el("div.drawing", image, places.map(point));
}

function formula(source, display) {
  const build = ({ tag, text, attributes, children }) => {
    const node = document.createElementNS("http://www.w3.org/1998/Math/MathML", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return fill(node, text, children.map(build));
  };
  return build({ ...run.paper.formulas[source], attributes: { display } });
}

/** `isOwn` is false for words that the paper quotes, whose numbers it does not assert. */
function line(parts, isOwn = true) {
  return parts.map((part) => {
    if (part.type === "Citation") {
      const place = run.paper.references.findIndex(([key]) => key === part.key);
      return el("cite", { title: run.paper.references[place][1] }, `[${place + 1}]`);
    }
    const { text, style, trace } = part;
    if (style === "math") return formula(text, "inline");
    const tag = { strong: "strong", code: "code" }[style];
    let content = text;
    if (trace?.expression) content = traced(text, trace);
    else if (trace && isOwn && style !== "code") {
      content = text.split(NUMBER).map((piece, odd) => (odd % 2 ? traced(piece, trace) : piece));
    }
    return tag ? el(tag, content) : content;
  });
}

/** Not a <button>, which cannot wrap with the sentence around it. */
function traced(text, trace, source) {
  const open = (event) => inspectTrace(event.currentTarget, text, trace, source);
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    open(event);
  };
  const kind = trace.expression ? trace.kind : "recorded";
  return el(`span.traced.${kind}`, { role: "button", tabindex: 0, onclick: open, onkeydown }, text);
}
