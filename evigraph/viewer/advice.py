"""For a run that is not ready: what blocks it, and what its user can do about that."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from evigraph.viewer.issue_names import ISSUE_NAMES
from evigraph_events.state import Research, State, Status
from evigraph_events.study import Code, Command, Supplied


class Blocker(msgspec.Struct, frozen=True):
    title: str
    detail: str
    node: str = ""


class Advice(msgspec.Struct, frozen=True):
    text: str
    command: str


def blockers(research: Research) -> Iterator[Blocker]:
    roots = defaultdict(list)
    for group in research.weak_roots:
        if group.blocking:
            roots[group.issue.kind, group.issue.reason].append(group.root)
    for (kind, reason), nodes in roots.items():
        yield Blocker(f"{', '.join(nodes)}: {ISSUE_NAMES[kind]}", reason, nodes[0])
    if research.screenings and research.screening.insufficient and research.screening.pilots:
        for violation in research.screening.pilots.violations:
            yield Blocker("The pilot was not valid", violation)
    for review in research.manuscript.reviews[-1:]:
        for issue in review:
            yield Blocker("The draft did not pass review", f'{issue.diagnosis} ("{issue.span}")')


def next_steps(state: State, status: Status) -> Iterator[Advice]:
    resume = "evigraph resume RUN"
    if status == "waiting":
        yield Advice("Read the open requests.", "evigraph pending RUN")
        yield Advice("Answer each of them.", "evigraph answer RUN ID FILE")
        yield Advice("Then go on.", resume)
    elif status == "interrupted":
        yield Advice("Go on from here. Nothing that was recorded is paid for again.", resume)
    elif status == "incomplete" and not state.ended:
        yield Advice("Remove the cause above, then go on from here.", resume)
    elif status == "incomplete":
        yield from _after_the_end(state)


def _after_the_end(state: State) -> Iterator[Advice]:
    research, source = state.research, state.research.task.source
    start = "evigraph run TASK.yaml"
    if state.has_timeouts:
        yield Advice("Give the cells more time.", "evigraph resume RUN --budget cell_seconds=N")
    is_stuck = any(group.blocking and not group.repairable for group in research.weak_roots)
    failed_pilot = bool(research.screenings and research.screening.insufficient)
    if isinstance(source, Code | Command | Supplied) and (is_stuck or failed_pilot):
        given = "results" if isinstance(source, Supplied) else "code"
        text = f"EviGraph does not rewrite your {given} or task. Correct them, and start a new run."
        yield Advice(text, start)
        return
    if research.repairs_tried >= state.settings.budget.repairs:
        yield Advice("Allow more repairs.", "evigraph resume RUN --budget repairs=N")
    if state.settings.can_write_and_judge("planner"):
        yield Advice("Say what should change.", 'evigraph resume RUN --feedback "TEXT"')
    yield Advice("Go on with a more capable model.", "evigraph resume RUN --model NAME")
    yield Advice("Or give the hypotheses and the code yourself, in a task file.", start)
