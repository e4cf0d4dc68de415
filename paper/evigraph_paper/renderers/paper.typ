// Sets a Document (document.py). Fields that hold their default are absent from the JSON.
#let paper = json(bytes(sys.inputs.paper))
#let doc = paper.document
#let keys = paper.references.keys()
#let faint = luma(95)

// A long name may break after a separator, so that it stays inside its column.
#let breakable(words) = words.replace(
  regex("\S{28,}"),
  found => found.text.replace(regex("[_/,=.(]|[^_/,=.(]{24}"), part => part.text + "\u{200b}"),
)

#let tied(words) = words.replace(regex(" ([↑↓])$"), found => "\u{a0}" + found.captures.first())

// Builds maths from MathML (formulas.py), so that no text is evaluated.
#let accents = ("^": math.hat, "~": math.tilde, "˜": math.tilde, "¯": math.macron, "→": math.arrow, "˙": math.dot)
#let maths(node) = {
  let parts = node.children.map(maths)
  let (tag, attributes) = (node.tag, node.attributes)
  if tag in ("mi", "mo") and node.text.codepoints().len() == 1 {
    // As content, since symbols that are joined become plain text.
    let letter = [#symbol(node.text)]
    if attributes.at("mathvariant", default: "") == "normal" { math.upright(letter) } else { letter }
  } else if tag in ("mi", "mo") and node.text.contains(regex("[A-Za-z]")) {
    math.op(node.text)
  } else if tag in ("mi", "mo", "mn", "mtext") {
    text(node.text)
  } else if tag == "mspace" {
    h(float(attributes.at("width", default: "0").find(regex("[0-9.]+|$")) + "0") * 1em)
  } else if tag == "mover" {
    let mark = node.children.last().text
    if mark == "―" { math.overline(parts.first()) } else if mark in accents { math.accent(parts.first(), accents.at(mark)) } else { math.attach(math.limits(parts.first()), t: parts.last()) }
  } else if tag in ("msub", "munder") {
    math.attach(parts.first(), b: parts.last())
  } else if tag == "msup" {
    math.attach(parts.first(), t: parts.last())
  } else if tag in ("msubsup", "munderover") {
    math.attach(parts.first(), b: parts.at(1), t: parts.last())
  } else if tag == "mfrac" {
    if "linethickness" in attributes { math.vec(delim: none, ..parts) } else { math.frac(..parts) }
  } else if tag == "msqrt" {
    math.sqrt(parts.join())
  } else if tag == "mroot" {
    math.root(parts.last(), parts.first())
  } else {
    let is-fenced = parts.len() > 1 and node.children.first().attributes.at("stretchy", default: "") == "true"
    if is-fenced { math.lr(parts.join()) } else { parts.join(default: []) }
  }
}

#let inline(parts) = for (part, next) in parts.zip(parts.slice(calc.min(1, parts.len())) + (none,)) {
  if part.type == "Citation" {
    let number = keys.position(key => key == part.key) + 1
    link(label("reference-" + str(number)), "[" + str(number) + "]")
  } else if part.at("style", default: "plain") == "math" {
    math.equation(maths(paper.formulas.at(part.text)))
  } else {
    let style = part.at("style", default: "plain")
    let words = breakable(tied(part.text))
    if next != none and next.type == "Citation" { words = words.replace(regex(" $"), "\u{a0}") }
    if style == "code" { raw(words) } else if style == "strong" { strong(words) } else { words }
  }
}

#let plain(parts) = parts.map(part => part.at("text", default: "")).join(default: "")

#set document(title: plain(doc.title), author: "EviGraph", date: none)
#set page(paper: "a4", margin: (x: 2.5cm, top: 2.4cm, bottom: 2.6cm), numbering: "1")
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en")
#set par(justify: true, leading: 0.6em, spacing: 0.95em)
#set list(indent: 0.4em, spacing: 0.7em)
#show list: set par(justify: false)
#show heading: set par(justify: false)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(size: 12.5pt)
#show heading.where(level: 2): set text(size: 10.5pt)
#show heading.where(level: 3): set text(size: 10.5pt, weight: "regular", style: "italic")
#show raw.where(block: true): set par(justify: false)
#show raw.where(block: true): set text(size: 7.2pt)
#show figure: set block(above: 1.4em, below: 1.4em)
#show figure.caption: caption => block(width: 94%, sticky: true, text(0.9em, align(left, caption)))

#let text-width = 16cm
#let cell-inset = 5pt

// The widths of a table's columns, and the scale of its type. A number or a name is never
// squeezed: headings and long text wrap first, and then the type shrinks. Needs a context.
#let fitted(header, rows, labels) = {
  let widest(cells) = calc.max(0pt, ..cells.map(cell => measure(cell).width)) + 0.5pt
  let (least, most) = array.zip(..header.enumerate().map(((x, parts)) => {
    let heading = widest((strong(inline(parts)),))
    let word = widest(tied(plain(parts)).split(" ").map(strong))
    let body = widest(rows.map(row => inline(row.at(x))))
    let kept = if x < labels { calc.min(body, 15em.to-absolute()) } else { body }
    (
      calc.max(kept, word),
      calc.max(body, word, calc.min(heading, 11em.to-absolute())),
    )
  }))
  let room = text-width - 2 * cell-inset * header.len()
  let scale = calc.min(1, room / least.sum())
  let share = calc.clamp((room - least.sum()) / (most.sum() - least.sum() + 0.01pt), 0, 1)
  (least.zip(most).map(((a, b)) => scale * (a + share * (b - a)) + 2 * cell-inset), scale)
}

