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
/** Null is every round. */
let chosenRound = null;

function showGraph({ step = null, round = null }) {
  [chosenStep, chosenRound] = [step, round];
  if (openTab.id !== "graph") return goToTab("graph", { fromTheTop: true });
  setTrail([]); // It showed a node of another step or round.
  render(openTab.view);
}

const eventsOf = ({ first, last }) =>
  first === last ? whole(first) : `${whole(first)}–${whole(last)}`;

function graphTab() {
  const { steps, frames } = run.timeline;
  const index = chosenStep ?? steps.length - 1;
  const step = steps[index];
  const before = frames[steps[Math.max(index - 1, 0)].frame];
  const frameNow = () => run.timeline.frames[run.timeline.steps.at(chosenStep ?? -1).frame];
  const waiting = "There is no graph here. It is built once the full-scale results are in.";
  const caption = [el("b", `Event ${eventsOf(step)}`), " ", el("code", step.kind), " ", step.text];
  return [
    run.adaptation && section("Rounds", stage("rounds", drawChanges(run.adaptation))),
    section(
      "Evidence",
      el("div.timeline", slider(index), el("p.caption", { "aria-live": "polite" }, caption)),
      run.rounds.length > 1 && roundChooser(),
      stage(
        "evidence",
        frameNow().nodes.length
          ? drawGraph(frameNow, before, step.mark, chosenRound)
          : empty(waiting),
      ),
    ),
  ];
}

/** The drawings that the reader has seen, and may have scrolled since. */
const seenStages = new Set();

/** A tree that grows downwards has its root in the middle, so that is where a reader starts. */
function stage(id, drawing) {
  const name = `${id} ${chosenRound}`;
  if (innerWidth < 900 && drawing.matches(".canvas") && !seenStages.has(name)) {
    seenStages.add(name);
    queueMicrotask(() => byId(id)?.scrollTo((byId(id).scrollWidth - byId(id).clientWidth) / 2, 0));
  }
  return el("div.stage", { id }, drawing);
}

function roundChooser() {
  const option = (round, title) => ({
    key: String(round),
    title,
    choose: () => showGraph({ step: chosenStep, round }),
  });
  const each = run.rounds.map(({ number, experiments }) =>
    option(number, `Round ${number}: ${experiments.map(({ name }) => name).join(", ")}`),
  );
  const options = [option(null, "All rounds"), ...each];
  return el("p", chooser("round", "Which round", options, String(chosenRound)));
}

function slider(index) {
  const { steps } = run.timeline;
  const [step, end] = [steps[index], steps.length - 1];
  const move = (to) => showGraph({ step: to < end ? Math.max(to, 0) : null, round: chosenRound });
  const input = el("input", {
    id: "slider",
    type: "range",
    max: end,
    value: index,
    "aria-label": "Position in the log",
    "aria-valuetext": `Event ${eventsOf(step)}: ${step.kind}`,
    oninput: ({ target }) => move(target.valueAsNumber),
  });
  const nudge = (label, sign, by) => control(`${label} event`, sign, () => move(index + by));
  const marked = [...steps.entries()].filter(([, { mark }]) => mark);
  const tick = ([at, { mark }]) => el(`i.${mark}`, { style: { left: `${(100 * at) / end}%` } });
  const chip = ([at, { mark, text }]) =>
    el(
      `button.badge.${mark}`,
      { title: text, "aria-pressed": String(at === index), onclick: () => move(at) },
      MARKS[mark],
    );
  const rail = el("div.rail", input, el("div.marks", marked.map(tick)));
  return [
    el("div.slider", nudge("Previous", "‹", -1), rail, nudge("Next", "›", 1)),
    el("div.chips", marked.map(chip)),
  ];
}

function logTab() {
  const open = (step) => () => showGraph({ step: run.timeline.steps.indexOf(step) });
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
    (rows, query) => pagedTable(columns, rows, { name: `log ${query}`, size: 100 }),
  );
}
