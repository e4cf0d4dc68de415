"""The builder brings the graph up to what the run has recorded. It invents nothing."""

from collections.abc import Iterator

from evigraph_actors.steps.evidence_chain import ExecutionEvidence, planned_experiment
from evigraph_actors.turn import Turn
from evigraph_events.catalogue import Answer, GraphBuilt
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Gap, Hypothesis, Node, fresh_id
from evigraph_events.study import Design


def build(turn: Turn) -> list[Answer]:
    """Hypotheses and experiments enter once registered, and findings once their cells have run."""
    research, graph = turn.research, turn.research.graph or Graph()
    assert research.analysis
    problem, first = research.analysis.problem, graph.of(Gap)[0] if graph.nodes else _gap(turn)
    writes: list[tuple[Node, list[str]]] = [] if graph.nodes else [(problem, [])]
    taken = {
        problem.id,
        *(h.id for h in research.registered),
        *(x.id for x, _ in research.protocols),
    }
    waiting = {experiment.hypothesis for experiment in research.pending}
    for registered, protocol in research.protocols:
        gap, hypotheses = first if registered.round == 1 else registered, protocol.hypotheses
        if gap.id in graph.by_id:
            own = waiting.intersection(hypothesis.id for hypothesis in hypotheses)
            hypotheses = tuple(h for h in graph.of(Hypothesis) if h.id in own)
        else:
            writes.append((gap, [problem.id]))
        executions = research.executions_of(protocol) if hypotheses else []
        evidence = ExecutionEvidence(executions[-1], turn.blobs) if executions else None
        for hypothesis in hypotheses:
            chain = list(_chain(hypothesis, protocol.study.design, evidence, taken))
            writes += [(node, [up.id]) for up, node in zip([gap, *chain], chain, strict=False)]
    return [GraphBuilt(graph.with_nodes(writes))]


def _chain(
    hypothesis: Hypothesis, design: Design, evidence: ExecutionEvidence | None, taken: set[str]
) -> Iterator[Node]:
    e, f, c = (fresh_id(kind, hypothesis.id, taken) for kind in (Experiment, Finding, Claim))
    yield hypothesis
    if evidence is None:
        yield planned_experiment(e, hypothesis, design)
        return
    yield evidence.experiment(e, hypothesis)
    if not evidence.fault(hypothesis.prediction):
        yield (finding := evidence.finding(f, hypothesis))
        yield evidence.claim(c, finding)


def _gap(turn: Turn) -> Gap:
    """The registered gap; after a discarded graph, one made again from the task and literature."""
    research = turn.research
    assert research.analysis
    if not research.discarded:
        return research.screening.registered.gap

    from evigraph_actors.ask import ask, render
    from evigraph_actors.steps.gap import GapProposal, gap_of_task, grounding_faults
    from evigraph_actors.steps.study_brief import briefing

    if not turn.can_write_and_judge:
        return gap_of_task(research)
    prompt = render(
        "roles/builder.jinja",
        briefing=briefing(turn, research.screening.registered.design),
        references=research.analysis.literature.references,
        hypotheses=research.kept,
        reasons=research.discarded,
    )
    return ask(
        turn,
        "gap",
        prompt,
        GapProposal,
        check=lambda reply: list(grounding_faults(reply.as_gap(research), research)),
    ).as_gap(research)
