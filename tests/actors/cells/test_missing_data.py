import pytest

from tests.support.cells import Grid

SCRIPT = """
import contextlib, json, os, sys, tempfile
from pathlib import Path

def attempt(name):
    with contextlib.suppress(OSError):
        return Path(name).read_text()

def exists(name):
    return os.path.exists(name)

def make(name):
    attempt(name), Path(name).write_text("1"), os.remove(name)

def rename(name):
    attempt(name), Path("part").write_text("1"), os.replace("part", name), os.remove(name)

def run(x):
    eval(x)
    return {"y": 1}

if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1])))
"""
CASES = {
    "attempt('values.csv')": ("values.csv",),
    "exists('data/train.json')": ("data/train.json",),
    "attempt('settings.yaml'), Path('x.npy').exists()": ("x.npy",),
    "attempt('local.yaml'), attempt('last.ckpt'), attempt('model.pt')": (),
    "attempt('features.npy'), attempt('corpus.txt')": (),
    "attempt('cache.npy'), Path('cache.npy').write_text('1')": (),
    "make(tempfile.mkdtemp() + '/rows.csv')": (),
    "rename('rows.csv')": (),
}


@pytest.mark.parametrize("how", [{"code": SCRIPT}, {"command": "python main.py {x}"}])
def test_data_that_a_cell_lacked_is_told_from_its_caches_and_options(host, how):
    files = {"main.py": SCRIPT, "settings.yaml": "a: 1", "corpus.txt": "words"}
    finished = Grid(**how, files=files, levels=CASES).run(host)
    assert [cell.outcome.rows for cell in finished] == [({"y": 1},)] * len(CASES)
    assert dict(zip(CASES, (cell.missing_data for cell in finished), strict=True)) == CASES
