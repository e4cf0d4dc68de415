import pytest
from hypothesis import given
from hypothesis import strategies as st

from evigraph_actors.effects.cells.inputs import fingerprint
from evigraph_actors.effects.home import home
from evigraph_actors.hosts import in_process, open_host
from evigraph_events.errors import UnavailableError
from evigraph_events.study import SharedInput
from evigraph_sandbox.redaction import Redaction
from tests.support.cells import Grid
from tests.support.loopback import Http, serving

KEY = "sk-canary-0123456789"


def test_a_granted_key_reaches_its_server_and_no_file(host, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    code = """
        import os, sys, urllib.request
        def run(x, seed, out):
            key = os.environ["KEY"]
            print(key, file=sys.stderr)
            for letter in key:
                print(letter, end="", flush=True)
            (out / key).write_bytes(b"\\0" + key.encode())
            if seed:
                raise ValueError(key)
            request = urllib.request.Request(x, headers={"Key": key})
            return {"y": urllib.request.urlopen(request).read().decode(), key: key}
    """
    with serving(lambda path, headers, body: Http(200, str(headers["Key"] == KEY))) as url:
        grid = Grid(code, levels=(url,), seeds=2, env=("KEY",), network=True)
        answered, failed = grid.run(host, work=tmp_path, cache=True)
    assert answered.outcome.rows == ({"y": "True", "[KEY]": "[KEY]"},)
    assert failed.outcome.error.endswith("ValueError: [KEY]")
    assert grid.blobs.get(answered.output).count(b"[KEY]") == 2
    files = [path for root in (tmp_path, home()) for path in root.rglob("*") if path.is_file()]
    assert len(files) == 5
    kept = [*grid.blobs.held.values(), *(bytes(path) + path.read_bytes() for path in files)]
    assert not any(KEY.encode() in data for data in kept)


@given(st.lists(st.sampled_from([KEY, KEY[:5], "s", "\n"])), st.integers(1, 30))
def test_a_key_is_redacted_however_the_output_is_cut(parts, size):
    text, redaction = "".join(parts).encode(), Redaction({"KEY": KEY})
    shown = held = b""
    for start in range(0, len(text), size):
        safe, held = redaction.stream(held + text[start : start + size])
        shown += safe
    assert shown + held == text.replace(KEY.encode(), b"[KEY]")


def test_a_variable_that_is_not_set_stops_the_request(host):
    with pytest.raises(UnavailableError, match="NO_SUCH_KEY, which is not set"):
        Grid("x = 1", env=("NO_SUCH_KEY",)).run(host)


def test_a_shared_input_is_read_in_place_and_must_not_change(host, tmp_path):
    (tmp_path / "part.txt").write_text("abc")
    code = "def run(x, seed): return {'y': open('data/big/part.txt').read()}"
    grid = Grid(code, shared_inputs={"data/big": SharedInput(str(tmp_path), fingerprint(tmp_path))})
    assert grid.values(host) == ["abc"]
    (tmp_path / "part.txt").write_text("abcd")
    with pytest.raises(UnavailableError, match=r"data/big .* has changed"):
        grid.run(host)


def test_cells_that_run_at_once_get_different_gpus(monkeypatch):
    monkeypatch.setattr(in_process, "visible_gpus", lambda: ["3", "5"])
    code = """
        import os, time
        def run(x, seed):
            time.sleep(0.3)
            return {"y": os.environ["CUDA_VISIBLE_DEVICES"]}
    """
    with open_host("off") as host:
        assert sorted(Grid(code, seeds=2, gpus=1).values(host)) == ["3", "5"]
        assert Grid(code).values(host) == [""]


@pytest.mark.parametrize(
    ("needs", "said"),
    [
        ({"gpus": 1}, "needs 1 CPU, 1 GPU, but this machine has .* no GPU"),
        ({"cpus": 9999}, "needs 9999 CPUs"),
        ({"memory": 2**50}, "GiB of memory, but"),
    ],
)
def test_resources_that_are_not_there_are_refused(monkeypatch, needs, said):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with open_host("off") as host, pytest.raises(UnavailableError, match=said):
        Grid("x = 1", **needs).run(host)
