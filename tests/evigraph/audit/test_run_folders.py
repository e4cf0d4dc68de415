"""`evigraph audit` against a run folder, and the rates that a model gives."""

import shutil

import pytest

import evigraph
from tests.support import scripted_paper, tuning
from tests.support.audits import bound, numbers, results, written
from tests.support.model_server import OPENAI, model_server


def test_a_model_rates_claims_but_cannot_clear_a_finding(tmp_path):
    claims = [
        "SVR has an RMSE of 6.88 on Concrete.",
        "Ridge has a lower RMSE than SVR on Concrete.",
    ]

    def agreeable(request):
        if request.title == "SupportDecisions":
            decision = {"records": ["R1"], "reason": "It fits.", "decision": "SUPPORTED"}
            return {"items": [decision | {"id": each} for each in ("I1", "I2")]}
        if request.title == "ListedValues":
            return {"items": []}
        spans = claims if "not accepted" in request.prompt else ["words that are not there"]
        return {"items": [{"statement": span, "span": span} for span in spans]}

    with model_server(agreeable):
        report = evigraph.audit(
            written(tmp_path, "p.md", " ".join(claims)), results(tmp_path), model=OPENAI, rates=True
        )
    support = report.reliability.claim_support_rate
    assert (support.count, support.total, support.rate) == (1, 2, 0.5)
    assert support.rejected[0].quote == claims[1]
    assert report.reliability.experimental_data_consistency.rate is None


def test_a_runs_own_paper_passes_and_an_edit_to_it_does_not(tmp_path):
    task = f"""goal: Does SVR beat ridge?
results: {results(tmp_path)}
metrics: {{rmse: minimize}}
factors: {{regressor: [ridge, svr], dataset: [concrete]}}
hypotheses:
  - id: H1
    statement: Ridge has the lower error.
    prediction: mean(rmse, regressor="ridge") < mean(rmse, regressor="svr")
"""
    task = written(tmp_path, "task.yaml", task)
    run = evigraph.run(task, out=tmp_path / "run", model="none", ray="off", offline=True)
    for paper in (run.paper, run.folder / "paper.pdf"):
        report = evigraph.audit(paper, run.folder)
        assert (report.findings, report.unverifiable) == ([], [])
        assert report.matched
    assert evigraph.audit(run.paper, run.folder / "results.csv").findings == []
    text = run.paper.read_text()
    rounded = text.replace("is 6.88 for svr", "is 6.9 for svr")
    assert rounded != text
    assert evigraph.audit(written(tmp_path, "e.md", rounded), run.folder).passed
    for old, new in [
        ("6.88", "6.18"),
        ("for ridge", "for svr"),
        ("is contradicted", "is supported"),
    ]:
        assert old in text
        edited = written(tmp_path, "edited.md", text.replace(old, new, 1))
        assert evigraph.audit(edited, run.folder).findings, new


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    task, _ = (written(folder, name, text) for name, text in tuning.FILES.items())
    return evigraph.run(task, out=folder / "run", ray="off", offline=True)


def test_the_judge_of_a_run_is_shown_its_task_plans_code_execution_and_analyses(tuned, tmp_path):
    claim, prompts = "Steady varies less.", []

    def judge(request):
        if request.title == "SentenceBindings":
            return scripted_paper.bindings(request.prompt)
        if request.title == "SupportDecisions":
            prompts.append(request.prompt.replace("\\", ""))
            return {
                "items": [{"id": "I1", "records": [], "reason": "", "decision": "NOT_SUPPORTED"}]
            }
        return {"items": [{"statement": claim, "span": claim}] * (request.title == "ListedClaims")}

    with model_server(judge):
        evigraph.audit(written(tmp_path, "p.md", claim), tuned.folder, model=OPENAI, rates=True)
    for record in (
        "Is the steady method more stable",
        'mean(effort, dataset="digits") > mean(effort, dataset="wine")',
        "rng.gauss(0, spread)",
        '"seeds":[0,1,2,3,4,5,6,7,8,9,10,11],"cells":48,"failed cells":[]',
        '"effect":0.75,"low":0.23',
        '"verdict":"supported"',
        "Python 3.",
        "95% intervals of shaky on wine",
        'counts of choice of steady on wine: {"=ridge":12}',
        "mean loss by epoch of steady on wine: [[10.0,",
        'selection_stability at method="shaky", dataset="wine": agreement 0.25',
    ):
        assert record in prompts[0]
    assert "the standard deviation of error of steady is lower" not in prompts[0]


def test_summaries_of_a_run_are_checked(tuned, tmp_path):
    for paper in (tuned.paper, tuned.folder / "paper.pdf"):
        report = evigraph.audit(paper, tuned.folder)
        assert (report.findings, report.unverifiable) == ([], [])
    for sentence, right, wrong in [
        ("On wine, the selection stability of shaky is {}.", "0.25", "0.50"),
        ("On wine, the error std of shaky is {}.", "0.383", "0.299"),
    ]:
        true = evigraph.audit(written(tmp_path, "p.md", sentence.format(right)), tuned.folder)
        assert (true.findings, len(true.matched)) == ([], 1), sentence
        false = evigraph.audit(written(tmp_path, "p.md", sentence.format(wrong)), tuned.folder)
        assert false.findings, sentence


def test_a_folder_of_runs_gives_a_table_for_each(tuned, tmp_path):
    for name in ("a", "b"):
        shutil.copytree(tuned.folder, tmp_path / "runs" / name)
    paper = written(tmp_path, "p.md", "It takes 84.7 steps.")
    meaning = numbers('mean(effort, method="steady", dataset="wine")', table="T2")
    report, _ = bound(paper, tmp_path / "runs", {"takes": meaning})
    assert [finding.expected for finding in report.findings] == ["94.7"]
