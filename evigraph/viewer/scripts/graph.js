// Draws the evidence graph as it stood after one step of the log.

const NODE = { width: 176, height: 112 };

/** One layout for every node that ever existed, so that none moves when the slider does. */
function layOut(direction) {
  const { versions, edges } = run.timeline;
  const ids = [...new Set(versions.map(({ node }) => node.id))];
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

/** `before` is the frame of the step before, and `mark` says what kind of step this is. */
function drawGraph(layout, frame, before, mark) {
  const nodes = nodesOf(frame);
  const present = new Set(nodes.map((node) => node.id));
  const edges = frame.edges
    .map((index) => run.timeline.edges[index])
    .filter(({ source, target }) => present.has(source) && present.has(target));
  const placed = (id) => {
    const { x, y } = layout.centre(id);
    const box = { left: x - NODE.width / 2, top: y - NODE.height / 2, ...NODE };
    return Object.fromEntries(Object.entries(box).map(([side, size]) => [side, `${size}px`]));
  };
  const card = (version) => {
    const { node, text } = run.timeline.versions[version];
    const issue = frame.issues.find((each) => each.node === node.id);
    const isRestored = mark === "rollback" && !before.nodes.includes(version);
    const state =
      (frame.staged.includes(node.id) && "staged") ||
      (isRestored && "restored") ||
      (issue && "weak");
    const onclick = (event) => inspectNode(event.currentTarget, frame, node, text, issue);
    const verdict = node.verdict ?? node.judgement?.verdict;
    return el(
      `button.node.${state || ""}`,
      { id: `node-${version}`, "data-node": node.id, style: placed(node.id), onclick },
      el("span.head", el("b", node.id), el("span", node.type)),
      el("span.text", node.type === "Finding" ? node.prediction : text),
      state
        ? badge(state, state === "weak" ? "weak root" : state)
        : verdict && verdictBadge(verdict),
    );
  };
  const gap = (id) => el("div.node.absent", { style: placed(id) }, `${id} is to be made again`);
  const { width, height } = layout;
  return el(
    "div.canvas",
    { style: { width: `${width}px`, height: `${height}px` } },
    el(
      "svg",
      { width, height, "aria-hidden": "true" },
      edges.map((edge) => arrow(layout, edge)),
    ),
    frame.nodes.map(card),
    frame.repairing.filter((id) => !present.has(id)).map(gap),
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

function inspectNode(from, frame, node, text, issue) {
  const lead = [
    issue &&
      el(
        "div.card.obstacle",
        el("h4", `Weak root: ${inWords(issue.kind)}`),
        el("p.reason", issue.reason),
        note(`Found by ${issue.found_by === "model" ? "a model" : "code"}.`),
      ),
    facts(
      [node.type, !["Finding", "Claim"].includes(node.type) && text],
      ["Scope", node.type === "Problem" && node.scope],
      ["Constraints", node.constraints?.join("; ")],
      ["Rests on", node.quote && `“${node.quote}” (${node.source ?? "the task's own words"})`],
      ["Mechanism", node.mechanism],
      ["Boundary", node.boundary],
    ),
  ];
  if (["Problem", "Gap"].includes(node.type)) inspect(from, node.type, node.id, lead);
  else inspectChain(from, frame, node, lead);
}
