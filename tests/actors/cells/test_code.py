import random

import pytest

from evigraph_actors.effects.cells import sites
from evigraph_events.effects import Environment
from evigraph_events.errors import DamageError, UnavailableError
from evigraph_events.study import Design, Metric
from evigraph_sandbox.status import SandboxStatus
from tests.support.cells import Grid
from tests.support.sandboxed import needs_isolation

Y = {"y": Metric("maximize")}


def test_values_are_exactly_those_of_a_loop(host):
    code = "import random\ndef run(x, seed): return {'y': random.Random(seed).random() / x}"
    expected = [random.Random(seed).random() / x for x in (3, 1e-4) for seed in range(20)]
    assert Grid(code, levels=(3, 1e-4), seeds=20).values(host) == expected


def test_numpy_scalars_are_numbers_and_non_finite_ones_are_none(host):
    code = """
        import numpy as np
        def run(x, seed):
            return {"y": [np.float32(0.1), np.int8(2), np.True_, np.array(4.5), np.nan, [1]][x]}
    """
    values = Grid(code, levels=range(6)).values(host)
    assert values == [0.10000000149011612, 2, True, 4.5, None, (1.0,)]


def test_unseeded_cells_do_not_share_their_random_state(host):
    code = "import numpy.random as r\ndef run(x, seed): return {'y': r.rand()}"
    assert len(set(Grid(code, seeds=6).values(host))) == 6


def test_a_named_condition_stands_for_its_settings(host):
    settings = {"base": {"lr": 0.1, "epochs": 9}, "fast": {"lr": 1, "epochs": 9}}
    design = Design({"condition": ("base", "fast")}, Y, (7,), settings)
    grid = Grid(
        "def run(**given): return {'y': str(given)}", design=design, overrides={"epochs": 1}
    )
    assert grid.values(host) == [
        "{'seed': 7, 'lr': 0.1, 'epochs': 1}",
        "{'seed': 7, 'lr': 1, 'epochs': 1}",
    ]


def test_rows_for_units_are_kept_and_their_cost_is_taken_out(host):
    code = "def run(x, seed): return [{'q': q, 'y': 1, 'usd': 0.25} for q in 'ab']"
    (cell,) = Grid(code).run(host)
    assert cell.outcome.rows == ({"q": "a", "y": 1}, {"q": "b", "y": 1})
    assert cell.usd == 0.5


def test_local_modules_and_inputs_are_where_the_code_expects_them(host):
    code = """
        from pathlib import Path
        import signal, lib.parts
        def run(x, seed):
            large = Path(__file__).resolve().parent / "data" / "large.txt"
            return {"y": signal.LOCAL + lib.parts.TWO + len(large.read_text())}
    """
    files = {"signal.py": "LOCAL = 1", "lib/parts.py": "TWO = 2", "data/large.txt": "x" * 2**21}
    assert Grid(code, files=files).values(host) == [3 + 2**21]


def test_a_cell_sees_nothing_that_an_earlier_one_left(host, tmp_path):
    code = """
        import os, sys
        def run(x, seed, out):
            found = os.listdir() + os.listdir(os.environ["HOME"]) + [getattr(sys, "left", "")]
            sys.left = "memory"
            for path in ("left", os.path.expanduser("~/left"), out / "left"):
                open(path, "w").close()
            try:
                found += os.listdir(out.parent)
            except PermissionError:
                pass
            return {"y": "".join(found)}
    """
    values = Grid(code, seeds=3, max_parallel=1).values(host, work=tmp_path)
    assert values == ["experiment.py"] * 3
    assert len(list(tmp_path.glob("*/*/left"))) == 3


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def run(x, seed): pass", "what `run` returned is null"),
        ("import sys; sys.exit(0)", "SystemExit: 0"),
        ("import os; os._exit(0)", "exited with status 0"),
        ("def run(:", "SyntaxError"),
        ("x = 1", "defines no function `run`"),
    ],
)
def test_a_cell_without_metrics_fails(host, code, said):
    assert said in Grid(code).values(host)[0]


def test_an_error_holds_no_path_address_or_time(host, tmp_path):
    code = """
        import datetime, json, os, tempfile
        def run(x, seed, out):
            try:
                json.loads("")
            except ValueError:
                varying = tempfile.mkdtemp(), str(out), object(), str(datetime.datetime.now())
                raise RuntimeError(*varying, f"pid {os.getpid()}")
    """
    (error,) = set(Grid(code, seeds=4).values(host, work=tmp_path))
    assert error.startswith('Traceback (most recent call last):\n  File "experiment.py", line 5')
    assert 'File "json/decoder.py"' in error


@needs_isolation
def test_what_a_cell_could_not_read_is_noted_even_if_it_carries_on(host, tmp_path):
    (secret := tmp_path / "table.bin").write_text("1")
    code = f"""
        import contextlib, os, urllib.request
        def run(x, seed, out):
            os.path.exists("data/real.csv")
            os.path.isfile(os.path.expanduser("~/mine.npz"))
            with contextlib.suppress(OSError):
                open({str(secret)!r})
            with contextlib.suppress(OSError):
                urllib.request.urlopen("http://127.0.0.1:9/data")
            for own in (out / "resume.csv", "memo.npy"):
                os.path.exists(own)
            open("memo.npy", "w").close()
            return {{"y": 1}}
    """
    (cell,) = Grid(code).run(host)
    assert set(cell.denied) == {"127.0.0.1:9", str(secret), "~/mine.npz", "data/real.csv"}


def test_the_probing_of_libraries_is_not_noted(host):
    code = """
        import mimetypes, platform, requests, uuid
        from sklearn import datasets, model_selection, neighbors
        def run(x, seed):
            mimetypes.guess_type("a.csv"), platform.platform(), uuid.uuid4()
            data = datasets.load_iris(return_X_y=True)
            model = neighbors.KNeighborsClassifier()
            return {"y": model_selection.cross_val_score(model, *data, n_jobs=-1).mean()}
    """
    grid = Grid(code)
    (cell,) = grid.run(host)
    assert (cell.outcome.rows[0]["y"] > 0.9, cell.denied) == (True, ())
    assert "scikit-learn" in grid.blobs.value(cell.environment, Environment).packages


def test_without_isolation_only_the_users_own_code_runs_unasked(host, monkeypatch):
    monkeypatch.setattr(sites, "sandbox_status", lambda: SandboxStatus(0, "none"))
    code = "def run(x, seed): return {'y': 1}"
    assert Grid(code).values(host) == [1]
    with pytest.raises(UnavailableError, match="--unsandboxed"):
        Grid(code, author="model").run(host)
    assert Grid(code, author="model").values(host, unsandboxed=True) == [1]


@pytest.mark.parametrize("name", ["../outside.py", "/outside.py"])
def test_a_file_name_that_leaves_the_folder_is_refused(host, name):
    with pytest.raises(DamageError, match="outside its cell's folder"):
        Grid("x = 1", files={name: ""}).run(host)
