"""`evigraph audit` on papers that we did not write, and on those that we did."""

import json
import subprocess
import sys

import pytest
import typst

import evigraph
from evigraph_events.errors import InputError
from tests.support import tuning
from tests.support.literature_server import Paper, literature_server
from tests.support.loopback import Http
from tests.support.model_server import OPENAI, model_server
from tests.support.studies import STUDIES, Study

RESULTS = next(folder for folder in STUDIES if folder.name == "regression") / "results.csv"


def written(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("folder", STUDIES, ids=lambda folder: folder.name)
def test_planted_faults_are_caught_and_true_rewordings_pass(folder):
    study = Study(folder)
    clean = study.audit()
    assert clean.findings == []
    assert len(clean.matched) > 25
    cases = [case for case in study.cases if not case.get("missed")]
    assert [c["new"] for c in cases if bool(study.audit(c).findings) != c["faulty"]] == []


def test_the_command_prints_json_and_exits_3_on_a_finding(tmp_path):
    def command(text):
        paper = written(tmp_path, "paper.md", text)
        arguments = ["-m", "evigraph", "audit", paper, "--results", RESULTS, "--json"]
        done = subprocess.run([sys.executable, *arguments], capture_output=True, check=False)
        return done.returncode, json.loads(done.stdout)

    code, report = command("SVR has an RMSE of 6.88 on Concrete.")
    assert (code, report["findings"], len(report["matched"])) == (0, [], 1)
    code, report = command("SVR has an RMSE of 6.18 on Concrete.")
    assert (code, report["findings"][0]["expected"]) == (3, "6.88")


def test_a_finding_in_an_included_file_names_that_file(tmp_path):
    main = r"\input{macros}\begin{document}\input{parts/results}\end{document}"
    written(tmp_path, "macros.tex", r"\newcommand{\ours}{SVR}")
    part = written(
        tmp_path, "parts/results.tex", "% 1.0\n\n\\ours{} has an RMSE of 6.18 on Concrete."
    )
    (finding,) = evigraph.audit(written(tmp_path, "main.tex", main), RESULTS).findings
    assert (finding.file, finding.line, finding.expected) == (str(part), 3, "6.88")


def test_a_pdf_has_its_tables_and_prose_checked(tmp_path):
    source = """= Results
    #table(columns: 3, [Model], [Concrete RMSE], [Diabetes RMSE],
      [Ridge], [10.41], [54.3], [SVR], [6.18], [54.9])

    On Concrete, ridge beats SVR.
    """
    typst.compile(written(tmp_path, "paper.typ", source), output=tmp_path / "paper.pdf")
    report = evigraph.audit(tmp_path / "paper.pdf", RESULTS)
    assert [finding.kind for finding in report.findings] == ["value", "comparison"]
    assert len(report.matched) == 3


def test_names_that_say_nothing_are_inferred_from_the_values(tmp_path):
    for run, losses in {"run_0": (0.4178, 0.9312), "run_1": (0.4481, 0.8127)}.items():
        values = {d: {"means": {"loss": x}} for d, x in zip(("moons", "dino"), losses, strict=True)}
        written(tmp_path, f"out/{run}/final_info.json", json.dumps(values))
    text = """| Loss | Moons | Dino |\n|-|-|-|\n| Plain | 0.418 | 0.931 |\n| Grid | 0.448 | 0.813 |

Grid has a lower loss than Plain on every data set."""
    report = evigraph.audit(written(tmp_path, "paper.md", text), tmp_path / "out")
    assert {each.name: each.meaning for each in report.inferred} == {
        "Plain": "run_0",
        "Grid": "run_1",
    }
    assert ["1 of 2" in finding.problem for finding in report.findings] == [True]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("paper.docx", "text", "give Markdown, LaTeX or PDF"),
        ("paper.md", "\n", "no text"),
        ("paper.pdf", "not a PDF", "cannot be read as a PDF"),
        ("paper.tex", r"\newcommand{\again}{\again\again}\again", "expands without end"),
        ("paper.tex", "{" * 5000, "nested too deeply"),
    ],
    ids=["format", "empty", "pdf", "macro", "braces"],
)
def test_a_paper_that_cannot_be_read_is_bad_input(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        evigraph.audit(written(tmp_path, name, text), RESULTS)


def test_a_model_rates_claims_but_cannot_clear_a_finding(tmp_path):
    claims = ["SVR has an RMSE of 6.88 on Concrete.", "Ridge beats SVR on Concrete."]

    def agreeable(request):
        if request.title == "SupportDecisions":
            decision = {"records": ["R1"], "reason": "It fits.", "decision": "SUPPORTED"}
            return {"items": [decision | {"id": each} for each in ("I1", "I2")]}
        if request.title == "ListedValues":
            return {"items": []}
        spans = claims if "not accepted" in request.prompt else ["words that are not there"]
        return {"items": [{"statement": span, "span": span} for span in spans]}

    with model_server(agreeable):
        report = evigraph.audit(written(tmp_path, "p.md", " ".join(claims)), RESULTS, model=OPENAI)
    support = report.reliability.claim_support_rate
    assert (support.count, support.total, support.rate) == (1, 2, 0.5)
    assert support.rejected[0].quote == claims[1]
    assert report.reliability.experimental_data_consistency.rate is None


def test_a_runs_own_paper_passes_and_an_edit_to_it_does_not(tmp_path):
    task = f"""goal: Does SVR beat ridge?
results: {RESULTS}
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
    for old, new in [("6.88", "6.18"), ("of ridge", "of svr"), ("is contradicted", "is supported")]:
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
        if request.title == "SupportDecisions":
            prompts.append(request.prompt.replace("\\", ""))
            return {
                "items": [{"id": "I1", "records": [], "reason": "", "decision": "NOT_SUPPORTED"}]
            }
        return {"items": [{"statement": claim, "span": claim}] * (request.title == "ListedClaims")}

    with model_server(judge):
        evigraph.audit(written(tmp_path, "p.md", claim), tuned.folder, model=OPENAI)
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
        "selection_stability of shaky, wine: 0.25,",
    ):
        assert record in prompts[0]
    assert "the standard deviation of error of steady is lower" not in prompts[0]


def test_summaries_and_units_of_a_run_are_checked(tuned, tmp_path):
    for paper in (tuned.paper, tuned.folder / "paper.pdf"):
        report = evigraph.audit(paper, tuned.folder)
        assert (report.findings, report.unverifiable) == ([], [])
    for sentence, right, wrong in [
        ("On wine, the selection stability of shaky is {}.", "0.25", "0.50"),
        ("On wine, the error std of shaky is {}.", "0.383", "0.299"),
        ("The median effort of steady on digits is {} steps.", "144", "134"),
        ("On wine, steady takes {} steps.", "94.7", "84.7"),
    ]:
        true = evigraph.audit(written(tmp_path, "p.md", sentence.format(right)), tuned.folder)
        assert (true.findings, len(true.matched)) == ([], 1), sentence
        false = evigraph.audit(written(tmp_path, "p.md", sentence.format(wrong)), tuned.folder)
        assert false.findings, sentence


def test_crossref_contradicts_a_borrowed_doi_and_leaves_the_unlisted_open(tmp_path):
    works = [Paper("Real work", doi="10.5555/real"), Paper("Other work", doi="10.5555/other")]
    entry = "@article{{{}, title={{{}}}, author={{Example Author}}, year=2020, doi={{{}}}}}\n"
    entries = [
        ("real", "Real work", "10.5555/real"),
        ("borrowed", "An invented survey", "10.5555/other"),
        ("preprint", "A preprint", ""),
        ("uncited", "Never cited", "10.5555/uncited"),
    ]
    bib = written(tmp_path, "refs.bib", "".join(entry.format(*each) for each in entries))
    paper = written(tmp_path, "p.md", "See [@real].\n\nAlso [@borrowed].\n\nAnd [@preprint].")
    with literature_server(lambda request: Http(500, "down")):
        report = evigraph.audit(paper, RESULTS, bib=bib, crossref=True)
    assert (report.findings, len(report.unverifiable)) == ([], 3)
    with literature_server(lambda request: works) as server:
        evigraph.audit(paper, RESULTS, bib=bib)
        assert server.requests == []
        report = evigraph.audit(paper, RESULTS, bib=bib, crossref=True)
    assert [(f.line, "Other work" in f.expected) for f in report.findings] == [(3, True)]
    assert [each.claim for each in report.unverifiable] == ["preprint"]
    assert not any("uncited" in request.path for request in server.requests)
