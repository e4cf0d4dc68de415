"""What a click opens is the true source of what was clicked."""

import re
import statistics
from collections import Counter

import pytest

from evigraph_analysis.results import Results
from evigraph_paper.release import provenance
from tests.evigraph.viewer import runs
from tests.support import exhibits, papers, scripted

OPEN_ALL = """() => [...document.querySelectorAll(".paper .traced")].map((mark) => {
    mark.click();
    const panel = document.querySelector("#inspector");
    const texts = (x) => [...panel.querySelectorAll(`:scope ${x}`)].map((y) => y.textContent);
    return {
        kind: mark.classList[1],
        cells: Number(texts("[aria-label=Cells] > .note")[0]?.split(" ")[0].replace(",", "") ?? 0),
        columns: texts("[aria-label=Cells] th"),
        listed: texts(".counted > li").length,
        has_code: texts("[aria-label=Code] pre").length > 0,
        has_record: texts(".record details[open] :is(dd, td)").length > 0,
        expression: texts("> div > dl code")[0] ?? "",
    };
})"""


def step(name, inner=""):
    return f"#inspector [aria-label={name}] {inner}"


def source_of(trace, run):
    """How many cells a trace rests on, and which of their columns, by a count of its own."""
    execution = run.state.research.executions[trace.execution]
    rows, design = (
        Results.decode(run.blobs.get(execution.results)).as_rows(),
        execution.study.design,
    )
    rows = [r for r in rows if any(c.items() <= r.items() for c in trace.conditions or [{}])]
    words = set(re.findall(r"\w+", trace.expression))
    words |= {summary.of for name, summary in design.summaries.items() if name in words}
    return len(rows), frozenset(words & {*design.returned})


@pytest.mark.parametrize(
    "make", [runs.with_prose, runs.with_labels, runs.tuned, runs.two_rounds, runs.adapted]
)
def test_every_traced_item_of_a_paper_opens_its_source(show, make):
    run = make()
    opened = show(run, "Paper").run(OPEN_ALL)
    assert all(x["listed"] or x["has_record"] or (x["cells"] and x["has_code"]) for x in opened)
    assert not any(item["cells"] for item in opened if item["kind"] == "recorded")

    traces = [x for x in provenance(run.state, run.blobs) if x.expression]
    designs = [execution.study.design for execution in run.state.research.executions.values()]
    returned = {name for design in designs for name in design.returned}
    found = Counter(
        (x["kind"], x["expression"], x["cells"], frozenset(returned & {*x["columns"]}))
        for x in opened
    )
    wanted = Counter(
        (x.kind, "" if x.kind == "claim" else x.expression.split("\n")[0], *source_of(x, run))
        for x in traces
        if x.kind != "count"
    )
    assert wanted and wanted <= found

    # A count of none opens the cells of which none failed.
    counts = [x for x in traces if x.kind == "count" and x.value]
    sizes = Counter(x["listed"] or x["cells"] for x in opened if x["kind"] == "count")
    assert Counter(x.value for x in counts) <= sizes


def test_a_sentence_and_each_kind_of_count_open_what_they_speak_of(show):
    page = show(runs.with_prose(), "Paper")
    page.click(".traced.sentence", runs.SENTENCE)
    assert page.texts(step("Cells", "th")) == ["method", "dataset", "seed", "log_loss"]
    assert set(page.texts(step("Cells", "td:first-child"))) == {"raw", "standard"}
    lists = page.run("""() => [...document.querySelectorAll(".traced.count")].map((mark) => {
        mark.click();
        return [...document.querySelectorAll(".counted > li")].map((x) => x.textContent.trim());
    })""")
    for wanted in (papers.FACTORS["method"], "01234", papers.METRICS):
        assert list(wanted) in lists
    assert ["H1", "H2", "H3"] in [[item[:2] for item in each] for each in lists]


def test_a_point_of_a_figure_opens_its_own_cells(show):
    run = exhibits.study(design={"figures": (exhibits.KINDS["lines"], exhibits.KINDS["curves"])})
    page = show(run, "Paper")
    assert page.run("() => [...document.images].map((x) => x.naturalWidth > 300)") == [True] * 2
    for nth, levels in [(7, ["ridge_fit", "wine", "100"]), (60, ["plain_fit", "wine", "100"])]:
        page.click(".point", nth=nth)
        assert "5 cells of X1" in page.text(step("Cells"))
        assert page.texts(step("Cells", "tbody tr:first-child td"))[:3] == levels


def test_maths_is_set_and_not_printed_as_its_source(show):
    page = show(papers.with_every_command(), "Paper")
    assert "\\" not in "".join(page.texts(".paper math"))
    raised = """() => {
        const [base, power] = document.querySelector(".equation msup").children;
        return power.getBoundingClientRect().bottom < base.getBoundingClientRect().bottom;
    }"""
    assert page.run(raised)


def test_a_summary_of_a_label_opens_the_labels(show):
    page = show(runs.with_labels(), "Summary")
    page.click(".card .link", "Show the evidence", 1)
    assert page.texts(step("Cells", "th")) == ["method", "dataset", "seed", "choice"]
    assert page.texts(step("Cells", "td:last-child")) == ["=ridge"] * 10


