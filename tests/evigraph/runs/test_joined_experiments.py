"""Hypotheses that read several experiments."""

import pytest

import evigraph
from evigraph.exports import export
from evigraph_events.effects import CellFinished
from evigraph_events.errors import InputError
from evigraph_events.graph.nodes import Finding
from tests.evigraph.runs.test_experiments import check_whole, paper, start, verdicts
from tests.support.simulations import bodies

TASK = """goal: What lowers the error?
code: cell.py
metrics: {error: minimize}
seeds: 3
experiments:
  small: {factors: {method: [plain, wide]}}
  large: {factors: {method: [plain, wide], n: [100, 1000]}}
hypotheses:
  - statement: More data helps.
    prediction: %s
"""
HELPS = 'mean(error, experiment="large") < mean(error, experiment="small") / 10'
WIDE = (
    'all(mean(error, method="wide", experiment=e) < mean(error, method="plain", experiment=e)'
    " for e in experiment)"
)


def only_comparison(run):
    (finding,) = run.state.research.graph.of(Finding)
    (comparison,) = finding.judgement.comparisons
    return comparison


def test_the_graph_branches_into_the_experiments_and_merges_in_one_finding(tmp_path):
    run = start(tmp_path, f"{TASK % HELPS}  - {{statement: Wide wins., prediction: '{WIDE}'}}\n")
    assert verdicts(run) == {"H1": "supported", "H2": "supported"}
    graph = run.state.research.graph
    assert [node.id for node in graph.children("H1")] == ["E1-small", "E1-large"]
    assert graph.parents("F1") == graph.children("H1")
    assert len(bodies(run, CellFinished)) == 18
    assert len((run.folder / "results.csv").read_text().splitlines()) == 19
    assert "Across experiments" in paper(run) and "none" not in paper(run).lower().split()
    check_whole(run)
    assert evigraph.reproduce(run.folder, ray="off").ok
    export(run.folder, "arc-bench", tmp_path / "exported")


def test_each_side_is_the_mean_of_its_own_experiment(tmp_path):
    prediction = 'mean(error, experiment="small") / mean(error, experiment="large", n=1000) > 90'
    comparison = only_comparison(start(tmp_path, TASK % prediction))
    assert comparison.left_value == pytest.approx(100, rel=0.03)


def test_an_added_experiment_is_compared_with_an_earlier_one_as_exploratory(tmp_path):
    run = start(tmp_path, TASK % HELPS)
    (tmp_path / "more.yaml").write_text(
        "experiments: {huge: {factors: {method: [plain, wide], n: [100000]}}}\n"
        "hypotheses: [{statement: More still., prediction: '"
        'mean(error, experiment="huge") < mean(error, experiment="large")'
        "'}]"
    )
    run = evigraph.resume(run, add=tmp_path / "more.yaml")
    first, added = run.summary().hypotheses
    assert (first.exploratory, added.exploratory, added.verdict) == (False, True, "supported")
    assert "unpaired" in added.claim and len(bodies(run, CellFinished)) == 24
    check_whole(run)


CLOSE = (
    'mean(error, experiment="small", method="wide")'
    ' < 10.25 * mean(error, experiment="large", method="wide", n=100)'
)


def test_an_open_verdict_gets_more_seeds_in_the_conditions_that_it_reads(tmp_path):
    run = start(tmp_path, (TASK % CLOSE).replace("seeds: 3", "seeds: {min: 3, max: 60}"))
    small, large = (sorted(each.seed_counts) for each in run.state.research.evidence)
    assert verdicts(run) == {"H1": "supported"}
    assert small[:-1] == [3] and large[:-1] == [3] * 3 and small[-1] == large[-1] > 3


def test_a_further_look_judges_the_joined_results_again(tmp_path):
    run = start(tmp_path, TASK % CLOSE)
    assert verdicts(run) == {"H1": "mixed"}
    run = evigraph.resume(run, seeds=40)
    assert verdicts(run) == {"H1": "supported"} and "40 seeds" in run.summary().hypotheses[0].claim
    check_whole(run)


def test_arms_that_are_identical_get_no_verdict(tmp_path):
    same = 'abs(mean(error, experiment="small") - mean(error, experiment="large")) < 0.1'
    run = start(tmp_path, (TASK % same).replace(", n: [100, 1000]", ""))
    assert verdicts(run) == {"H1": "not_assessable"}
    assert "identical" in run.summary().hypotheses[0].claim


@pytest.mark.parametrize(
    ("prediction", "problem"),
    [
        ('mean(error, experiment="large") < mean(error)', "say which experiment this reads"),
        ('mean(error, experiment="larg") < mean(error, experiment="small")', 'no level "larg"'),
        (
            'mean(error, experiment="large") < mean(error, experiment="small", n=100)',
            'no factor "n"',
        ),
        (
            'mean(error, experiment="large") < mean(error, experiment="small", method="wide")',
            "pool over different levels of method",
        ),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, prediction, problem):
    with pytest.raises(InputError, match=f"task.yaml:9: (?s:.*){problem}"):
        start(tmp_path, TASK % prediction)
