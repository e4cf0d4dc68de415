"""The paper that code writes, and the files that it is rendered to."""

import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

import evigraph
from evigraph_analysis.evaluation import evaluate
from evigraph_analysis.expressions.expression import parse
from evigraph_analysis.results import Results
from evigraph_events.catalogue import FilesDerived
from evigraph_events.effects import CellsRequested
from evigraph_events.fold import fold
from evigraph_events.study import Metric
from evigraph_events.task import Pilot, Stated
from evigraph_paper.release import paper_files, paper_markdown, provenance
from tests.support import scripted
from tests.support.exhibits import KINDS, study
from tests.support.papers import (
    HOSTILE,
    HYPOTHESES,
    WORKS,
    failing,
    finished,
    hostile,
    mean,
    noise,
    pages,
    scaling,
)
from tests.support.simulations import bodies


def text_of(run):
    assert run.state.status == "ready", run.state.reason
    return paper_markdown(run.state, run.blobs)


def title(prediction, **changes):
    run = finished(goal="Study scaling.", hypotheses=(Stated("H1", "So.", prediction),), **changes)
    return text_of(run).partition("\n")[0].removeprefix("# ")


STANDARD, RAW = mean("standard", "wine"), mean("raw", "wine")
HIGHER = "On wine, mean accuracy is higher with standard than with raw"


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        (f"{STANDARD} > {RAW}", HIGHER),
        (f"{STANDARD} < {RAW}", HIGHER),
        (f"0.1 <= {STANDARD} - {RAW}", HIGHER),
        (f"{STANDARD} >= 1.1 * {RAW}", HIGHER),
        (f"{RAW} > {STANDARD}", "On wine, mean accuracy is lower with raw than with standard"),
        (f"{STANDARD} - {RAW} > 0.5", "between standard and raw falls short of the prediction"),
        (f"{STANDARD} - {RAW} > 0.258", "between standard and raw remains open"),
        (f"abs({STANDARD} - {RAW}) < 0.5", "stays within the set margin"),
        (f"{RAW} > {STANDARD} - 0.5", "Accuracy by method and data set: The hypothesis"),
        (HYPOTHESES[2].prediction, "On digits, there is no clear difference in accuracy"),
        (f"{RAW} > 0.9", "The hypothesis about accuracy is contradicted"),
        (
            'all(mean(accuracy, method="robust", dataset=d) > mean(accuracy, method="raw", '
            "dataset=d) for d in dataset)",
            "On wine, mean accuracy is higher with robust than with raw; on digits, it is lower",
        ),
        (
            'mean(accuracy, method="standard") > max(mean(accuracy, method=m) for m in method '
            'if m != "standard")',
            "Pooled over data set, mean accuracy is higher with standard than with raw or robust",
        ),
    ],
)
def test_the_title_says_what_the_verdict_allows(prediction, expected):
    assert expected in title(prediction)


def test_one_seed_gives_an_observation_and_no_spread():
    assert title(f"{STANDARD} > {RAW}", design={"seeds": (0,)}).endswith("but untested")
    text = text_of(finished(design={"seeds": (0,)}))
    assert "±" not in text
    assert "nothing here measures run-to-run variation" in text


def test_every_hypothesis_has_its_verdict_and_the_disclosures_are_there():
    run = finished()
    text = text_of(run)
    assert re.findall(r"^### (H.*)", text, re.M) == [
        "H1 is supported",
        "H2 is contradicted",
        "H3 is inconclusive",
    ]
    for told in (
        "Machine-written",
        run.state.release[:16],
        "> Does feature scaling help k-nearest neighbours?",
        "registered in the run's log before its cells ran",
        "assurance level is “reported”",
        "No literature search was made",
        "evigraph reproduce RUN",
        "def run(method, dataset, seed)",
    ):
        assert told in text


def test_failed_cells_are_counted_in_the_table_and_quoted():
    text = text_of(finished(failing, design={"on_failure": "exclude"}))
    assert re.search(r"^\| wine \| robust \|.*\| 4 \| 1 \|$", text, re.M)
    assert "> robust on wine, seed 1: FloatingPointError: diverged" in text


def test_hypotheses_dropped_at_the_pilots_are_listed():
    text = text_of(finished(hypotheses=(), candidates=HYPOTHESES, pilot=Pilot(keep=1)))
    assert "We tried three hypotheses and took one" in text
    assert f"- **H2** “{HYPOTHESES[1].statement}” Dropped after the pilots" in text
    assert "| digits |" not in text


@pytest.mark.parametrize(("stage", "is_evidence"), [("pilot", False), ("full", True)])
def test_evidence_from_the_cache_is_disclosed(stage, is_evidence):
    run = finished(hypotheses=(), candidates=HYPOTHESES, pilot=Pilot(keep=1))
    request = next(x for x in bodies(run, CellsRequested) if x.stage == stage)

    def cached(event):
        is_hit = getattr(event.body, "effect", "") == request.id and event.body.index < 4
        return replace(event, body=replace(event.body, cached=True)) if is_hit else event

    run.state = fold(map(cached, run.events))
    assert ("4 cells came from a cache" in text_of(run)) == is_evidence


