// The side panel in which a number, node, cell or model call is looked into.

let opener = null;

/** `from` is the element that was clicked. It is marked, and gets the focus back. */
function inspect(from, kind, title, ...body) {
  const panel = byId("inspector");
  const [earlier, top, isInside] = [[...panel.children], panel.scrollTop, panel.contains(from)];
  if (!isInside) {
    opener?.classList.remove("chosen");
    opener = from;
    opener.classList.add("chosen");
  }
  const goBack = () => {
    fill(panel, earlier).scrollTop = top;
    from.focus();
  };
  const header = el(
    "header",
    isInside && control("Back", "‹", goBack),
    el("div", el("div.eyebrow", kind), el("h2", { id: "inspector-title" }, title)),
    control("Close", "×", closeInspector),
  );
  fill(panel, header, body);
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
