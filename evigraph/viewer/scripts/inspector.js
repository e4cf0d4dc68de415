// The side panel in which a number, node, cell or model call is looked into.

let opener = null;

/** `from` is the element that was clicked. It is marked, and gets the focus back. */
function inspect(from, kind, title, ...body) {
  const panel = byId("inspector");
  if (!panel.contains(from)) {
    opener?.classList.remove("chosen");
    opener = from;
    opener.classList.add("chosen");
  }
  const close = el("button.control", { "aria-label": "Close", onclick: closeInspector }, "×");
  const heading = el("div", el("div.eyebrow", kind), el("h2", { id: "inspector-title" }, title));
  fill(panel, el("header", heading, close), body);
  panel.hidden = false;
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
  // The text beside the panel has just been set narrower.
  opener.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function closeInspector() {
  byId("inspector").hidden = true;
  opener?.classList.remove("chosen");
  opener?.focus();
  opener = null;
}
