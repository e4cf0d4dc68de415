"""A run is ready only with its files, whatever its values and whenever it is stopped."""

import json
import random
import sys

import pytest

import evigraph
from evigraph_events.catalogue import RunEnded
from evigraph_events.log import LOG
from tests.support import simulations
from tests.support.folders import write_task
from tests.support.outcomes import assert_no_paper

FILES = {"paper.md", "paper.pdf", "results.csv", "report.html"}
LARGEST = sys.float_info.max


def supplied(folder, values, *predictions):
    folder.mkdir(exist_ok=True)
    rows = [f"{m},{seed},{x!r}\n" for m, each in values.items() for seed, x in enumerate(each)]
    (folder / "results.csv").write_text("m,seed,loss\n" + "".join(rows))
    task = {
        "goal": "Which is best?",
        "results": "results.csv",
        "factors": {"m": list(values)},
        "metrics": {"loss": "minimize"},
        "hypotheses": [{"statement": "It is lower.", "prediction": p} for p in predictions],
    }
    (folder / "task.yaml").write_text(json.dumps(task))
    return evigraph.run(folder / "task.yaml", out=folder / "run", ray="off")


def files(run):
    return {path.name for path in run.folder.iterdir()}


@pytest.mark.parametrize(
    ("diverged", "shown"),
    [
        ([1e180, 2e180, 3e180, 2e180], "2e180 ± 8.2e179"),
        ([1.0, 2.0, 3.0, -4e300], "−1e300 ± 2e300"),
        ([LARGEST] * 4, "1.8e308 ± 0"),
        ([LARGEST, -LARGEST] * 2, "| c | "),
    ],
)
def test_a_huge_value_that_no_hypothesis_reads_costs_no_file(tmp_path, diverged, shown):
    values = {"a": [1.0, 1.1, 0.9, 1.2], "b": [2.0, 2.2, 1.8, 2.1], "c": diverged}
    run = supplied(tmp_path, values, 'mean(loss, m="a") < mean(loss, m="b")')
    assert (run.status, run.summary().hypotheses[0].verdict) == ("ready", "supported")
    assert files(run) >= FILES
    assert shown in run.paper.read_text().replace("**", "")


def test_a_curve_that_diverges_is_drawn(tmp_path):
    task = write_task(tmp_path, more="curves: {path: {x: step}}\n")
    code = (tmp_path / "experiment.py").read_text()
    (tmp_path / "experiment.py").write_text(code.replace('{"score', '{"path": [1, 1e308], "score'))
    run = evigraph.run(task, out=tmp_path / "run", ray="off")
    assert "in units of 1e308" in (run.folder / "figures" / "figure-2.svg").read_text()


@pytest.mark.parametrize("value", [LARGEST, -LARGEST])
@pytest.mark.parametrize("name", ["loss", "path"])
def test_a_cell_may_return_the_largest_float(tmp_path, name, value):
    task = write_task(tmp_path, more="curves: {path: {x: step}}\n")
    task.write_text(task.read_text().replace("metrics: {", "metrics: {loss: report, "))
    odd = f"({value!r} if (method, seed) == ('wide', 1) else 0.3)"
    loss, last = (odd, 0.3) if name == "loss" else (0.3, odd)
    code = task.with_name("experiment.py")
    more = f'{{"loss": {loss}, "path": [1, {last}], "score'
    code.write_text(code.read_text().replace('{"score', more))
    run = evigraph.run(task, out=tmp_path / "run", ray="off")
    assert run.status == "ready"
    assert files(run) >= FILES
    assert "not a finite number" not in (run.folder / LOG).read_text()
    assert (value in list(run.results["loss"])) == (name == "loss")


@pytest.mark.parametrize("unit", [2.0**600, 2.0**-600])
def test_a_judgement_is_the_same_in_any_unit(tmp_path, unit):
    rng = random.Random(3)
    values = {m: [rng.gauss(10, 1) * size for _ in range(8)] for m, size in [("a", 1), ("b", 1.03)]}
    predictions = [f'{f}(loss, m="a") < {f}(loss, m="b")' for f in ("mean", "std", "median")]
    predictions.append('mean(loss, m="a") / mean(loss, m="b") < 2')

    def judged(name, unit):
        scaled = {m: [x * unit for x in each] for m, each in values.items()}
        graph = evigraph.graph(supplied(tmp_path / name, scaled, *predictions))
        *sized, ratio = (node.judgement for node in graph.nodes if hasattr(node, "judgement"))
        bounds = [x.comparisons[0].high / unit for x in sized] + [ratio.comparisons[0].high]
        return [x.verdict for x in (*sized, ratio)], [*bounds, sized[0].strength]

    verdicts, numbers = judged("plain", 1)
    assert judged("scaled", unit) == (verdicts, pytest.approx(numbers))
    assert {"mixed", "supported"} == set(verdicts)


@pytest.mark.parametrize("renderer", ["renderers.pdf.to_pdf", "plots.drawing.draw"])
def test_a_paper_that_cannot_be_rendered_is_a_pause_with_the_results(tmp_path, renderer):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"evigraph_paper.{renderer}", lambda *_: 1 / 0)
        run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off")
    assert_no_paper(run, "could not be rendered", "ZeroDivisionError")
    assert files(run) & FILES == {"results.csv", "report.html"}
    run = evigraph.resume(run)
    assert run.status == "ready" and files(run) >= FILES
    assert evigraph.verify(run).ok and evigraph.replay(run).faithful


def interrupt(*_):
    raise KeyboardInterrupt


def test_ctrl_c_while_the_paper_is_rendered_leaves_a_run_to_resume(tmp_path):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("evigraph_paper.renderers.pdf.to_pdf", interrupt)
        evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off")
    assert evigraph.status(tmp_path / "run").status == "interrupted"
    assert files(evigraph.resume(tmp_path / "run")) >= FILES


def test_the_files_are_there_when_the_end_is_recorded_and_ctrl_c_then_loses_none(tmp_path):
    at_the_end = set()

    def listener(_, events):
        if any(isinstance(event.body, RunEnded) for event in events):
            at_the_end.update(path.name for path in (tmp_path / "run").iterdir())
            interrupt()

    with pytest.raises(KeyboardInterrupt):
        evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off", listener=listener)
    run = evigraph.open(tmp_path / "run")
    assert at_the_end >= FILES - {"report.html"}
    assert run.status == "ready" and files(run) >= FILES and evigraph.verify(run).ok


def test_a_kill_while_the_end_is_recorded_leaves_a_run_to_resume(copy):
    (copy / LOG).write_bytes((copy / LOG).read_bytes()[:-9])
    assert evigraph.status(copy).status == "interrupted"
    assert evigraph.resume(copy).status == "ready" and evigraph.verify(copy).ok


def test_a_ready_log_whose_paper_was_never_written_fails_verification(tmp_path):
    folder = simulations.run_bare_goal().save(tmp_path / "run")
    assert "never written" in evigraph.verify(folder).problems[0]
    assert evigraph.verify(folder, restore=True).ok and (folder / "paper.pdf").exists()
