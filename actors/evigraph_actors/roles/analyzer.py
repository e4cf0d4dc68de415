"""The analyzer turns the goal into a Problem, a design and the literature."""

import msgspec
from pydantic import Field

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.steps.design import is_open, plan_design
from evigraph_actors.steps.gap import anchor_id
from evigraph_actors.steps.survey import survey
from evigraph_actors.terms import terms
from evigraph_actors.turn import BlockedError, Turn
from evigraph_events.catalogue import Answer, TaskAnalyzed
from evigraph_events.effects import SearchFinished, SearchRequested
from evigraph_events.graph.nodes import Hypothesis, Problem
from evigraph_events.research import Literature
from evigraph_events.study import DEFAULT_SEEDS, Design, Table


class Queries(Reply):
    queries: list[str] = Field(min_length=1, max_length=4)


def analyze(turn: Turn) -> list[Answer]:
    task = turn.research.task
    design, source = task.design, task.source
    asked: tuple[Hypothesis, ...] = ()
    found, cpu_seconds = "", None
    if isinstance(source, Table):
        from evigraph_actors.studies.table.framing import frame

        framing = frame(turn)
        design, source, asked = framing.design, framing.table, tuple(framing.asked)
    elif turn.can_write_and_judge and is_open(task):
        found = survey(turn) if source is None else ""
        design, cpu_seconds = plan_design(turn, found)
    elif source is None and not turn.can_write_and_judge:
        raise BlockedError(
            "this goal needs a stronger model, since the experiment has yet to be written: give "
            "one with --model, or give a table (--data, --target), `code`, a `command` or `results`"
        )
    if not design.metrics:
        raise BlockedError("the task names no `metrics`; name them, or give a stronger --model")
    design = msgspec.structs.replace(design, seeds=design.seeds or DEFAULT_SEEDS)
    problem = Problem(anchor_id("P", turn.research), task.goal, _scope(design))
    return [TaskAnalyzed(problem, design, source, _literature(turn), asked, found, cpu_seconds)]


def _scope(design: Design) -> str:
    varied = f" across {', '.join(design.factors)}" if design.factors else ""
    return ", ".join(design.reported) + varied


def _literature(turn: Turn) -> Literature:
    task = turn.research.task
    if task.bibliography is not None:
        return Literature(task.bibliography)
    # Without a model that can read what is found, the goal is not sent to any service.
    if turn.settings.offline or not turn.can_write_and_judge or task.adaptation:
        return Literature()
    reply = ask(
        turn,
        "queries",
        render("roles/analyzer_queries.jinja", goal=task.goal),
        Queries,
        check=lambda reply: [
            f"a query has no word to search for: {q!r}" for q in reply.queries if not terms(q)
        ],
    )
    search = SearchRequested(turn.effect_id("search"), tuple(dict.fromkeys(reply.queries)))
    (found,) = turn.outcomes(search, SearchFinished)
    return Literature(found.references, found.searched, found.lost, found.seen)
