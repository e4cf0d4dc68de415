"""The planner sees all findings and the budget left, and concludes or registers a further round."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec.structs import replace
from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.rounds.findings_brief import findings, result_files
from evigraph_actors.steps.design import DesignPlan, design_faults, designed
from evigraph_actors.steps.execution import Trial, run_trial
from evigraph_actors.steps.experiment_code import WithSetup, code_of, round_seconds, time_faults
from evigraph_actors.steps.gap import next_gap
from evigraph_actors.steps.hypotheses import Proposal, citation_faults, proposal_faults, unused_ids
from evigraph_actors.steps.joining import joint_protocols
from evigraph_actors.steps.study_brief import briefing, own_files
from evigraph_actors.turn import BlockedError, Turn, together
from evigraph_actors.workbench.session import Workbench, work
from evigraph_analysis.joining import experiments_read
from evigraph_events.catalogue import Answer, ExperimentsRegistered, StudyConcluded
from evigraph_events.errors import InputError
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.research import Protocol
from evigraph_events.study import Code, Command, Design, Study, Supplied, Table
from evigraph_events.task import Task


class ExperimentPlan(DesignPlan, WithSetup):
    """One experiment of the round."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    kind: Literal["ablation", "control", "intervention", "sweep", "remedy", "replication"]
    purpose: str = Field(min_length=10, description="What it asks, in a sentence for the paper.")
    entry: str = Field(description="Your file whose `run` is a cell.")
    hypotheses: list[Proposal] = Field(max_length=4)


class FollowUp(Reply):
    reason: str = Field(
        min_length=10,
        description="With no number in it: the question that is still open, or why none is.",
    )
    raised_by: list[str] = Field(description="Ids of the hypotheses whose findings lead to it.")
    experiments: list[ExperimentPlan] = Field(max_length=3, description="None concludes the study.")
    across: list[Proposal] = Field(
        [], max_length=2, description="Hypotheses that read several of these experiments."
    )


def can_follow_up(task: Task) -> bool:
    if isinstance(task.source, Table):
        return not (task.stated or task.design.factors)
    return not isinstance(task.source, Supplied)


def follow_up(turn: Turn) -> list[Answer]:
    """A round that cannot be planned must not cost the earlier ones their paper."""
    try:
        if not turn.can_write_and_judge:
            raise BlockedError("that needs a capable model")
        if isinstance(turn.research.task.source, Table):
            return [_on_table(turn)]
        return [_planned(turn)]
    except BlockedError as error:
        return [StudyConcluded(f"no further round could be planned: {error}", has_failed=True)]


def _planned(turn: Turn) -> Answer:
    research = turn.research
    bench = _workbench(turn)
    task = render(
        "rounds/follow_up.jinja",
        briefing=briefing(turn),
        findings=findings(turn),
        research=research,
        rounds=turn.settings.budget.rounds,
        runtime=bench.runtime,
        results=list(bench.results),
        seconds=round_seconds(turn),
    )

    def accept(step: str, plan: FollowUp) -> tuple[Answer, Sequence[str]]:
        concluded = StudyConcluded(plan.reason, has_failed=bool(research.wanted))
        if (faults := list(_faults(turn, plan, bench))) or not plan.experiments:
            return concluded, faults
        protocols = list(_protocols(turn, plan, bench))
        cells = sum(x.study.design.size + len(x.study.design.conditions()) for x in protocols)
        if cells > turn.cells_left and not turn.has_begun(step):
            return concluded, [
                f"with `most_seeds` and a scratch seed these take up to {cells} cells, and only "
                f"{turn.cells_left} are left"
            ]

        def smoke(protocol: Protocol) -> Trial:
            study, name = protocol.study, f"{step}.{protocol.name}"
            return run_trial(
                turn, name, "tryout", study, study.design.conditions(), protocol.scratch_seeds
            )

        trials = together(smoke, protocols)
        faults = [
            f"{x.name}: {y}" for x, t in zip(protocols, trials, strict=True) for y in t.violations
        ]
        gap = next_gap(research, plan.reason, plan.raised_by)
        names = itertools.islice(
            unused_ids(research), sum(len(x.hypotheses) for x in protocols), None
        )
        across = [_hypothesis(name, x) for name, x in zip(names, plan.across, strict=False)]
        protocols += joint_protocols(across, [protocol.study.design for protocol in protocols])
        return ExperimentsRegistered(gap, (*protocols,)), faults or time_faults(turn, trials)

    answer, faults = work(turn, "round", task, FollowUp, bench, accept)
    if faults:
        raise BlockedError("; ".join(faults))
    return answer


