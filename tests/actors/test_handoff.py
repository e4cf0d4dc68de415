from evigraph_events.effects import CellsRequested, ModelCallRequested, Prompt
from tests.support import scripted
from tests.support.simulations import bodies, run_bare_goal

PASSED = {"objections": [], "unmet": []}


def prompts(run, title):
    sent = [run.blobs.value(call.prompt, Prompt) for call in bodies(run, ModelCallRequested)]
    return [prompt.user for prompt in sent if prompt.schema["title"] == title]


def test_the_requirement_reviewer_never_sees_the_artifact():
    run = run_bare_goal()
    for_design, for_code = prompts(run, "Requirements")
    assert "the sample median" not in for_design
    assert "statistics.fmean" not in for_code
    assert "statistics.fmean" in prompts(run, "Verification")[-1]


def test_requirements_that_code_knows_cost_no_call():
    calls = bodies(run_bare_goal(), ModelCallRequested)
    assert len([call for call in calls if call.role == "hypotheses"]) == 2


def test_objections_and_unmet_requirements_go_back_to_the_producer():
    run = run_bare_goal(Verification=[{"objections": ["There is no baseline."], "unmet": [1]}])
    _, second = prompts(run, "StudyPlan")
    assert "There is no baseline." in second
    assert "not met: Both estimators are compared." in second
    assert len(prompts(run, "Requirements")) == 2
    assert run.state.status == "ready"


def test_an_artifact_that_never_passes_is_withheld_after_k_repairs():
    refusal = {"objections": ["It answers another question."], "unmet": []}
    run = run_bare_goal(Verification=lambda _: refusal, budget={"retries": 2})
    assert len(prompts(run, "StudyPlan")) == 3
    assert "It answers another question." in run.state.reason
    assert not bodies(run, CellsRequested)


def test_a_verifier_cannot_clear_what_code_found():
    bad = {**scripted.ASKED, "prediction": "mean(eror) > 0"}
    run = run_bare_goal(
        Registration=lambda prompt: {**scripted.registration(prompt), "asked": [bad]},
        Verification=lambda _: PASSED,
    )
    assert run.state.status == "incomplete"
    assert "eror" in run.state.reason
