// The paper, in which each number and claim leads to its chain.

const NUMBER = /((?<![\p{L}\d_.,])\d+(?:[.,]\d+)*%?(?![\p{L}\d_]))/u;

function paperTab() {
  const { title, subtitle, stamp, abstract, blocks } = run.paper.document;
  const counts = { sections: 0, tables: 0, figures: 0 };
  return el(
    "article.paper",
    el("p.hint", "Click any number, claim or comparison to see its evidence."),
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
      return el("figure", el("div.plots", part.panels.map(dotPlot), curves(part.charts)), caption);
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

/** `isOwn` is false for words that the paper quotes, whose numbers it does not assert. */
function line(parts, isOwn = true) {
  return parts.map((part) => {
    if (part.type === "Citation") {
      const place = run.paper.references.findIndex(([key]) => key === part.key);
      return el("cite", { title: run.paper.references[place][1] }, `[${place + 1}]`);
    }
    const { text, style, trace } = part;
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
