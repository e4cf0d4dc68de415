"""Hypothesis strategies for tasks, whole runs and event streams."""

import random
from collections.abc import Callable, Sequence

from hypothesis import strategies as st
from msgspec.structs import replace

from evigraph.testing.planting import ISSUE_TYPES, branch, plant
from evigraph.testing.simulation import Cell, Model, Simulation
from evigraph_actors.dispatch import Dispatch, run_role
from evigraph_actors.turn import Turn
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import Body, GraphBuilt, NodeRepaired, RoleBlocked
from evigraph_events.effects import Failed
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Experiment, Hypothesis
from evigraph_events.log import Event
from evigraph_events.study import Code, Design, Metric
from evigraph_events.task import Budget, Pilot, Settings, Stated, Task
from evigraph_events.values import Blob, Condition

_CODE = b'"""Simulated: the strategy draws what each cell returns."""\n'


def _sometimes(draw: st.DrawFn, one_in: int) -> bool:
    return draw(st.sampled_from([False] * (one_in - 1) + [True]))


@st.composite
def tasks(draw: st.DrawFn) -> Task:
    """Tasks with their own code, and hypotheses, candidates or both."""
    levels = ("plain", "wide", "deep", "sparse")[: draw(st.integers(2, 4))]
    stated = tuple(
        Stated(
            f"H{number}",
            f"The {level} method scores above the plain one.",
            f'mean(score, method="{level}") > mean(score, method="plain")',
        )
        for number, level in enumerate(levels[1:], 1)
    )
    required, seeds = draw(st.integers(0, len(stated))), tuple(range(draw(st.integers(1, 4))))
    return Task(
        "Which method scores best?",
        Design({"method": levels}, {"score": Metric("maximize")}, seeds),
        Code("cell.py", {"cell.py": Blob.of(_CODE)}, "user"),
        hypotheses=stated[:required],
        candidates=stated[required:],
        pilot=Pilot(seeds=2, keep=draw(st.integers(1, 2))),
    )


@st.composite
def budgets(draw: st.DrawFn) -> Budget:
    """Mostly ample, and now and then short in one way."""
    short = st.one_of(
        st.builds(Budget, model_calls=st.integers(0, 25)),
        st.builds(Budget, tokens=st.integers(0, 50_000)),
        st.builds(Budget, usd=st.floats(0, 0.05)),
        st.builds(Budget, cells=st.integers(0, 40)),
        st.builds(Budget, repairs=st.integers(0, 2)),
        st.builds(Budget, retries=st.integers(0, 1)),
    )
    return draw(short) if _sometimes(draw, 4) else Budget()


def noisy_cell(task_seed: int, failing: float, metrics: Sequence[str]) -> Cell:
    """Each condition has a mean of its own. A cell's outcome does not depend on when it runs."""

    def cell(condition: Condition, seed: int) -> Condition | Failed:
        effects, noise = (random.Random(f"{task_seed}{condition}{s}") for s in ("", seed))
        if noise.random() < failing:
            return Failed("RuntimeError: a simulated failure")
        return {metric: effects.random() + noise.gauss(0, 0.1) for metric in metrics}

    return cell


def faulty_roles(draw: st.DrawFn) -> Dispatch:
    """The real roles, but the builder plants faults and repairs block, stray and degrade."""

    def dispatch(turn: Turn) -> Sequence[Body]:
        *others, last = run_role(turn)
        if isinstance(last, GraphBuilt):
            last = GraphBuilt(_spoiled(draw, last.graph, is_first=turn.research.graph is None))
        elif isinstance(last, NodeRepaired) and _sometimes(draw, 5):
            last = draw(st.sampled_from(_misdeeds(last, turn.research.staged())))
        return [*others, last]

    return dispatch


def _spoiled(draw: st.DrawFn, graph: Graph, *, is_first: bool) -> Graph:
    # A graph that only grows keeps its Gap, which a construction error would change.
    kinds = [kind for kind in ISSUE_TYPES if is_first or kind != "CONSTRUCTION_ERROR"]
    for hypothesis in graph.of(Hypothesis):
        if graph.below(hypothesis.id, Claim):
            if draw(st.booleans()):
                graph = branch(graph, hypothesis.id)
            if draw(st.booleans()):
                graph, _ = plant(graph, draw(st.sampled_from(kinds)), hypothesis.id)
    return graph


def _misdeeds(honest: NodeRepaired, graph: Graph) -> list[Body]:
    node = honest.node
    found: list[Body] = [RoleBlocked("a simulated refusal")]
    found += [
        NodeRepaired(
            replace(other, scope="rewritten"), tuple(p.id for p in graph.parents(other.id))
        )
        for other in graph.of(Claim)[:1]
    ]
    if isinstance(node, Claim):
        found.append(NodeRepaired(replace(node, scope="on any data"), honest.parents))
    if isinstance(node, Experiment):
        found.append(NodeRepaired(replace(node, conditions=()), honest.parents))
    return found


@st.composite
def runs(
    draw: st.DrawFn,
    task: st.SearchStrategy[Task] | None = None,
    model: Callable[[st.DrawFn], Model] | None = None,
    faults: bool = True,
) -> Simulation:
    """Finished runs, with failing cells, short budgets and, with `faults`, repairs and rollbacks.

    `model` is given Hypothesis's `draw`, and returns the function that answers prompts.
    """
    blobs = Blobs()
    blobs.put(_CODE)
    settings = Settings("simulated" if model else "none", draw(budgets()), offline=True)
    simulation = Simulation(draw(tasks() if task is None else task), settings, blobs)
    seed, failing = draw(st.integers(0, 2**16)), 0.1 if _sometimes(draw, 6) else 0.0
    shuffler = random.Random(draw(st.integers(0, 2**16)))

    def cell(condition: Condition, number: int) -> Condition | Failed:
        metrics = list(simulation.state.research.screening.registered.design.metrics)
        return noisy_cell(seed, failing, metrics)(condition, number)

    return simulation.run(
        cell,
        model(draw) if model else None,
        dispatch=faulty_roles(draw) if faults else run_role,
        order=lambda outcomes: shuffler.sample(outcomes, len(outcomes)),
    )


@st.composite
def streams(draw: st.DrawFn, source: st.SearchStrategy[Simulation] | None = None) -> list[Event]:
    """The events of a run, whole or cut off after some batch, as a crash or a live run has them."""
    events = draw(runs() if source is None else source).events
    ends = [event.seq for event in events if not event.left]
    return events[: draw(st.sampled_from(ends))] if _sometimes(draw, 4) else events
