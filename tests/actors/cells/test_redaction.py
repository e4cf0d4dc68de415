import base64
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evigraph_actors.effects.cells.inputs import fingerprint
from evigraph_actors.effects.home import home
from evigraph_events.study import SharedInput
from evigraph_sandbox.output import STDOUT, Output
from evigraph_sandbox.redaction import Redaction
from tests.support.cells import Grid, eventually
from tests.support.credentials import KEYS, address, holding, private_key, random_hex, random_text
from tests.support.folders import cli, write_task
from tests.support.loopback import Http, serving

KEY = random_text(20)


def recorded(grid, cells):
    return repr(cells) + repr(grid.blobs.held)


def test_a_granted_key_reaches_its_server_and_no_file(host, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    code = """
        import os, sys, urllib.request
        def run(x, seed, out):
            key = os.environ["KEY"]
            print(key, file=sys.stderr)
            for letter in key:
                print(letter, end="", flush=True)
            (out / key).mkdir()
            (out / key / "inner").write_text("1")
            if seed:
                raise ValueError(key)
            request = urllib.request.Request(x, headers={"Key": key})
            return {"y": urllib.request.urlopen(request).read().decode(), key: key}
    """
    with serving(lambda path, headers, body: Http(200, str(headers["Key"] == KEY))) as url:
        grid = Grid(code, levels=(url,), seeds=2, env=("KEY",), network=True)
        answered, failed = cells = grid.run(host, work=tmp_path, cache=True)
    assert answered.outcome.rows == ({"y": "True", "[KEY]": "[KEY]"},)
    assert failed.outcome.error.endswith("ValueError: [KEY]")
    assert grid.blobs.get(answered.output).count(b"[KEY]") == 2
    assert KEY not in recorded(grid, cells) and not holding(tmp_path, KEY)
    assert len(list(home().glob(f"withheld/*/{KEY}/inner"))) == 2


@pytest.mark.parametrize(
    ("name", "value", "part"),
    [
        ("PIN", "k3v8w", "k3v8w"),
        ("DB_PASS", "zebra", "zebra"),
        ("DOOR_PIN", "739184", "739184"),
        ("ANYTHING", "k3v8w", "k3v8w"),
        ("ANYTHING", random_hex(32), random_hex(32)),
        ("DB", address("zebra"), "zebra"),
        ("DB", address("ze%40bra", "mysql+driver"), "ze@bra"),
        ("DB", "host=db user=me " + "=".join(["password", "zebra"]), "zebra"),
        ("URL", "https://api.test/v1?" + "=".join(["token", "zebra"]), "zebra"),
        ("HEADER", f"Bearer {KEY}", KEY),
        ("SIGNER", private_key(), random_text(69)),
        ("API_KEY_PROD", "blue-heron-2291", "blue-heron-2291"),
        ("LAB_KEYS", "blue-heron-2291,grey-heron-17", "grey-heron-17"),
        ("LOGIN", "me:blue-heron!", "blue-heron!"),
    ],
    ids=range(14),
)
def test_a_secret_or_a_part_of_one_is_in_no_record(host, tmp_path, monkeypatch, name, value, part):
    monkeypatch.setenv(name, value)
    code = f"""
        def run(x, seed):
            part = {part[::-1]!r}[::-1]
            print("got", part, repr("\\n" + part))
            if seed:
                raise ValueError(part)
            return {{"y": 1, "note": part}}
    """
    grid = Grid(code, seeds=2, env=(name,))
    cells = grid.run(host, work=tmp_path, cache=True)
    assert grid.blobs.text(cells[0].output) == f"got [{name}] '\\n[{name}]'\n"
    assert part not in recorded(grid, cells)
    assert not holding(tmp_path, part) and not holding(home(), part)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STEPS", "100000"),
        ("MAX_TOKENS", "4096"),
        ("DATASET", "cifar10"),
        ("MODEL", "Mixtral-8x7B-Instruct"),
        ("DATA_DIR", "/data/experiment2024run3b"),
        ("MODE", "y"),
        ("TOKEN_LIMIT", "100000000"),
        ("KEY_COLUMN", "patient_id"),
        ("USE_AUTH", "true"),
    ],
)
def test_a_setting_changes_nothing_that_a_cell_leaves(host, tmp_path, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    text, file = f"0.4{value}7 {value}\n", f"weights_{value.replace('/', '')}.csv"
    code = f"""
        def run(x, seed, out):
            print({text!r}, end="")
            (out / {file!r}).write_text({text!r})
            return {{"y": {value!r}}}
    """
    (cell,) = Grid(code, env=(name,)).run(host, work=tmp_path)
    assert cell.outcome.rows == ({"y": value},)
    left = {path.name: path.read_text() for path in tmp_path.glob("*/*/*") if not path.is_symlink()}
    assert left == {"output.log": text, file: text}


def test_a_secret_that_occurs_by_chance_changes_no_metric_and_no_file(tmp_path):
    task = write_task(tmp_path, more="env: [PIN, SORT_KEY]\n")
    command = "command: python train.py {method} {seed} {out}"
    task.write_text(task.read_text().replace("code: experiment.py", command))
    (tmp_path / "train.py").write_text(
        "import json, sys\n"
        "_, method, seed, out = sys.argv\n"
        "open(out + '/within.csv', 'w').write('0.48217,14821,scores')\n"
        "open(out + '/whole.csv', 'w').write('score,4821')\n"
        "print(json.dumps({'score': 4821 + int(seed) * (1 + len(method))}))\n"
    )
    out, variables = tmp_path / "run", {"PIN": "4821", "SORT_KEY": "score"}
    cli("run", task, "--ray", "off", "--out", out, "--json", env=variables)
    assert "plain,0,4821" in (out / "results.csv").read_text()
    (cell,) = out.glob("work/*/0-*")
    assert (cell / "within.csv").read_text() == "0.48217,14821,scores"
    assert (cell / "whole.csv").read_text() == "score,4821"
    assert holding(cell, "4821") == [cell / "within.csv"]


def test_a_file_with_a_key_is_kept_whole_outside_and_comes_back(host, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    code = """
        import os, pickle
        def run(x, seed, out):
            had = (path := out / "state" / "args.pkl").exists()
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps({"key": os.environ["KEY"]}))
            return {"y": had}
    """
    for had in (False, True):
        (cell,) = Grid(code, env=("KEY",)).run(host, work=tmp_path)
        assert cell.outcome.rows == ({"y": had},)
        (kept,) = holding(home(), KEY)
        assert pickle.loads(kept.read_bytes()) == {"key": KEY}
        assert not list(tmp_path.rglob("args.pkl"))
    assert str(kept.parents[1]) in next(tmp_path.rglob("output.log")).read_text()
    assert (home() / "withheld").stat().st_mode & 0o077 == 0


def test_a_key_that_no_variable_granted_is_hidden_too(host, tmp_path):
    (logins := tmp_path / ".netrc").write_text(" ".join(["machine a login b password", "zebra9"]))
    code = f"""
        def run(x, seed, out):
            fetched = {KEYS["github"][::-1]!r}[::-1]
            (out / "session").write_text(fetched)
            print(fetched, open(".netrc").read().split()[-1])
            raise ValueError(fetched)
    """
    grid = Grid(code, shared_inputs={".netrc": SharedInput(str(logins), fingerprint(logins))})
    (cell,) = grid.run(host, work=tmp_path / "work")
    assert grid.blobs.text(cell.output).startswith("[hidden] [.netrc]\n")
    assert KEYS["github"] not in recorded(grid, [cell])
    assert not holding(tmp_path, KEYS["github"])


@pytest.mark.parametrize("before", ["", "a:", "me:x"])
def test_a_key_is_found_in_base64_and_in_json(before):
    key = KEY + '"é'
    redaction = Redaction({"KEY": key}, {})
    for form in (base64.b64encode((before + key).encode()).decode(), json.dumps(before + key)):
        assert "[KEY]" in redaction.text(form)


@given(st.lists(st.sampled_from([KEY, KEY[:5], " ", "\n", "\r"])), st.integers(1, 30))
def test_a_key_is_redacted_however_the_output_is_cut(parts, size):
    text, log = "".join(parts).encode(), io.BytesIO()
    output = Output(log, Redaction({"KEY": KEY}, {}))
    for start in range(0, len(text), size):
        output.add(STDOUT, text[start : start + size])
    output.close()
    assert log.getvalue() == output.brief() == text.replace(KEY.encode(), b"[KEY]")


@pytest.mark.parametrize("value", ["val_loss", "</s>"])
def test_a_setting_that_looks_like_a_secret_keeps_its_metric_and_its_file(
    host, tmp_path, monkeypatch, value
):
    monkeypatch.setenv("SORT_KEY", value)
    code = f"""
        def run(x, seed, out):
            (out / "scores.csv").write_text({value!r})
            return {{"y": 1, {value!r}: 2}}
    """
    (cell,) = Grid(code, env=("SORT_KEY",)).run(host, work=tmp_path)
    assert cell.outcome.rows == ({"y": 1, value: 2},)
    assert [path.read_text() for path in tmp_path.glob("*/*/scores.csv")] == [value]


def test_a_key_in_a_compressed_file_or_an_array_is_withheld(host, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    code = """
        import gzip, os, numpy as np
        def run(x, seed, out):
            np.save(out / "a.npy", np.array([os.environ["KEY"]]))
            np.savez_compressed(out / "b.npz", key=os.environ["KEY"])
            np.savez_compressed(out / "clean.npz", weights=np.zeros(9))
            (out / "c.gz").write_bytes(gzip.compress(os.environb[b"KEY"] * 9))
            return {"y": 1}
    """
    Grid(code, env=("KEY",)).run(host, work=tmp_path)
    assert {path.name for path in tmp_path.glob("*/*/*")} == {"output.log", "clean.npz"}


def test_a_fetched_key_in_a_large_or_compressed_file_is_withheld(host, tmp_path):
    code = f"""
        import lzma
        def run(x, seed, out):
            key = {KEYS["github"][::-1]!r}[::-1].encode()
            (out / "large").write_bytes(bytes(17 * 2**20) + key)
            (out / "small").write_bytes(lzma.compress(key + b" " * 999))
            return {{"y": 1}}
    """
    Grid(code).run(host, work=tmp_path)
    assert {path.name for path in home().glob("withheld/*/*")} == {"large", "small"}


@pytest.mark.parametrize(
    ("name", "text", "shared"),
    [
        ("db.yaml", "pass" + "word: blue-heron\n", "db.yaml"),
        (".pgpass", "db:5432:trial:me:blue-heron\n", ".pgpass"),
        ("api_key.txt", "blue-heron\n", "api_key.txt"),
        ("keys/kaggle.json", json.dumps({"username": "me", "key": "blue-heron"}), "keys"),
    ],
)
def test_what_a_shared_credential_file_holds_is_hidden(tmp_path, name, text, shared):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    redaction = Redaction({}, {"login": str(tmp_path / shared)})
    assert redaction.text("401 for me, blue-heron") == "401 for me, [login]"


@pytest.mark.parametrize("name", ["key", "deep/key"])
def test_a_killed_driver_leaves_no_secret_in_the_run_and_loses_no_checkpoint(
    host, tmp_path, monkeypatch, name
):
    monkeypatch.setenv("MY_TOKEN", "q7z9x-k2m4p-w8")
    code = f"""
        import os, time
        def run(x, seed, out):
            if not (file := out / {name!r}).exists():
                file.parent.mkdir(exist_ok=True)
                file.write_text(os.environ["MY_TOKEN"])
                print("saved")
                time.sleep(60)
            return {{"y": len(file.read_text())}}
    """
    driver = f"""if True:
        import pathlib
        from evigraph_actors.hosts.in_process import InProcess
        from tests.support.cells import Grid
        Grid({code!r}, env=("MY_TOKEN",)).run(InProcess(), work=pathlib.Path({str(tmp_path)!r}))
    """
    with subprocess.Popen([sys.executable, "-c", driver], cwd=Path(__file__).parents[3]) as process:
        try:
            (log,) = eventually(lambda: [x for x in tmp_path.glob("*/*/*.log") if x.read_text()])
        finally:
            process.kill()
    eventually(lambda: "killed" in log.read_text())
    assert list(log.parent.iterdir()) == [log]
    assert Grid(code, env=("MY_TOKEN",)).values(host, work=tmp_path) == [14]
