"""Further rounds, and the workbench on which they are planned."""

import copy

import pytest
from msgspec.structs import replace

from evigraph.testing import check, violations
from evigraph_actors.decide import decide
from evigraph_actors.dispatch import run_role, turn_of
from evigraph_events import catalogue as c
from evigraph_events.effects import CellsRequested, Failed, ModelCallRequested, Prompt
from evigraph_events.graph.nodes import Finding, Gap
from tests.support import scripted
from tests.support.scripted import experiment, follow_up
from tests.support.simulations import bare_goal, bodies, cell, run_bare_goal


def any_cell(condition, seed):
    return {"exit": 0} if "command" in condition else cell(condition, seed)


def rounds(*steps, limit=4, cell=any_cell, **replies):
    return run_bare_goal(cell, budget={"rounds": limit}, FollowUpStep=list(steps), **replies)


def verdicts(run):
    return {x.hypothesis: x.judgement.verdict for x in run.state.research.graph.of(Finding)}


def prompts(run, role):
    calls = (call for call in bodies(run, ModelCallRequested) if call.role == role)
    return [run.blobs.value(call.prompt, Prompt).user for call in calls]


THREE = [follow_up(experiment("again"), experiment("beside")), follow_up(experiment("last"))]


def test_each_round_adds_to_the_graph_on_seeds_that_nothing_has_seen():
    run = rounds(*THREE)
    research = run.state.research
    assert (run.state.status, research.conclusion.reason) == ("ready", "The goal is answered.")
    assert [(gap.id, gap.raised_by) for gap in research.graph.of(Gap)] == [
        ("G1", ()),
        ("G2", ("H1",)),
        ("G3", ("H1",)),
    ]
    assert list(verdicts(run)) == ["H1", "H2", "H3", "H4", "H5", "H6"]
    first, again, beside, last = (set(x.seeds) for x in research.executions.values())
    assert max(first) < min(again) <= max(beside) < min(last)
    check(run.events)


def test_the_planner_sees_every_finding_and_a_round_costs_two_calls():
    one, three = rounds(limit=1), rounds(*THREE, limit=3)
    assert three.state.spent.model_calls - one.state.spent.model_calls == 4
    second = prompts(three, "planner")[1]
    for words in ("H3 is contradicted", "H5 is supported", "results_so_far/beside.csv", "def run"):
        assert words in second


def test_a_round_is_inspected_and_its_code_repaired_before_its_grid_is_spent():
    edit = {"path": "experiment.py", "old": "range(30)", "new": "range(31)"}
    run = rounds(
        THREE[1],
        Opinions=[None, lambda prompt: scripted.opinions(prompt, E4="It draws too few.")],
        ProgramStep=[None, {"edits": [edit], "result": {}}],
    )
    first, second = (x.study.source for x in bodies(run, CellsRequested) if x.stage == "full")
    assert ["range(31)" in run.blobs.text(x.files[x.entry]) for x in (first, second)] == [
        False,
        True,
    ]
    assert (run.state.status, verdicts(run)["H4"]) == ("ready", "supported")


@pytest.mark.parametrize("objects", [False, True], ids=["when first written", "when repaired"])
def test_a_description_that_the_code_corrects_reaches_the_execution(objects):
    fix = {"corrections": [{"name": x, "description": "Of 31 draws."} for x in ("error", "middle")]}
    program = scripted.program(f"{scripted.CODE}# 31") | {"result": fix}
    run = rounds(
        Opinions=lambda prompt: scripted.opinions(
            prompt, E1="It draws too few." if objects and "# 31" not in prompt else None
        ),
        ProgramStep=[None, program] if objects else program,
    )
    (design,) = (execution.study.design for execution in run.state.research.evidence)
    assert design.metrics["error"].description == design.descriptions["middle"] == "Of 31 draws."
    assert "Of 31 draws." in prompts(run, "inspector")[-1]


def test_a_hypothesis_that_is_repaired_before_its_cells_is_not_exploratory():
    run = rounds(
        limit=1, Opinions=[lambda prompt: scripted.opinions(prompt, H2="It is beside it.")]
    )
    repaired = run.state.research.graph.by_id["H2"]
    assert (repaired.prediction, repaired.exploratory) == (scripted.REPAIRED["prediction"], False)
    assert len(run.state.research.executions) == 1


def test_a_round_that_cannot_be_made_to_run_costs_no_earlier_verdict():
    def failing(condition, seed):
        return Failed("ValueError: no") if seed > 5 else cell(condition, seed)

    run = rounds(*[THREE[1]] * 4, cell=failing)
    assert run.state.status == "ready"
    assert "no further round could be planned: last: 4 of 4 cells failed" in run.state.reason
    assert list(verdicts(run)) == ["H1", "H2", "H3"]