def test_each_traced_number_is_where_and_what_it_says():
    run = finished()
    text, traces = text_of(run), provenance(run.state, run.blobs)
    (execution,) = run.state.research.executions.values()
    results = Results.decode(run.blobs.get(execution.results))
    untraced = list(text)
    for trace in traces:
        assert text[trace.start : trace.end] == trace.text
        assert text.count("\n", 0, trace.start) + 1 == trace.line
        untraced[trace.start : trace.end] = " " * len(trace.text)
        if trace.kind == "value":
            value = evaluate(parse(trace.expression, execution.study.design), results)
            assert trace.value == value
            assert float(trace.text.strip("*").replace("−", "-")) == pytest.approx(value, abs=5e-4)
    assert {(t.claim, t.finding) for t in traces if t.kind == "claim"} == {
        (f"C{n}", f"F{n}") for n in (1, 2, 3)
    }
    assert not re.search(r"\d\.\d", re.sub("(?s)```.*?```", "", "".join(untraced)))


def test_five_hundred_conditions_make_a_short_paper():
    factors = {
        "model": tuple(f"m{n}" for n in range(20)),
        "k": (1, 2, 3, 4, 5),
        "part": tuple("abcde"),
    }
    one = 'mean(accuracy, model="m1", k=1, part="a") > mean(accuracy, model="m0", k=1, part="a")'

    def cell(condition, seed):
        return {"accuracy": int(condition["model"][1:]) + noise(condition, seed), "log_loss": 1.0}

    run = finished(
        cell, design={"factors": factors, "seeds": (0, 1)}, hypotheses=(Stated("H1", "So.", one),)
    )
    text = text_of(run)
    assert "Not shown: b, c, d and e." in text
    assert "| 1 | a | m0 |" in text
    assert len(pages(paper_files(run.state, run.blobs)["paper.pdf"])) <= 5


def test_the_same_run_gives_the_same_bytes():
    first, second = (paper_files(run.state, run.blobs) for run in (finished(), finished()))
    assert first == second
    assert list(first) == ["paper.md", "paper.pdf", "figures/figure-1.svg"]


def test_outside_text_stays_text():
    run = hostile()
    files = paper_files(run.state, run.blobs)
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(files["paper.md"].decode())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {
        *("text", "code_inline", "strong_open", "strong_close", "image")
    }
    assert [child.attrs["src"] for child in inline if child.type == "image"] == [
        "figures/figure-1.svg"
    ]
    assert "html_block" not in {token.type for token in tokens}
    assert any(HOSTILE in child.content for child in inline)
    printed = "".join(pages(files["paper.pdf"]))
    assert '#read("/etc/hostname")' in printed
    assert b"<script" not in files["figures/figure-1.svg"]


def test_each_claim_is_bound_to_the_execution_of_its_own_finding():
    run, other = finished(), finished(lambda c, seed: scaling(c, seed + 100))
    research, (second,) = run.state.research, other.state.research.executions.values()
    run.blobs.put(other.blobs.get(second.results))
    research.executions["X9"] = replace(second, id="X9")
    finding = replace(other.state.research.graph.by_id["F2"], execution="X9")
    research.graph = research.graph.with_node(finding, ["E2"])
    claims = [trace for trace in provenance(run.state, run.blobs) if trace.kind == "claim"]
    assert {(trace.claim, trace.execution == "X9") for trace in claims} == {
        ("C1", False),
        ("C2", True),
        ("C3", False),
    }
    assert "From execution X9, the evidence for H2." in text_of(run)


EVERY = (
    'all(mean(accuracy, method="robust", dataset=d) > mean(accuracy, method="raw", dataset=d) '
    "for d in dataset)"
)
RUNS = {
    "plain": finished,
    "one seed": lambda: finished(design={"seeds": (0,)}),
    "failures": lambda: finished(failing, design={"on_failure": "exclude"}),
    "pilots": lambda: finished(hypotheses=(), candidates=HYPOTHESES),
    "compound": lambda: finished(hypotheses=(Stated("H1", "It wins 2 of 2.", EVERY),)),
    "by a model": lambda: finished(answer=scripted.reply, bibliography=WORKS),
    "markup": hostile,
}


@pytest.mark.parametrize("name", RUNS)
def test_the_paper_passes_the_audit(name, tmp_path):
    run = RUNS[name]()
    paper = text_of(run).encode()
    run.append(FilesDerived({"paper.md": run.blobs.put(paper)}))
    folder = run.save(tmp_path / "run")
    (folder / "paper.md").write_bytes(paper)
    audit = evigraph.audit(folder / "paper.md", folder)
    assert (audit.findings, audit.unverifiable) == ([], [])
    assert audit.matched


