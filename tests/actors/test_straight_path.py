import pytest
from msgspec.structs import replace

from evigraph.testing import Simulation, check
from evigraph_actors.dispatch import run_role
from evigraph_events import catalogue as c
from evigraph_events.effects import CellsRequested, Failed, ModelCallRequested, Prompt
from evigraph_events.graph.nodes import NODE_TYPES, RELATIONS, Claim, Hypothesis
from evigraph_events.research import ReviewIssue
from evigraph_events.study import Design, Metric
from evigraph_events.task import Stated
from tests.support import scripted
from tests.support.simulations import (
    BARE,
    bare_goal,
    beats_plain,
    bodies,
    cell,
    own_code,
    run_bare_goal,
)


def verdicts(run):
    return {claim.hypothesis: claim.verdict for claim in run.state.research.graph.of(Claim)}


def test_a_negative_result_is_ready_and_is_not_repaired():
    run = own_code().run(cell)
    assert run.state.status == "ready"
    assert verdicts(run) == {"H1": "supported", "H2": "unsupported"}
    assert not bodies(run, c.PlanRequested)
    check(run.events)


def test_the_graph_has_every_node_type_and_relation():
    graph = own_code().run(cell).state.research.graph
    assert {type(node) for node in graph.nodes} == set(NODE_TYPES)
    assert {edge.relation for edge in graph.edges} == set(RELATIONS)


def test_pilots_keep_the_real_effect_and_only_its_cells_run_at_full_scale():
    levels = ("plain", "a", "b", "wide", "c", "d", "e")
    candidates = tuple(beats_plain(f"C{n}", level) for n, level in enumerate(levels[1:], 1))
    run = own_code(levels, candidates=candidates).run(cell)
    pilot, full = bodies(run, CellsRequested)
    assert len(pilot.conditions) == 7
    assert [condition["method"] for condition in full.conditions] == ["plain", "wide"]
    assert not set(pilot.seeds) & set(full.seeds)
    assert verdicts(run) == {"C3": "supported"}


@pytest.mark.parametrize("name", ["P1", "G1", "E1", "C1", "E-H", "has space"])
def test_a_users_id_never_collides_with_another_node(name):
    stated = (beats_plain("H1", "wide"), beats_plain(name, "deep"), beats_plain("H", "deep"))
    run = own_code(hypotheses=stated).run(cell)
    assert verdicts(run) == {"H1": "supported", name: "unsupported", "H": "unsupported"}


def test_a_candidate_whose_pilot_fails_is_dropped_and_the_others_go_on():
    def failing(condition, seed):
        return Failed("boom") if condition["method"] == "wide" else cell(condition, seed)

    run = own_code(candidates=(beats_plain("A", "wide"), beats_plain("B", "deep"))).run(failing)
    assert verdicts(run) == {"B": "unsupported"}


def test_with_no_valid_pilot_nothing_runs_at_full_scale():
    run = own_code(candidates=(beats_plain("A", "wide"),)).run(lambda *_: Failed("KeyError: 'x'"))
    assert run.state.status == "incomplete"
    assert "insufficient evidence" in run.state.reason
    assert "KeyError: 'x'" in run.state.reason
    assert [request.stage for request in bodies(run, CellsRequested)] == ["pilot"]


def test_the_users_failing_code_is_reported_with_its_traceback_and_never_rewritten():
    def failing(condition, seed):
        return Failed("ZeroDivisionError: in line 7") if seed == 3 else cell(condition, seed)

    run = own_code(model="scripted").run(failing, scripted.simulated())
    assert run.state.status == "incomplete"
    assert "ZeroDivisionError: in line 7" in run.state.reason
    assert [call.id for call in bodies(run, ModelCallRequested)] == ["r2.preflight.1"]
    assert not bodies(run, c.DraftRequested)


def test_identical_arms_are_withheld():
    run = own_code().run(lambda _, seed: {"score": seed / 7})
    assert run.state.status == "incomplete"
    assert "ties" in run.state.reason
    assert verdicts(run) == {}


def test_a_bare_goal_gets_a_verdict_on_every_hypothesis_whose_cells_run():
    run = run_bare_goal()
    assert run.state.status == "ready"
    assert verdicts(run) == {"H1": "supported", "H2": "supported", "H3": "unsupported"}
    assert not any(h.exploratory for h in run.state.research.graph.of(Hypothesis))


def test_code_is_mended_from_the_pilots_failure_record():
    calls = iter([Failed("NameError: name 'np' is not defined")])
    run = run_bare_goal(lambda *arguments: next(calls, None) or cell(*arguments))
    assert run.state.status == "ready"
    prompts = [run.blobs.value(call.prompt, Prompt) for call in bodies(run, ModelCallRequested)]
    written = [prompt.user for prompt in prompts if prompt.schema["title"] == "ProgramStep"]
    assert ["NameError" in prompt for prompt in written] == [False, True]


def test_code_that_never_runs_ends_in_insufficient_evidence():
    run = run_bare_goal(lambda *_: Failed("boom"), budget={"retries": 1})
    assert run.state.reason.startswith("insufficient evidence")
    assert len(run.state.research.screenings) == 2


def test_a_metrics_direction_is_fixed_once():
    flipped = {**scripted.PLAN["metrics"][0], "direction": "maximize"}
    plan = {**scripted.PLAN, "metrics": [*scripted.PLAN["metrics"], flipped]}
    run = run_bare_goal(StudyPlan=lambda _: plan)
    assert "the direction of error is fixed as minimize" in run.state.reason


def test_a_model_gives_the_users_statement_a_prediction_and_leaves_its_words():
    prediction = beats_plain("H1", "wide").prediction
    reading = {"id": "H1", "prediction": prediction, "interpretation": "Wider means `wide`."}
    answer = scripted.bent(
        Registration=lambda p: {**scripted.registration(p), "readings": [reading]}
    )
    run = own_code(model="scripted", hypotheses=(Stated("H1", "Wider is better."),))
    (found,) = run.run(cell, scripted.simulated(answer)).state.research.graph.of(Hypothesis)
    assert (found.statement, found.prediction) == ("Wider is better.", prediction)
    assert found.interpretation == "Wider means `wide`."


def test_the_embedded_model_only_picks_the_baseline_of_the_users_grid():
    answer = scripted.bent(Contrast={"baseline": "method = plain", "metric": "score"})
    run = own_code(model="local/any", background="").run(cell, scripted.simulated(answer))
    assert verdicts(run) == {"H1": "supported", "H2": "unsupported"}
    assert run.state.spent.model_calls == 1


def test_no_draft_is_released_while_its_review_has_an_issue():
    def dispatch(turn):
        if turn.role == "reviewer":
            return [
                c.DraftReviewed((ReviewIssue("GRAPH_FAITHFULNESS", "a span", "it overstates"),))
            ]
        return run_role(turn)

    run = own_code().run(cell, dispatch=dispatch)
    assert (run.state.status, run.state.research.papers) == ("incomplete", [])
    assert "it overstates" in run.state.reason


def test_what_a_model_makes_precise_follows_the_users_description():
    run = bare_goal()
    given = Design({}, {"error": Metric("minimize", description="How far off it is.")}, ())
    run = Simulation(replace(BARE, design=given), run.state.settings, run.blobs)
    design = run.run(cell, scripted.simulated()).state.research.analysis.design
    assert design.metrics["error"].description == "How far off it is. In this study: absolute error"
