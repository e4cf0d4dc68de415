"""The builder brings the graph up to what the run has recorded. It invents nothing."""

from collections.abc import Callable, Iterator
from functools import cache

from evigraph_actors.steps.evidence_chain import ExecutionEvidence, planned_experiment
from evigraph_actors.turn import Turn
from evigraph_events.catalogue import Answer, GraphBuilt
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Gap, Hypothesis, Node, fresh_id
from evigraph_events.research import Protocol

Latest = Callable[[str], ExecutionEvidence | None]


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
    executions = {each.study.design.name: each for each in research.executions.values()}

    @cache
    def latest(name: str) -> ExecutionEvidence | None:
        return ExecutionEvidence(executions[name], turn.blobs) if name in executions else None

    for registered, protocol in research.protocols:
        gap, hypotheses = first if registered.round == 1 else registered, protocol.hypotheses
        if gap.id in graph.by_id:
            own = waiting.intersection(hypothesis.id for hypothesis in hypotheses)
            hypotheses = tuple(h for h in graph.of(Hypothesis) if h.id in own)
        else:
            writes.append((gap, [problem.id]))
        for hypothesis in hypotheses:
            writes += [(hypothesis, [gap.id]), *_chain(hypothesis, protocol, latest, taken)]
    return [GraphBuilt(graph.with_nodes(writes))]


def _chain(
    hypothesis: Hypothesis, protocol: Protocol, latest: Latest, taken: set[str]
) -> Iterator[tuple[Node, list[str]]]:
    """It branches into the experiments that the hypothesis reads, and merges in its finding."""
    design, experiments = protocol.study.design, []
    for part in [each.name for each in design.parts] or [""]:
        name = fresh_id(Experiment, hypothesis.id, taken, part)
        node, ran = planned_experiment(name, hypothesis, design, part), latest(part or design.name)
        experiments.append(ran.experiment(node) if ran else node)
    yield from ((node, [hypothesis.id]) for node in experiments)
    evidence = latest(design.name)
    if evidence and (design.parts or not evidence.fault(hypothesis.prediction)):
        f, c = (fresh_id(kind, hypothesis.id, taken) for kind in (Finding, Claim))
        yield (finding := evidence.finding(f, hypothesis)), [node.id for node in experiments]
        yield evidence.claim(c, finding), [f]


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
