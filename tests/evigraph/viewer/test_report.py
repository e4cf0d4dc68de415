import json
import re
import shutil
import statistics

import pytest

import evigraph
from evigraph.viewer import texts
from evigraph.viewer.contents import contents
from evigraph.viewer.paths import Folders
from evigraph.viewer.report import report_html
from evigraph_events import catalogue as c
from evigraph_events.effects import Failed
from evigraph_events.log import LOG
from tests.evigraph.viewer import runs
from tests.support import papers, scripted
from tests.support.folders import write_task
from tests.support.simulations import cell, run_bare_goal


def opened(simulation, tmp_path):
    return evigraph.open(simulation.save(tmp_path / "run"))


def test_the_report_depends_on_the_log_and_not_on_where_it_lies(tmp_path):
    run = opened(run_bare_goal(), tmp_path)
    moved = shutil.copytree(run.folder, tmp_path / "elsewhere")
    assert report_html(run) == report_html(evigraph.open(moved))


@pytest.mark.parametrize("make", [runs.rolled_back_once, runs.adapted])
def test_a_run_has_a_report_after_any_event(tmp_path, make):
    log = make().save(tmp_path / "run") / LOG
    lines = log.read_bytes().splitlines(keepends=True)
    for count in range(1, len(lines) + 1):
        log.write_bytes(b"".join(lines[:count]))
        run = evigraph.open(log.parent)
        steps = contents(run)["timeline"]["steps"]
        covered = [event for step in steps for event in range(step["first"], step["last"] + 1)]
        assert covered == list(range(1, run.state.events + 1))


def test_means_and_cells_are_those_that_were_measured(tmp_path):
    run = opened(papers.finished(papers.failing, design={"on_failure": "exclude"}), tmp_path)
    (grid,) = contents(run)["grids"]
    place = grid["conditions"].index(["robust", "wine"])
    condition = {"method": "robust", "dataset": "wine"}
    values = [papers.scaling(condition, seed)["accuracy"] for seed in (0, 2, 3, 4)]
    found = {name: column[place] for name, column in grid["summary"]["accuracy"].items()}
    expected = {"count": 4, "mean": statistics.mean(values), "std": statistics.stdev(values)}
    assert found == pytest.approx(expected)
    events = list(run.events())
    for index in grid["cells"]["errors"]:
        assert isinstance(events[grid["cells"]["event"][index] - 1].body.outcome, Failed)
    assert len(grid["cells"]["errors"]) == 2


def test_code_that_was_repaired_is_shown_apart_from_the_evidence(tmp_path):
    failures = iter([Failed("IndexError")])
    mended = scripted.CODE + "# mended\n"
    run = run_bare_goal(
        lambda levels, seed: (seed == 3 and next(failures, None)) or cell(levels, seed),
        ProgramStep=[None, scripted.program(mended)],
    )
    shown = contents(opened(run, tmp_path))
    codes = {
        (grid["id"], grid["role"]): shown["texts"][grid["program"]["files"][0]["text"]]
        for grid in shown["grids"][:2]
    }
    assert codes == {("X2", "evidence"): mended, ("X1", "replaced"): scripted.CODE}


def test_no_data_unit_output_or_path_reaches_the_report(tmp_path):
    folder = tmp_path / "Jane Doe"
    more = "unit: person\ninputs: [people.csv, {path: large.bin, shared: true}]\n"
    task = write_task(folder, seeds=1, more=more)
    (folder / "large.bin").write_text("large")
    (folder / "people.csv").write_text("".join(f"Canary{n},{n * n}\n" for n in range(6)))
    (folder / "experiment.py").write_text(
        f"# First run in {str(folder / 'experiment.py')!r}\n"
        "def run(method, seed):\n"
        "    print(text := open('people.csv').read())\n"
        "    rows = [line.split(',') for line in text.split()]\n"
        "    return [{'person': name, 'score': int(x) * len(method)} for name, x in rows]\n"
    )
    run = evigraph.run(task, out=tmp_path / "run", ray="off", offline=True)
    report = report_html(run)
    assert run.status == "ready" and "Canary3" in (run.folder / "results.csv").read_text()
    assert "First run in '[folder 1]/experiment.py'" in report
    assert not re.search("|".join(["Canary", "Jane", tmp_path.name]), report)


FOLDERS = ["/home/jane", "/home/jane/Bücher", "/my data/jane's", "/api", "data/jane"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('File "/home/jane/a/b.py", line 3', 'File "[folder 1]/a/b.py", line 3'),
        ("/home/jane/Bücher/x.csv, /home/jane/x.csv", "[folder 1]/x.csv, [folder 2]/x.csv"),
        ("PATH=/home/jane/bin:/home/jane.", "PATH=[folder 1]/bin:[folder 1]."),
        ("file:///home/jane/x.py", "[folder 1]/x.py"),
        ("local//home/jane/model", "local/[folder 1]/model"),
        (json.dumps("in\n/home/jane/Bücher/x"), json.dumps("in\n[folder 1]/x")),
        ("read /my data/jane's/big.bin", "read [folder 1]/big.bin"),
    ],
)
def test_known_folders_are_hidden(text, shown):
    assert Folders(FOLDERS).hidden(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        'post("/api/v1/predict") and n /k/2',
        "https://example.org/home/jane/b and ../home/jane/b",
        "/home/janet/x and /home/jane.doe/x and data/jane/x",
    ],
)
def test_what_only_looks_like_a_known_folder_is_kept(text):
    assert Folders(FOLDERS).hidden(text) == text
    assert Folders([]).hidden(text) == text


def test_the_folders_of_the_task_the_home_and_a_refused_file_are_known(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/jane")
    task = write_task(tmp_path / "task", seeds=1)
    (private := tmp_path / "private" / "rows.csv").parent.mkdir()
    private.write_text("1")
    code = task.parent / "experiment.py"
    for name, path in [("stopped", private), ("failed", tmp_path / "absent" / "rows.csv")]:
        code.write_text(
            f"def run(method, seed):\n    open({str(path)!r})  # {task}, /home/jane/notes.txt\n"
        )
        report = report_html(evigraph.run(task, out=tmp_path / name, ray="off", offline=True))
        assert "]/rows.csv" in report and "jane" not in report and tmp_path.name not in report
    assert "]/task.yaml" in report and "]/notes.txt" in report


def test_prompts_beyond_the_room_are_left_out_and_code_is_still_there(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "CALLS_ROOM", 1)
    shown = contents(opened(run_bare_goal(), tmp_path))
    first, *others = (prompt for _, _, prompt, _ in shown["calls"])
    assert scripted.GOAL in shown["texts"][first] and set(others) == {None}
    assert scripted.CODE in shown["texts"]


@pytest.mark.parametrize(
    ("stop", "command"),
    [
        (c.RunPaused("waiting", "a request is open"), "evigraph pending RUN"),
        (c.RunPaused("interrupted", "it was interrupted"), "evigraph resume RUN"),
        (c.RunPaused("incomplete", "the disk is full"), "evigraph resume RUN"),
        (c.RunEnded("incomplete", "no draft passed"), 'evigraph resume RUN --feedback "TEXT"'),
    ],
)
def test_the_advice_fits_the_way_that_the_run_stopped(tmp_path, stop, command):
    run = run_bare_goal(budget={"model_calls": 4})
    run.append(stop)
    assert contents(opened(run, tmp_path))["advice"][0]["command"] == command
