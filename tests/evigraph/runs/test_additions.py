"""What an added experiment inherits, and what a failed one leaves behind."""

import json
import subprocess
import sys

import pytest

import evigraph
from evigraph_events.errors import InputError
from tests.evigraph.runs import test_setup
from tests.evigraph.runs.test_experiments import CODE, MORE, check_whole, start, verdicts

SUPPLIED = """goal: What lowers the error?
results: rows.csv
metrics: {error: minimize}
factors: {method: [plain, wide]}
hypotheses:
  - statement: Wide is better.
    prediction: mean(error, method="wide") < mean(error, method="plain")
"""
WIDE = """hypotheses: [{statement: Again., prediction: 'mean(error, method="wide") < 0.15'}]"""


def add(run, text, **options):
    (path := run.folder.parent / "more.yaml").write_text(text)
    return evigraph.resume(run, add=path, **options)


@pytest.mark.parametrize("source", ["code: other.py", "command: 'python other.py {n} {seed}'"])
def test_other_code_gets_the_files_of_the_runs_setup(tmp_path, source):
    run = test_setup.start(tmp_path)
    (tmp_path / "prepare.py").unlink()
    (tmp_path / "other.py").write_text(
        f"{test_setup.CELL}\nimport json, sys\nif __name__ == '__main__':\n"
        "    print(json.dumps(run(n=int(sys.argv[1]), seed=int(sys.argv[2]))))"
    )
    run = add(run, f"experiments: {{three: {{{source}, {test_setup.GRID}}}}}")
    assert list(verdicts(run).values()) == ["supported"] * 3
    check_whole(run)


def test_another_setup_needs_its_code_named(tmp_path):
    with pytest.raises(InputError, match="to change the `setup`, name the `code`"):
        add(start(tmp_path), MORE + "    setup: python cell.py\n")


def test_every_experiment_means_those_that_ran_validly(tmp_path):
    run = add(start(tmp_path), MORE.replace("deep", "unknown"))
    every = "all(mean(error, experiment=e) > 0 for e in experiment)"
    run = add(
        run,
        "experiments: {again: {factors: {method: [plain, deep]}}}\n"
        f"hypotheses: [{{statement: There is always an error., prediction: '{every}'}}]",
    )
    assert verdicts(run)["H4"] == "supported"


def test_code_added_to_supplied_results_inherits_their_design_and_keeps_them_in_an_export(tmp_path):
    rows = (f"{m},{s},{y + s / 99 * y}" for m, y in (("plain", 2), ("wide", 1)) for s in range(4))
    (tmp_path / "rows.csv").write_text("\n".join(["method,seed,error", *rows]))
    run = add(start(tmp_path, SUPPLIED), f"experiments: {{own: {{code: cell.py, {WIDE}}}}}")
    assert verdicts(run) == {"H1": "supported", "H2": "supported"}
    evigraph.export(run, "arc-bench", tmp_path / "export")
    metrics = tmp_path / "export/submission/results/metrics.json"
    before = json.loads(metrics.read_text())
    assert {each["experiment"] for each in before["conditions"]} == {"main", "own"}
    subprocess.run([sys.executable, tmp_path / "export/submission/code/run_study.py"], check=True)
    assert json.loads(metrics.read_text()) == before


def test_a_further_look_that_fails_says_so(tmp_path):
    run = start(tmp_path)
    (tmp_path / "brittle.py").write_text(
        CODE.replace("    noise", "    assert seed < 6\n    noise", 1)
    )
    tie = MORE.replace('mean(error, method="plain")', "0.3")
    run = add(run, f"{tie}    code: brittle.py\n")
    assert verdicts(run)["H3"] == "mixed"
    run = evigraph.resume(run, seeds=8)
    assert (run.status, verdicts(run)["H3"]) == ("ready", "mixed"), run.reason
    assert run.reason.startswith("more seeds failed, so the earlier verdicts stand")