// A figure or a table stands where it is, if it fits the page. If not, it floats and text goes on.
#let placed(make) = context {
  let height = measure(make(none), width: text-width).height
  let fits = here().position().y + height + 1.4em.to-absolute() < page.height - 2.6cm
  make(if not fits { top })
}

// The first `contexts` columns are set once, above each group of rows.
#let set-table(data, contexts, floats) = {
  let header = data.header.slice(contexts)
  let rows = data.rows.map(row => row.slice(contexts))
  let labels = data.labels - contexts
  let groups = data.rows.map(row => row.slice(0, calc.max(1, contexts)).map(plain))
  let grouped = contexts > 0 or groups.dedup().len() < groups.len()
  let opening(y) = if grouped and (y == 0 or groups.at(y) != groups.at(y - 1)) {
    if y > 0 { (table.hline(stroke: 0.3pt + luma(170)),) }
    if contexts > 0 {
      let names = data.header.zip(groups.at(y)).map(((name, level)) => plain(name) + ": " + level)
      (table.header(level: 2, table.cell(colspan: header.len(), emph(breakable(names.join("; "))))),)
    }
  }
  let size = rows.map(row => row.map(plain).join(default: "").len()).sum(default: 0)
  let long = if floats { rows.len() > 32 or size > 3200 } else { rows.len() > 15 or size > 900 }
  let (columns, scale) = fitted(header, rows, labels)
  show table: set text(size: scale * 1em)
  show figure: set block(breakable: long)
  let make(placement) = figure(
    caption: text(1.1em, inline(data.caption)),
    numbering: _ => str(data.number),
    placement: placement,
    table(
      columns: columns,
      align: (x, y) => (if x < labels { left } else { right }) + (if y == 0 { bottom } else { top }),
      stroke: none,
      inset: (x: cell-inset, y: 3.2pt),
      table.hline(stroke: 0.8pt),
      table.header(..header.map(parts => strong(inline(parts))), table.hline(stroke: 0.4pt)),
      ..for (y, row) in rows.enumerate() { opening(y) + row.map(inline) },
      table.hline(stroke: 0.8pt),
    ),
  )
  if floats and not long { placed(make) } else { make(none) }
}

// A row names its whole condition where there is room, so that it can be read and audited alone.
#let tabular(data, floats) = {
  set text(size: 0.89em, hyphenate: false)
  set par(justify: false)
  set figure.caption(position: top)
  context {
    let (_, scale) = fitted(data.header, data.rows, data.labels)
    set-table(data, if scale < 0.95 { data.at("contexts", default: 0) } else { 0 }, floats)
  }
}

#align(center, {
  set par(justify: false)
  set text(hyphenate: false)
  text(17pt, weight: "bold", inline(doc.title))
  if doc.subtitle.len() > 0 { block(above: 1em, text(13pt, inline(doc.subtitle))) }
  block(above: 1.3em, text(9pt, fill: faint, inline(doc.stamp)))
})

#pad(x: 1.1cm, y: 0.7em, text(10pt)[*Abstract.* #inline(doc.abstract)])

#let set-blocks(blocks, floats) = for item in blocks {
  if item.type == "Heading" {
    let level = item.at("level", default: 1)
    if level == 1 and not item.at("numbered", default: true) { place.flush() }
    let numbered = level == 1 and item.at("numbered", default: true)
    heading(level: level, numbering: if numbered { "1" }, inline(item.text))
  } else if item.type == "Paragraph" {
    let introduces = plain(item.text).ends-with(":")
    block(sticky: introduces, par(inline(item.text)))
  } else if item.type == "Equation" {
    math.equation(block: true, maths(paper.formulas.at(item.formula)))
  } else if item.type == "Quotation" {
    pad(left: 0.6em, block(
      stroke: (left: 1.5pt + luma(190)),
      inset: (left: 0.9em, y: 0.25em),
      for parts in item.paragraphs { par(spacing: 0.65em, inline(parts)) },
    ))
  } else if item.type == "Bullets" {
    list(..item.items.map(inline))
  } else if item.type == "Listing" {
    block(fill: luma(246), inset: 7pt, width: 100%, raw(item.code, lang: item.language, block: true))
  } else if item.type == "Tabular" {
    tabular(item, floats)
  } else if item.type == "Figure" {
    let drawing = image(bytes(paper.figures.at(item.name)), format: "svg")
    let caption = inline(item.caption)
    placed(placement => figure(drawing, caption: caption, numbering: _ => str(item.number), placement: placement))
  } else if item.type == "Bibliography" {
    set text(9.3pt)
    set par(justify: false)
    for (index, entry) in paper.references.values().enumerate(start: 1) [
      #grid(columns: (2em, 1fr), "[" + str(index) + "]", breakable(entry))
      #label("reference-" + str(index))
    ]
  } else {
    panic("unknown block " + item.type)
  }
}

// Typst's own counters miscount a figure that starts to float in its last pass.
#let blocks = doc.blocks.enumerate().map(((at, item)) => {
  if item.type not in ("Figure", "Tabular") { return item }
  item + (number: doc.blocks.slice(0, at + 1).filter(other => other.type == item.type).len())
})
#let cut = blocks.position(item => item.type == "Appendix")
#set-blocks(blocks.slice(0, cut), true)
#pagebreak()
#set text(size: 9.2pt)
#set par(leading: 0.55em, spacing: 0.8em)
#set-blocks(blocks.slice(cut + 1), false)