def _workbench(turn: Turn) -> Workbench:
    """With all that models have written so far. The user's own code is among the inputs."""
    task, files = turn.research.task, dict[str, str]()
    for _, protocol in turn.research.protocols:
        files |= own_files(turn, protocol.study.source)
    theirs = task.source.files if isinstance(task.source, Code | Command) else {}
    runtime = replace(task.runtime, inputs=theirs | task.runtime.inputs)
    return Workbench(runtime, files, result_files(turn))


def _blank(plan: ExperimentPlan) -> Design:
    return Design({}, {}, (), name=plan.name)


def _faults(turn: Turn, plan: FollowUp, bench: Workbench) -> Iterator[str]:
    research = turn.research
    known = {hypothesis.id for hypothesis in research.staged().of(Hypothesis)}
    yield from (f"there is no hypothesis {name}" for name in plan.raised_by if name not in known)
    yield from citation_faults(plan.reason, *(each.purpose for each in plan.experiments))
    taken, designs = {protocol.name for _, protocol in research.protocols}, list[Design]()
    for each in plan.experiments:
        faults = list(design_faults(each, _blank(each), True))
        if not faults:
            designs.append(design := designed(turn, each, _blank(each), True))
            faults += (x for proposal in each.hypotheses for x in proposal_faults(proposal, design))
        faults += ["another experiment has this name"] * (each.name in taken)
        faults += [f"you have no file {each.entry}"] * (each.entry not in bench.files)
        taken.add(each.name)
        yield from (f"{each.name}: {fault}" for fault in faults)
    if len(designs) == len(plan.experiments) > 0:
        yield from _joint_faults(plan, designs)


def _joint_faults(plan: FollowUp, designs: Sequence[Design]) -> Iterator[str]:
    tested = {each.name for each in plan.experiments if each.hypotheses}
    for proposal in plan.across:
        yield from citation_faults(proposal.statement, proposal.mechanism, proposal.boundary)
        try:
            tested.update(names := experiments_read(proposal.prediction, designs))
        except InputError as error:
            yield f"across: {error}"
        else:
            yield from [f"across: this reads only {names[0]}, so list it there"] * (len(names) == 1)
    yield from (f"no hypothesis reads {x.name}" for x in designs if x.name not in tested)


def _protocols(turn: Turn, plan: FollowUp, bench: Workbench) -> Iterator[Protocol]:
    """On seeds that no cell has had, after one that is kept for trying their code."""
    scratch, names = turn.research.fresh_seed, unused_ids(turn.research)
    for each in plan.experiments:
        design = designed(turn, each, _blank(each), True).from_seed(scratch + 1)
        hypotheses = tuple(_hypothesis(next(names), proposal) for proposal in each.hypotheses)
        study = Study(design, code_of(turn, bench.files, each.entry, each.setup), bench.runtime)
        yield Protocol(study, hypotheses, each.purpose, (scratch,), each.kind)


def _hypothesis(name: str, proposal: Proposal) -> Hypothesis:
    return Hypothesis(name, origin="model", required=False, **proposal.model_dump())


def _on_table(turn: Turn) -> Answer:
    """Its rows have been scored before, so whatever is predicted now is exploratory."""
    from evigraph_actors.studies.table.framing import frame

    research, framing = turn.research, frame(turn)
    gap = next_gap(research, research.wanted)
    design = replace(framing.design, name=f"round_{gap.round}").from_seed(research.fresh_seed)
    named = zip(framing.asked, unused_ids(research), strict=False)
    hypotheses = tuple(replace(h, id=name, exploratory=True) for h, name in named)
    study = Study(design, framing.table, research.task.runtime)
    return ExperimentsRegistered(gap, (Protocol(study, hypotheses),))