@pytest.mark.parametrize(
    ("work", "told"),
    [
        ({"files": [{"path": "../x.py", "content": ""}]}, "give a plain relative path"),
        ({"files": [{"path": "results_so_far/main.csv", "content": ""}]}, "stays as it is"),
        ({"files": [{"path": "experiment.py/x.py", "content": ""}]}, "both a file and a folder"),
        ({"edits": [{"path": "experiment.py", "old": "import", "new": ""}]}, "old text 3 times"),
        (follow_up(experiment("main")), "another experiment has this name"),
        (follow_up(experiment("other", entry="none.py")), "you have no file none.py"),
    ],
)
def test_what_cannot_be_done_on_the_workbench_is_told_to_the_model(work, told):
    run = rounds(work)
    assert run.state.status == "ready"
    assert told in prompts(run, "planner")[1]


def both_experiments(**across):
    sides = (f'mean(error, experiment="{name}", noise="cauchy"' for name in ("again", "beside"))
    prediction = '{}, estimator="middle") < {}, estimator="average")'.format(*sides)
    step = follow_up(*({**experiment(name), "hypotheses": []} for name in ("again", "beside")))
    step["result"]["across"] = [{**scripted.ASKED, "prediction": prediction, **across}]
    return step


def test_a_hypothesis_across_experiments_that_reads_one_is_sent_back():
    alone = 'mean(error, experiment="again") > 0'
    told = prompts(rounds(both_experiments(prediction=alone)), "planner")[1]
    assert "this reads only again" in told and "no hypothesis reads beside" in told


def test_a_repair_that_cannot_finish_keeps_the_branch_that_it_mended():
    """Both experiments fail on a seed that their try-out lacked, until their code is new."""
    mended = []

    def program(_):
        mended.append(None)
        return scripted.program(f"{scripted.CODE}# {len(mended)}")

    def brittle(condition, seed):
        return Failed("overflow") if seed == 9 and len(mended) < 2 else cell(condition, seed)

    run = rounds(both_experiments(), cell=brittle, ProgramStep=program)
    assert [(x.issue.node, x.outcome) for x in run.state.research.repairs] == [
        ("E4-again", "partly kept"),
        ("E4-beside", "accepted"),
    ]
    assert [rollback.step for rollback in bodies(run, c.GraphRolledBack)] == [1]
    assert (run.state.status, verdicts(run)["H4"]) == ("ready", "supported")
    check(run.events)


def test_try_outs_are_limited():
    run = rounds(*[{"commands": ["true"]}] * 11)
    assert sum(x.stage == "tryout" for x in bodies(run, CellsRequested)) == 10
    assert "Steps with commands left: 0" in prompts(run, "planner")[-1]


def test_a_run_of_three_rounds_resumes_from_every_event_to_the_same_state():
    def planner(prompt):
        return THREE[0] if "Round 1 of" in prompt else THREE[1]

    model = scripted.simulated(
        scripted.bent(FollowUpStep=planner, StudyPlan=scripted.PLAN | {"seeds": 2, "most_seeds": 2})
    )
    whole = bare_goal(rounds=3).run(any_cell, model)
    assert whole.state.research.round == 3
    batches, batch = [], []
    for event in whole.events[1:]:
        batch.append(event.body)
        if not event.left:
            batches.append(batch)
            batch = []
    # Every batch is what the roles give from the log before it alone, so any cut ends the same.
    cut = bare_goal(rounds=3)
    cut.blobs = whole.blobs
    for batch in batches:
        state = copy.deepcopy(cut.state)
        if state.open is None:
            assert [decide(state)] == batch
        elif not state.open.pending:
            assert list(run_role(turn_of(state, whole.blobs))) == batch
        cut.append(*batch)
    assert cut.state.state_hash == whole.state.state_hash


def spoiled(run, kind, change):
    at = max(n for n, event in enumerate(run.events) if isinstance(event.body, kind))
    event = run.events[at]
    return {
        x.invariant for x in violations([*run.events[:at], replace(event, body=change(event.body))])
    }


def test_the_invariants_notice_a_reused_id_a_seen_seed_and_a_lost_verdict():
    run = rounds(THREE[1])

    def with_protocol(change):
        return lambda body: replace(body, protocols=(change(body.protocols[0]),))

    renamed = with_protocol(lambda x: replace(x, hypotheses=(replace(x.hypotheses[0], id="H1"),)))
    seen = with_protocol(
        lambda x: replace(x, study=replace(x.study, design=x.study.design.from_seed(3)))
    )
    assert spoiled(run, c.ExperimentsRegistered, renamed) == {"ids_are_never_reused"}
    assert spoiled(run, c.ExperimentsRegistered, seen) == {"evidence_is_fresh"}
    assert spoiled(run, CellsRequested, lambda x: replace(x, seeds=(6,))) == {"evidence_is_fresh"}
    lost = spoiled(run, c.GraphBuilt, lambda x: replace(x, graph=x.graph.without(["F3", "C3"])))
    assert lost == {"verdicts_stay"}
