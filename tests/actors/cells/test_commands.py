import sys
import zipfile
from contextlib import closing

import pytest

from evigraph_events.effects import Environment
from evigraph_events.errors import UnavailableError
from evigraph_events.study import Design, Metric
from tests.support.cells import Grid, is_alive

ECHO = {"echo.py": "import json, sys; print('noise'); print(json.dumps({'y': repr(sys.argv[1:])}))"}


def test_a_value_stays_one_word_and_meets_no_shell(host):
    levels = ("a b; $HOME 'c' {seed} {out}", 1e-4, True)
    grid = Grid(command="python echo.py --x={x} '{seed} ${x}'", files=ECHO, levels=levels)
    assert grid.values(host) == [
        repr([f"--x={spelled}", "0 ${x}"]) for spelled in (levels[0], "0.0001", "true")
    ]


def test_python_is_our_interpreter(host):
    files = {"a.py": "import json, sys; print(json.dumps({'y': sys.prefix}))"}
    assert Grid(command="python a.py", files=files).values(host) == [sys.prefix]


def test_a_script_in_another_language_writes_a_metrics_file(host, tmp_path):
    files = {"go.sh": """#!/bin/sh\necho '{"y": '$1'}' > "$2/m.json"; echo done >&2"""}
    grid = Grid(command="./go.sh {x} {out}", metrics_file="{out}/m.json", files=files, levels=(4,))
    assert grid.values(host, work=tmp_path) == [4]
    assert (tmp_path / "r1.cells" / "0-x=4,seed=0" / "output.log").read_text() == "done\n"


@pytest.mark.parametrize(
    ("command", "metrics_file", "said"),
    [
        ("true", None, "the command printed no metrics"),
        ("false", None, "the cell exited with status 1"),
        ("echo done", None, "last line of output is not a JSON object of metrics: 'done'"),
        ("true", "{out}/m.json", "the command wrote no {out}/m.json"),
        ("no-such-program", None, "no-such-program cannot be run"),
    ],
)
def test_a_command_without_metrics_fails(host, command, metrics_file, said):
    assert said in Grid(command=command, metrics_file=metrics_file).values(host)[0]


def test_a_metrics_file_cannot_be_a_link_to_another_file(host, tmp_path):
    (other := tmp_path / "other.json").write_text('{"y": 1}')
    grid = Grid(command=f"ln -s {other} m.json", metrics_file="m.json")
    assert grid.values(host) == ["the command wrote no m.json"]


def test_output_can_be_followed_and_a_checkpoint_survives_an_interruption(host, tmp_path):
    script = """
        import os, pathlib, sys, time
        checkpoint = pathlib.Path(sys.argv[1], "checkpoint")
        if not checkpoint.exists():
            checkpoint.write_text("7")
            print(os.getpid())
            time.sleep(60)
        print('{"y": %s}' % checkpoint.read_text())
    """
    grid = Grid(command="python train.py {out}", files={"train.py": script})
    log = tmp_path / "r1.cells" / "0-x=1,seed=0" / "output.log"
    with closing(grid.start(host, work=tmp_path)) as cells:
        while not (log.exists() and log.read_text()):
            assert next(cells) == []
    assert not is_alive(int(log.read_text()))
    assert grid.values(host, work=tmp_path) == [7]


def test_requirements_go_into_an_environment_of_their_own(host, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "tiny-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "ANSWER = 42")
        wheel.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0"
        )
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    grid = Grid("import tiny\ndef run(x, seed): return {'y': tiny.ANSWER}", requirements=("tiny",))
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    (cell,) = grid.run(host, offline=True)
    packages = grid.blobs.value(cell.environment, Environment).packages
    assert (packages["tiny"], "ray" in packages) == ("1.0", False)
    monkeypatch.delenv("PIP_FIND_LINKS")
    assert grid.values(host, offline=True) == [42]


def test_an_interpreter_that_is_gone_is_named(host):
    with pytest.raises(UnavailableError, match="/no/python does not run"):
        Grid(command="python a.py", python="/no/python").run(host)


def test_the_log_of_an_interrupted_attempt_is_not_read(host, tmp_path):
    design = Design({"x": (1,)}, {"y": Metric("maximize", pattern=r"y (\S+)")}, (0,))
    (out := tmp_path / "r1.cells" / "0-x=1,seed=0").mkdir(parents=True)
    (out / "output.log").write_text("y 5\n")
    assert Grid(command="echo y {x}", design=design).values(host, work=tmp_path) == [1]
