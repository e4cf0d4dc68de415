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

#let inline(parts) = for (part, next) in parts.zip(parts.slice(calc.min(1, parts.len())) + (none,)) {
  if part.type == "Citation" {
    let number = keys.position(key => key == part.key) + 1
    link(label("reference-" + str(number)), "[" + str(number) + "]")
  } else {
    let style = part.at("style", default: "plain")
    let words = breakable(part.text)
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
#show raw.where(block: true): set par(justify: false)
#show raw.where(block: true): set text(size: 7.6pt)
#show figure: set block(above: 1.4em, below: 1.4em)
#show figure.caption: caption => block(width: 94%, sticky: true, text(9.3pt, align(left, caption)))

#let tabular(data) = {
  let columns = data.header.len()
  set text(size: if columns > 6 { 8.4pt } else { 9.3pt }, hyphenate: false)
  set par(justify: false)
  show figure: set block(breakable: data.rows.len() > 15)
  set figure.caption(position: top)
  let groups = data.rows.map(row => plain(row.first()))
  let grouped = groups.dedup().len() < groups.len()
  let cell(index, parts) = if index < data.labels { inline(parts) } else { box(inline(parts)) }
  figure(
    caption: inline(data.caption),
    table(
      columns: columns,
      align: (x, y) => (if x < data.labels { left } else { right }) + (if y == 0 { bottom } else { top }),
      stroke: none,
      inset: (x: 5.5pt, y: 3.4pt),
      table.hline(stroke: 0.8pt),
      table.header(..data.header.map(parts => strong(inline(parts))), table.hline(stroke: 0.4pt)),
      ..data.rows.enumerate().map(((y, row)) => (
        if grouped and y > 0 and groups.at(y) != groups.at(y - 1) { table.hline(stroke: 0.3pt + luma(170)) } else { () },
        row.enumerate().map(pair => cell(..pair)),
      )).flatten(),
      table.hline(stroke: 0.8pt),
    ),
  )
}

#align(center, {
  set par(justify: false)
  set text(hyphenate: false)
  text(17pt, weight: "bold", inline(doc.title))
  if doc.subtitle.len() > 0 { block(above: 1em, text(13pt, inline(doc.subtitle))) }
  block(above: 1.3em, text(9pt, fill: faint, inline(doc.stamp)))
})

#pad(x: 1.1cm, y: 0.7em, text(10pt)[*Abstract.* #inline(doc.abstract)])

#for item in doc.blocks {
  if item.type == "Heading" {
    let level = item.at("level", default: 1)
    let numbered = level == 1 and item.at("numbered", default: true)
    heading(level: level, numbering: if numbered { "1" }, inline(item.text))
  } else if item.type == "Paragraph" {
    let introduces = plain(item.text).ends-with(":")
    block(sticky: introduces, par(inline(item.text)))
  } else if item.type == "Quotation" {
    pad(left: 0.6em, block(
      stroke: (left: 1.5pt + luma(190)),
      inset: (left: 0.9em, y: 0.25em),
      for parts in item.paragraphs { par(inline(parts)) },
    ))
  } else if item.type == "Bullets" {
    list(..item.items.map(inline))
  } else if item.type == "Listing" {
    block(fill: luma(246), inset: 7pt, width: 100%, raw(item.code, lang: item.language, block: true))
  } else if item.type == "Tabular" {
    tabular(item)
  } else if item.type == "Figure" {
    figure(image(bytes(paper.figures.at(item.name)), format: "svg"), caption: inline(item.caption))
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
