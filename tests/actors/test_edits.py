import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evigraph.tasks.adaptation import read_edits
from evigraph_actors.adapting.applicability import parse_checks
from evigraph_actors.adapting.edits import applied, patch
from evigraph_events.adaptation import Check, Edit
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError

texts = st.lists(st.sampled_from(["a\n", "b\n", "ab\n", "\n", "c"]), min_size=1, max_size=12).map(
    "".join
)
trees = st.dictionaries(st.sampled_from(["train.py", "lib/model.py", "b/c.py"]), texts)


@settings(max_examples=60)
@given(trees, trees)
def test_a_patch_that_we_write_reads_back_and_git_agrees(old, new):
    blobs = Blobs()
    before, after = ({n: blobs.put(t.encode()) for n, t in tree.items()} for tree in (old, new))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "round.diff")).write_bytes(patch(before, after, blobs))
        assert applied(before, read_edits(path, before, "repo"), blobs) == after
        for name, text in old.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        subprocess.run(["git", "apply", "--allow-empty", path], cwd=folder, check=True)
        assert {name: Path(folder, name).read_text() for name in new} == new


def test_an_edit_keeps_a_files_line_endings():
    blobs = Blobs()
    files = applied({"a": blobs.put(b"x\r\ny\r\n")}, [Edit("a", "x\ny\n", "x\nz\n")], blobs)
    assert blobs.get(files["a"]) == b"x\r\nz\r\n"


@pytest.mark.parametrize(
    "edit", [Edit("../a", "", "x"), Edit("/a", "", "x"), Edit("a", "x", "y"), Edit("b", "x", "y")]
)
def test_an_edit_outside_the_repository_or_in_no_one_place_is_refused(edit):
    blobs = Blobs()
    with pytest.raises(InputError):
        applied({"a": blobs.put(b"x x")}, [edit], blobs)


def test_conditions_are_read_and_prose_is_not():
    assert parse_checks('rows >= 1e3 and learner == "knn" and sparse != true') == (
        Check("rows", ">=", 1000),
        Check("learner", "==", "knn"),
        Check("sparse", "!=", True),
    )
    for prose in ["inputs differ in range", "a > 1 or b > 1", "a > f()", "a == [1]", ""]:
        assert parse_checks(prose) == ()
