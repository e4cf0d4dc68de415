"""Hypotheses that read several experiments: their protocol, and the results that judge them."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from evigraph_actors.steps.execution import Wanted, extend, is_dear, new_cells
from evigraph_actors.turn import Turn
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.joining import experiments_read, joint_design
from evigraph_analysis.joint_results import joint_results
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import next_look
from evigraph_events.blobs import Blobs
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.research import Execution, Protocol
from evigraph_events.state import Research
from evigraph_events.study import EXPERIMENT, Design, Joined, Study, Supplied
from evigraph_events.task import Stated
from evigraph_events.values import Condition


def joint_protocols(
    hypotheses: Iterable[Hypothesis], designs: Sequence[Design]
) -> Iterator[Protocol]:
    """One for each set of experiments that a hypothesis reads."""
    own: defaultdict[tuple[str, ...], list[Hypothesis]] = defaultdict(list)
    for hypothesis in hypotheses:
        own[experiments_read(hypothesis.prediction, designs)].append(hypothesis)
    for names, alike in own.items():
        design = joint_design([design for design in designs if design.name in names])
        yield Protocol(Study(design, Joined()), (*alike,))


def stated_across(
    stated: Iterable[Stated], protocols: Sequence[Protocol], known: Container[str] = ()
) -> tuple[Protocol, ...]:
    """The user's. `known` are the experiments whose results may have been seen."""
    designs = [protocol.study.design for protocol in protocols]
    supplied = {x.name for x in protocols if isinstance(x.study.source, Supplied)}

    def hypothesis(one: Stated) -> Hypothesis:
        prediction = one.prediction or ""
        is_late = any(x in known or x in supplied for x in experiments_read(prediction, designs))
        return Hypothesis(one.id, one.statement, prediction, "user", True, exploratory=is_late)

    return (*joint_protocols(map(hypothesis, stated), designs),)


def joined(name: str, parts: Sequence[Execution], blobs: Blobs) -> Execution:
    """No cell runs for it."""
    design, results = _in_one_table(parts, blobs)
    study = Study(design, Joined(tuple(part.id for part in parts)))
    return Execution(name, study, design.conditions(), design.seeds, blobs.put(results.encode()))


def _in_one_table(parts: Sequence[Execution], blobs: Blobs) -> tuple[Design, Results]:
    design = joint_design([part.study.design for part in parts])
    return design, joint_results(design, [Results.decode(blobs.get(x.results)) for x in parts])


def valid_parts(
    research: Research, protocol: Protocol, made: Mapping[str, Execution]
) -> list[Execution]:
    """The latest execution of each experiment that it reads. None unless all are valid."""
    latest = {each.study.design.name: each for each in research.executions.values()} | dict(made)
    parts = [latest[part.name] for part in protocol.study.design.parts]
    return [] if any(part.violations for part in parts) else parts


def settled(
    turn: Turn, step: str, protocol: Protocol, made: Mapping[str, Execution]
) -> dict[str, Execution]:
    """Those just `made`, with more seeds for as long as their plan has any for an open verdict."""
    made = dict(made)
    for look in itertools.count(2):
        parts = valid_parts(turn.research, protocol, made)
        if not parts or any(part.study.design.name not in made for part in parts):
            break
        design, results = _in_one_table(parts, turn.blobs)
        expressions = [parse_prediction(h.prediction, design) for h in protocol.hypotheses]
        wanted = of_parts(list(next_look(expressions, results, design)), parts)
        open_ = [part for part in parts if new_cells(part, wanted.get(part.id, ()))]
        cells = sum(new_cells(part, wanted[part.id]) for part in open_)
        cost = cells * turn.spent.cpu_seconds / max(turn.spent.cells, 1)
        if not cells or is_dear(turn, f"{step}.look{look}", cost):
            break
        for part in open_:
            own, name = Results.decode(turn.blobs.get(part.results)), part.study.design.name
            made[name], _ = extend(turn, f"{step}.look{look}.{name}", part, own, wanted[part.id])
    return made


def of_parts(wanted: Wanted, parts: Iterable[Execution]) -> Mapping[str, Wanted]:
    """The seeds that joined results want, as those that each of their executions is to run."""
    found: defaultdict[str, list[tuple[tuple[Condition, ...], int]]] = defaultdict(list)
    for part in parts:
        design = part.study.design
        for conditions, count in wanted:
            read = [x for x in conditions if x[EXPERIMENT] == design.name]
            own = tuple(
                condition
                for condition in part.conditions
                if any(all(x[name] == condition[name] for name in design.untuned) for x in read)
            )
            found[part.id] += [(own, count)] * bool(own)
    return {name: own for name, own in found.items() if own}
