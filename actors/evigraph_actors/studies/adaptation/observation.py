"""Before any round: the paper's defining mechanism, and what a cheap probe sees of the target."""

from collections.abc import Iterator

from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.handoff import verified
from evigraph_actors.studies.adaptation.study import design_of, repository_text
from evigraph_actors.turn import BlockedError, Turn
from evigraph_events.adaptation import Target
from evigraph_events.catalogue import AdaptationAnswer, TargetObserved
from evigraph_events.effects import CellFinished, CellsRequested, Failed
from evigraph_events.records import Record
from evigraph_events.repository import baseline, deciding_metric
from evigraph_events.study import Command, Study, Variant
from evigraph_events.values import Condition

PROBE = "evigraph_probe.py"
_PAPER_SHOWN = 60_000


class Mechanism(Reply):
    quote: str = Field(min_length=20, description="One span, copied exactly from the paper.")


class Observable(Reply):
    name: str = Field(pattern=r"^[A-Za-z_]\w*$")
    meaning: str


class Probe(Reply):
    observables: list[Observable] = Field(max_length=20)
    code: str = Field(description=f"The whole of {PROBE}.")


def observe(turn: Turn) -> list[AdaptationAnswer]:
    adaptation = turn.research.task.adaptation
    assert adaptation
    observations: Condition = {"metric": deciding_metric(turn.research)}
    if adaptation.probe:
        if isinstance(seen := _probe(turn, "probe", adaptation.probe, Variant({})), Failed):
            raise BlockedError(f"the task's `probe` failed:\n{seen.error}")
        observations |= seen
    observations |= adaptation.observations

    mechanism, meanings = "", dict[str, str]()
    if turn.can_write_and_judge:
        if adaptation.paper:
            mechanism = _mechanism(turn, turn.blobs.text(adaptation.paper))
        wanted = dict(_wanted(turn, observations))
        if wanted or len(observations) == 1:
            seen, meanings = _written_probe(turn, mechanism, wanted)
            observations = seen | observations
    return [TargetObserved(Target(observations, meanings, mechanism))]


def _mechanism(turn: Turn, paper: str) -> str:
    def check(reply: Mechanism) -> list[str]:
        is_span = " ".join(reply.quote.split()) in " ".join(paper.split())
        return [] if is_span else ["the quote is not a span of the paper"]

    goal = turn.research.task.goal
    return verified(
        turn,
        "mechanism",
        Mechanism,
        given=render("studies/adaptation/mechanism.jinja", goal=goal, paper=paper[:_PAPER_SHOWN]),
        instruction="Quote it.",
        criteria="The quotation must state what the method does, not a result or a motive.",
        check=check,
    ).quote


def _wanted(turn: Turn, observations: Condition) -> Iterator[tuple[str, str]]:
    """What the retrieved records need to know of the target, and what they meant by it."""
    for record in (found.item for found in turn.retrieved):
        if isinstance(record, Record):
            for check in record.context.when + record.boundary:
                if check.observation not in observations:
                    yield check.observation, record.context.meanings.get(check.observation, "")


def _written_probe(
    turn: Turn, mechanism: str, wanted: dict[str, str]
) -> tuple[Condition, dict[str, str]]:
    """A probe that never runs observes nothing. Records then wait, and the rounds go on."""
    given = render(
        "studies/adaptation/probe.jinja",
        repository=repository_text(turn),
        mechanism=mechanism,
        wanted=wanted,
    )
    code, faults = "", list[str]()
    for number in turn.attempts:
        probe = verified(
            turn,
            f"probe{number}",
            Probe,
            given=given,
            instruction=render("steps/mend.jinja", code=code, faults=faults),
            criteria="Each value must be measured as its meaning says, or be plain in the source.",
            check=lambda _: [],
        )
        code, meanings = probe.code, {o.name: o.meaning for o in probe.observables}
        script = Variant({PROBE: turn.blobs.put(code.encode())}, by_model=True)
        seen = _probe(turn, f"probed{number}", f"python {PROBE}", script)
        if isinstance(seen, Failed):
            faults = [seen.error]
        elif seen.keys() != meanings.keys():
            faults = [f"it printed {sorted(seen)}, and the observables are {sorted(meanings)}"]
        else:
            return seen, meanings
    return {}, {}


def _probe(turn: Turn, step: str, command: str, script: Variant) -> Condition | Failed:
    research, source = turn.research, baseline(turn.research)
    executables = source.executables if isinstance(source, Command) else ()
    design = design_of(research, ["probe"]).as_returned()
    study = Study(
        design,
        Command(command, source.files, executables, variants={"probe": script}),
        research.task.runtime,
    )
    request = CellsRequested(
        turn.effect_id(step), "pilot", study, design.conditions(), design.seeds[:1]
    )
    (cell,) = turn.outcomes(request, CellFinished)
    if isinstance(cell.outcome, Failed):
        return cell.outcome
    row = cell.outcome.rows[0] if cell.outcome.rows else {}
    return {name: str(list(x)) if isinstance(x, tuple) else x for name, x in row.items()}
