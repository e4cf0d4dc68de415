import itertools
import os

import pytest

from evigraph.runs.projects import project_of


def code(name, lines=range(10)):
    return "".join(f"{name}_{n} = step('{name}', {n})\n" for n in lines)


FIRST = {"train.py": code("fraud"), "task.yaml": "a", "LICENSE": code("terms", range(200))}


@pytest.fixture
def project(tmp_path):
    """The project of a run, once these files are written or, for None, removed."""
    (folder := tmp_path / "work").mkdir()
    clock = itertools.count(1)

    def project(files, goal=None):
        now = next(clock)
        for name, text in files.items():
            (folder / name).unlink(missing_ok=True)
            if text is not None:
                (folder / name).write_text(text)
                os.utime(folder / name, (now, now))
        used = [folder / name for name, text in files.items() if text is not None]
        return project_of(folder, goal or f"goal {now}", used)

    return project


@pytest.mark.parametrize(
    "change",
    [
        {"train.py": code("fraud", range(2, 13)), "task.yaml": "b"},
        {"train.py": code("fraud", range(90))},
        {"train.py": code("fraud").replace("'", '"').replace(" = ", "=")},
        {"train.py": None, "fit.py": code("fraud", range(9))},
        {"other.py": code("flowers", range(50))},
        FIRST,
        {},
    ],
    ids=["edited", "grown", "formatted", "renamed", "another task", "restored", "only a goal"],
)
def test_an_edited_folder_stays_its_project(project, change):
    assert project(FIRST) == project(change)


def test_a_folder_that_is_rewritten_bit_by_bit_stays_its_project(project):
    versions = ({"train.py": code("fraud", range(n, n + 10))} for n in range(0, 20, 3))
    assert len({project(version, "one goal") for version in versions}) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"train.py": code("flowers"), "task.yaml": "b"},
        {"train.py": None, "main.R": code("flowers")},
        FIRST | {"train.py": code("fraud", range(1, 11))},
        dict.fromkeys(FIRST),
    ],
    ids=["overwritten", "other names", "one template", "emptied"],
)
def test_a_folder_whose_contents_are_replaced_is_another_project(project, change):
    first, second = project(FIRST), project(change)
    assert first != second == project({})
