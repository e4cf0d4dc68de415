from evigraph_events.effects import CellsRequested, ModelCallRequested, Prompt
from tests.support import scripted
from tests.support.simulations import bodies, run_bare_goal

PASSED = {"objections": []}


def prompts(run, title):
    sent = [run.blobs.value(call.prompt, Prompt) for call in bodies(run, ModelCallRequested)]
    return [prompt.user for prompt in sent if prompt.schema["title"] == title]


def test_nothing_that_the_inspector_reads_is_verified_as_well():
    run = run_bare_goal()
    (verification,), (inspection,) = prompts(run, "Verification"), prompts(run, "Opinions")
    assert "the sample median" in verification
    assert ("statistics.fmean" in verification, "statistics.fmean" in inspection) == (False, True)


def test_objections_go_back_to_the_producer():
    run = run_bare_goal(Verification=[{"objections": ["There is no baseline."]}])
    _, second = prompts(run, "StudyPlan")
    assert "There is no baseline." in second
    assert run.state.status == "ready"


def test_an_artifact_that_never_passes_is_withheld_after_k_repairs():
    refusal = {"objections": ["It answers another question."]}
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