def test_a_number_leads_to_its_claim_finding_cells_code_and_prediction(show):
    page = show(runs.plain())
    condition = {"method": "standard", "dataset": "wine"}
    values = [papers.scaling(condition, seed)["accuracy"] for seed in range(5)]
    page.click("table .traced", f"{statistics.mean(values):.3f}")

    assert papers.mean("standard", "wine") in page.text("#inspector")
    assert "C1 supported" in page.text(step("Claim"))
    assert "5 replicates" in page.text(step("Finding"))
    assert page.texts(step("Cells", "td:last-child")) == [f"{v:.5f}" for v in values]
    assert page.text(step("Code", "pre")) == runs.CODE
    assert papers.HYPOTHESES[0].prediction in page.text(step("Prediction"))

    page.click(step("Cells", ".link"), "3")
    assert page.text("#inspector-title") == "standard · wine · seed 3"
    assert repr(values[3]) in page.text("#inspector")
    assert page.text("#inspector pre") == runs.CODE
    page.click("[aria-label=Back]")
    assert page.texts(step("Claim"))


def test_the_evidence_for_a_failure_is_the_cells_that_failed(show):
    page = show(runs.failed())
    assert "Paper" not in page.texts("[role=tab]")
    assert "E1, E2, E3: execution failure" in page.text(".obstacle h4")
    assert "EXECUTION_FAILURE" not in page.text("#panel")
    assert page.text(".obstacle li pre") == "evigraph run TASK.yaml"
    page.click(".obstacle .link", "Show the evidence")
    assert page.texts(step("Cells", "td:first-child")) == ["robust"] * 2
    assert page.texts(step("Cells", "td.wide")) == ["failed FloatingPointError: diverged"] * 2


def test_the_filter_reads_the_whole_of_an_error(show):
    page = show(runs.failed())
    page.click(".link", "See the failed cells")
    page.click("#filter-cells")
    page.press(*"overflowing diverged")
    assert page.texts(".filtered td:first-child") == ["robust"] * 2


def test_each_round_of_an_adaptation_shows_the_code_that_it_ran_and_its_diff(show):
    page = show(runs.adapted(), "Summary")
    for change, code, added in [
        ("wider", runs.WIDER, ["+WIDTH = 2\n"]),
        ("deeper", runs.DEEPER, ["+DEPTH = 9\n"]),
        ("the baseline", runs.BASELINE, []),
    ]:
        page.click(".changes .link", change)
        assert page.text(step("Code", "[data-key='train.py'] pre")) == code
        assert page.texts(step("Code", "summary")).count("train.py") == 1
        assert page.texts(step("Code", ".added")) == added

    page.click(".card .link", "Show the evidence")
    assert page.texts(step("Code", ".removed")) == ["-WIDTH = 1\n"]
    for row, code in [(0, runs.BASELINE), (-1, runs.WIDER)]:
        page.click(step("Cells", "td .link"), nth=row)
        assert page.text("#inspector [data-key='train.py'] pre") == code
        page.click("[aria-label=Back]")


def test_a_probe_that_ran_shows_what_it_saw_and_no_failure(show):
    page = show(runs.adapted(), "Summary")
    page.click(".link", "See the probe")
    assert page.texts("[data-key=Cells] td")[:4] == ["probe", "0", "forest", "120"]
    assert not page.texts(".badge.failed")


def test_the_summary_and_graph_of_an_adaptation_have_its_rounds_and_records(show):
    page = show(runs.adapted(), "Summary")
    assert page.texts(".changes .badge") == ["baseline", "beneficial", "harmful"]
    assert page.texts("[data-key='What the rounds established'] .badge") == ["repair", "guard"]
    records = page.texts("[data-key='Records of earlier runs'] td")
    assert records == ["add dropout", "repair", "defer", "too few rows", "r1"]
    page.click("#tab-graph")
    assert page.texts("#rounds .node b") == ["Baseline", "Round 1", "Round 2"]
    assert len(page.texts("#rounds path")) == 2


def test_each_round_leads_to_its_experiments_their_results_and_its_graph(show):
    page = show(runs.two_rounds(), "Summary")
    assert page.texts(".round[data-key='2'] li b") == ["again", "beside", "again+beside"]
    assert "Raised by the findings on H1" in page.text(".round[data-key='2']")
    page.click("li[data-key=beside] .link", "cells in")
    assert page.text("#grid :checked") == "X3 (beside): full scale"

    page.click("#tab-summary")
    page.click(".round .link", "Show its graph", 1)
    assert [x for x in page.texts(".node b") if x[0] in "GH"] == ["G2", "H4", "H5", "H6"]
    page.click(".node[data-key=C6]")
    assert page.texts(step("Cells", "td:first-child")) == ["again"] * 5 + ["beside"] * 5
    assert page.texts(step("Code", "pre")) == [scripted.CODE] * 2


def test_a_later_round_is_shown_from_its_plan_to_its_cells(show):
    page = show(runs.two_rounds(), "Graph")
    for index, node, cells in [(2, "E4", 0), (3, "C4", 1)]:
        page.click(".chips button", "Graph built", index)
        page.click(f".node[data-key={node}]")
        assert page.texts(step("Prediction"))
        assert len(page.texts(step("Cells"))) == cells
