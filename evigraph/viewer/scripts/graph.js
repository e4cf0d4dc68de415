// Draws the evidence graph as it stood after one step of the log, and an adaptation's rounds.

const NODE = { width: 168, height: 112 };

let layouts = new Map();

/** Laying out is slow, and most steps and updates leave the nodes and edges as they were. */
function layoutOf(ids, edges) {
  const given = [innerWidth < 900 ? "TB" : "LR", ids, edges];
  const key = JSON.stringify(given);
  if (!layouts.has(key)) layouts = new Map([...layouts].slice(-8)).set(key, layOut(...given));
  return layouts.get(key);
}

function layOut(direction, ids, edges) {
  // Dagre keeps names in plain objects, and a user's id could be "constructor".
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: direction, nodesep: 16, ranksep: 34, marginx: 6, marginy: 6 });
  for (const key of keys.values()) graph.setNode(key, { ...NODE });
  for (const { source, target } of edges) {
    if (keys.has(source) && keys.has(target)) graph.setEdge(keys.get(source), keys.get(target), {});
  }
  // The graph is a tree or near one, and its hypotheses should stay in their order.
  dagre.layout(graph, { disableOptimalOrderHeuristic: true });
  const { width, height } = graph.graph();
  return { direction, width, height, centre: (id) => graph.node(keys.get(id)) };
}

/** Every node that ever existed, so that none moves when the slider does. Null is every round. */
function nodeIdsOf(round) {
  const nodes = run.timeline.versions.map(({ node }) => node);
  const ids = (some) => new Set(some.map(({ id }) => id));
  if (round == null) return [...ids(nodes)];
  const own = ids(nodes.filter((node) => node.type === "Gap" && node.round === round));
  const leaving = Map.groupBy(run.timeline.edges, ({ source }) => source);
  for (const id of own) for (const { target } of leaving.get(id) ?? []) own.add(target);
  return [...ids(nodes.filter(({ id, type }) => own.has(id) || type === "Problem"))];
}

/** `before` is the frame of the step before, and `mark` says what kind of step this is. */
function drawGraph(frameNow, before, mark, round) {
  const [frame, ids] = [frameNow(), nodeIdsOf(round)];
  const layout = layoutOf(ids, run.timeline.edges);
  const shown = frame.nodes.filter((version) =>
    ids.includes(run.timeline.versions[version].node.id),
  );
  const present = new Set(shown.map((version) => run.timeline.versions[version].node.id));
  const edges = frame.edges
    .map((index) => run.timeline.edges[index])
    .filter(({ source, target }) => present.has(source) && present.has(target));
  const card = (version) => {
    const { node, text } = run.timeline.versions[version];
    const isRestored = mark === "rollback" && !before.nodes.includes(version);
    const state =
      (frame.staged.includes(node.id) && "staged") ||
      (isRestored && "restored") ||
      (issueOf(frame, node) && "weak");
    const onclick = (event) => inspectChain(event.currentTarget, frameNow, node, nodeFacts);
    const verdict = node.verdict ?? node.judgement?.verdict;
    const sign = state
      ? badge(state, state === "weak" ? "weak root" : state)
      : verdict
        ? verdictBadge(verdict)
        : placeInRounds(node);
    return nodeCard(layout, { id: node.id, kind: node.type, text, state, sign, onclick });
  };
  const gap = (id) =>
    el("div.node.absent", { style: boxOf(layout, id) }, `${id} is to be made again`);
  const absent = frame.repairing.filter((id) => ids.includes(id) && !present.has(id));
  return canvas(layout, edges, shown.map(card), absent.map(gap));
}

const issueOf = (frame, node) => frame.issues.find((issue) => issue.node === node.id);

/** A gap's round, or an experiment's name, where the run has several. */
function placeInRounds({ type, round, part, hypothesis }) {
  const experiments = run.rounds.flatMap((each) => each.experiments);
  if (type === "Gap" && run.rounds.length > 1) return badge("built", `round ${round}`);
  if (type !== "Experiment" || experiments.length < 2) return null;
  const name = part || experiments.find((each) => each.hypotheses.includes(hypothesis))?.name;
  return name && badge("none", name);
}

/** Each round of an adaptation, after the one that it was built on. */
function drawChanges({ changes }) {
  const built = changes.filter(({ parent }) => parent != null);
  const edges = built.map((x) => ({ source: roundName(x.parent), target: roundName(x.round) }));
  const layout = layoutOf(
    changes.map(({ round }) => roundName(round)),
    edges,
  );
  const card = (change) =>
    nodeCard(layout, {
      id: roundName(change.round),
      kind: measure(change.mean),
      text: change.intervention,
      sign: outcomeBadge(change),
      onclick: (event) => inspectChange(event.currentTarget, change.round),
    });
  return canvas(layout, edges, changes.map(card));
}

function boxOf(layout, id) {
  const { x, y } = layout.centre(id);
  const box = { left: x - NODE.width / 2, top: y - NODE.height / 2, ...NODE };
  return Object.fromEntries(Object.entries(box).map(([side, size]) => [side, `${size}px`]));
}

function nodeCard(layout, { id, kind, text, state, sign, onclick }) {
  return el(
    `button.node.${state || ""}`,
    { "data-key": id, style: boxOf(layout, id), onclick },
    el("span.head", el("b", id), el("span", kind)),
    el("span.text", text),
    sign,
  );
}

function canvas(layout, edges, ...nodes) {
  const { width, height } = layout;
  const arrows = edges.map((edge) => arrow(layout, edge));
  return el(
    "div.canvas",
    { style: { width: `${width}px`, height: `${height}px` } },
    el("svg", { width, height, "aria-hidden": "true" }, arrows),
    nodes,
  );
}

/** A curve with a head, from the far side of one node to the near side of the next. */
function arrow({ direction, centre }, { source, target }) {
  const [along, across, size] =
    direction === "LR" ? ["x", "y", NODE.width] : ["y", "x", NODE.height];
  const point = (a, b) => (direction === "LR" ? `${a},${b}` : `${b},${a}`);
  const [start, from] = [centre(source)[along] + size / 2, centre(source)[across]];
  const [end, to] = [centre(target)[along] - size / 2, centre(target)[across]];
  const bend = (start + end - 6) / 2;
  const curve = `M${point(start, from)} C${point(bend, from)} ${point(bend, to)} ${point(end - 6, to)}`;
  const tip = point(end, to);
  const head = `L${tip} M${point(end - 5, to - 4)} L${tip} L${point(end - 5, to + 4)}`;
  return el("path", { d: `${curve} ${head}` });
}

function nodeFacts(frame, node) {
  const issue = issueOf(frame, node);
  const { text } = run.timeline.versions.find((version) => version.node === node) ?? {};
  return [
    issue &&
      el(
        "div.card.obstacle",
        el("h4", `Weak root: ${run.issues[issue.kind]}`),
        el("p.reason", issue.reason),
        note(`Found by ${issue.found_by === "model" ? "a model" : "code"}.`),
      ),
    facts(
      [node.type, !["Finding", "Claim"].includes(node.type) && text],
      ["Scope", node.type === "Problem" && node.scope],
      ["Constraints", node.constraints?.join("; ")],
      ["Rests on", node.quote && `“${node.quote}” (${node.source ?? "the task's own words"})`],
      ["Raised by", node.raised_by?.join(", ")],
      ["Mechanism", node.mechanism],
      ["Boundary", node.boundary],
    ),
  ];
}
