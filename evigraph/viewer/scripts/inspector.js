// The side panel in which a number, node, cell or model call is looked into. Each tab has its own.

/** `from` is the element that was clicked. `describe` gives a kind, a title and the body. */
function inspect(from, describe) {
  const isInside = byId("inspector").contains(from);
  const view = createView(() => {
    const [kind, title, ...body] = describe();
    const header = el(
      "header",
      isInside && control("Back", "‹", goBack),
      el("div", el("div.eyebrow", kind), el("h2", { id: "inspector-title" }, title)),
      control("Close", "×", closeInspector),
    );
    return [header, body];
  });
  setTrail([...(isInside ? openTab.trail : []), { from, view, top: 0 }]);
  byId("inspector").focus({ preventScroll: true });
  // The text beside the panel has just been set narrower.
  openTab.trail[0].from.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function goBack() {
  const { from } = openTab.trail.at(-1);
  setTrail(openTab.trail.slice(0, -1));
  from.focus({ preventScroll: true });
}

function closeInspector() {
  const [first] = openTab.trail;
  setTrail([]);
  first?.from.focus();
}

/** A trail is what was opened, each from the one before it. The last is shown. */
function setTrail(trail) {
  openTab.trail[0]?.from.removeAttribute("aria-current");
  trail[0]?.from.setAttribute("aria-current", "true");
  showInspection(openTab.trail.at(-1), trail.at(-1));
  openTab.trail = trail;
}

function showInspection(from, to) {
  const panel = byId("inspector");
  if (from) from.top = panel.scrollTop;
  if (to) panel.hidden = false;
  swap(panel, from?.view, to?.view);
  panel.hidden = !to;
  panel.scrollTop = to?.top ?? 0;
  markCutTables();
}