def test_the_title_holds_a_negative_result_beside_a_positive_one():
    heading = text_of(finished(hypotheses=HYPOTHESES[:2])).partition("\n")[0]
    assert heading == f"# {HIGHER}; on digits, it is lower with robust than with raw"


def test_a_short_question_stands_before_a_short_answer():
    run = finished(goal="Does scaling help?", hypotheses=HYPOTHESES[:1])
    assert text_of(run).startswith(f"# Does scaling help? {HIGHER}\n")


def test_backticks_in_the_authors_account_are_code_and_stars_are_text():
    text = text_of(finished(methods="We ran `fit(k=5)` on 2*3*4 folds."))
    assert "> We ran `fit(k=5)` on 2\\*3\\*4 folds." in text


def test_what_two_names_share_is_said_once():
    descriptions = {"raw": "k-NN with raw features", "standard": "k-NN with scaled features"}
    assert title(f"{STANDARD} > {RAW}", design={"descriptions": descriptions}) == (
        "On wine, for k-NN, mean accuracy is higher with scaled features than with raw features"
    )


def test_the_best_of_more_levels_than_could_be_typed_gets_a_paper():
    methods = ("standard", *(f"method_with_a_long_name_{n}" for n in range(350)))
    value = "mean(accuracy, method={}, dataset=d)".format
    rest = f"max({value('m')} for m in method if m != 'standard')"
    run = finished(
        lambda condition, seed: {
            "accuracy": 1 / (1 + methods.index(condition["method"])) + seed / 9
        },
        design={
            "factors": {"method": methods, "dataset": ("wine", "digits")},
            "metrics": {"accuracy": Metric("maximize")},
            "seeds": (0, 1, 2),
        },
        hypotheses=(Stated("H1", "So.", f"all({value('standard')} > {rest} for d in dataset)"),),
    )
    assert all(
        x in text_of(run)
        for x in ("H1 is supported", "standard against the highest of 350 conditions")
    )


@pytest.mark.parametrize(
    ("description", "name"),
    [
        ("sklearn.datasets.load_wine", "wine"),
        ("make_blobs(n_samples=200)", "wine"),
        ("data/wine.csv", "wine"),
        ("UCI Wine (v1.2)", "UCI Wine (v1.2)"),
        ("Wine without petal.width", "Wine without petal.width"),
    ],
)
def test_a_description_that_is_code_is_no_name(description, name):
    heading = title(f"{STANDARD} > {RAW}", design={"descriptions": {"wine": description}})
    assert heading.startswith(f"On {name}, ")


def test_a_metrics_meaning_is_listed_with_its_name():
    metrics = {"accuracy": Metric("maximize", description="on held-out rows")}
    design = {"metrics": metrics | {"log_loss": Metric("minimize")}, "names": {"log_loss": "NLL"}}
    text = text_of(finished(design=design))
    assert "> **Accuracy**: on held-out rows\n>\n> **NLL** (`log_loss`)\n" in text


def test_no_id_reaches_the_title_the_abstract_or_a_table():
    main = text_of(study()).partition("## Appendix")[0].splitlines()
    shown = [main[0], main[6], *(x for x in main if x.startswith(("|", "Figure", "Table")))]
    assert "ridge fit" in main[6] and len(shown) > 20
    assert not [line for line in shown if "_" in line]


def test_a_prediction_that_code_cannot_word_is_quoted_with_its_expression_and_cases():
    chain = " > ".join(mean(method, "wine") for method in ("raw", "standard", "robust"))
    text = text_of(finished(hypotheses=(Stated("H1", "They are in order.", chain),)))
    assert "as H1, which is worded as “They are in order”, is contradicted." in text.splitlines()[6]
    assert f"```text\n{chain}\n```" in text.partition("## Appendix")[0]
    assert "| Mean accuracy: raw against standard | difference > 0 | contradicted | −0.2" in text


def test_a_table_too_wide_for_the_pdf_names_each_group_once_above_its_rows():
    def groups(names):
        run = finished(
            lambda condition, seed: {name: 1e7 * (1 + noise(condition, seed)) for name in names},
            design={"metrics": dict.fromkeys(names, Metric("maximize"))},
            hypotheses=(Stated("H1", "So.", f"{STANDARD} > {RAW}"),),
        )
        text = "".join(pages(paper_files(run.state, run.blobs)["paper.pdf"]))
        return [text.count(f"Dataset:{name}") for name in ("wine", "digits")]

    assert groups(["accuracy"]) == [0, 0]
    assert groups(["accuracy", "recall", "precision", "coverage", "purity"]) == [1, 1]


def test_the_pdf_numbers_its_floats_as_the_text_does():
    run = study(design={"figures": tuple(KINDS.values())})
    printed = " ".join(pages(paper_files(run.state, run.blobs)["paper.pdf"]))
    numbers = sorted(map(int, re.findall(r"Figure\s?(\d+):", printed)))
    assert numbers == list(range(1, len(KINDS) + 1))
