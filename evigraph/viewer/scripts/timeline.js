// The log: as a slider over the graph, and as a list.

const MARKS = {
  built: "Graph built",
  repair: "Repair",
  accepted: "Accepted",
  rollback: "Rollback",
  dropped: "Dropped",
};

/** Where the slider is. Null is the end, and stays there as a live run goes on. */
let chosenStep = null;

const eventsOf = ({ first, last }) =>
  first === last ? whole(first) : `${whole(first)}–${whole(last)}`;

function graphTab() {
  const { steps, frames, versions } = run.timeline;
  const layout = versions.length > 0 && layOut(innerWidth < 900 ? "TB" : "LR");
  const [stage, caption] = [el("div.stage"), el("p.caption", { "aria-live": "polite" })];
  const end = steps.length - 1;
  const show = (wanted) => {
    const index = Math.max(0, Math.min(end, wanted));
    const [step, frame] = [steps[index], frames[steps[index].frame]];
    const before = frames[steps[Math.max(index - 1, 0)].frame];
    chosenStep = index === end ? null : index;
    slider.value = index;
    slider.setAttribute("aria-valuetext", `Event ${eventsOf(step)}: ${step.kind}`);
    fill(caption, el("b", `Event ${eventsOf(step)}`), " ", el("code", step.kind), " ", step.text);
    const waiting = "There is no graph here. It is built once the full-scale results are in.";
    fill(stage, frame.nodes.length ? drawGraph(layout, frame, before, step.mark) : empty(waiting));
    for (const chip of chips.children) chip.ariaPressed = chip.value === String(index);
  };
  const move = (index) => {
    closeInspector(); // It showed a node of another step.
    show(index);
  };
  const slider = el("input", {
    id: "slider",
    type: "range",
    max: end,
    "aria-label": "Position in the log",
    oninput: () => move(slider.valueAsNumber),
  });
  const nudge = (label, sign, by) =>
    control(`${label} event`, sign, () => move(slider.valueAsNumber + by));
  const marked = [...steps.entries()].filter(([, step]) => step.mark);
  const tick = ([index, { mark }]) =>
    el(`i.${mark}`, { style: { left: `${(100 * index) / end}%` } });
  const chip = ([index, { mark, text }]) =>
    el(
      `button.badge.${mark}`,
      { value: index, title: text, onclick: () => move(index) },
      MARKS[mark],
    );
  const chips = el("div.chips", marked.map(chip));
  show(chosenStep ?? end);
  if (layout.direction === "TB") {
    requestAnimationFrame(() => stage.scrollTo((stage.scrollWidth - stage.clientWidth) / 2, 0));
  }
  const rail = el("div.rail", slider, el("div.marks", marked.map(tick)));
  const controls = el("div.slider", nudge("Previous", "‹", -1), rail, nudge("Next", "›", 1));
  return [el("div.timeline", controls, chips, caption), stage];
}

function logTab() {
  const open = (step) => () => {
    chosenStep = run.timeline.steps.indexOf(step);
    showTab("graph");
  };
  const columns = [
    { title: "Event", numeric: true, cell: (step) => link(open(step), eventsOf(step)) },
    { title: "After", numeric: true, cell: (step) => duration(step.seconds) },
    { title: "Type", cell: (step) => (step.mark ? badge(step.mark, step.kind) : step.kind) },
    { title: "What happened", wide: true, cell: (step) => step.text },
  ];
  return filtered(
    "log",
    run.timeline.steps,
    (step) => `${step.kind} ${step.text}`,
    (rows) => pagedTable(columns, rows, { name: "log", size: 100 }),
  );
}
