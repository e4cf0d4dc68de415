from concurrent.futures import ThreadPoolExecutor

import pytest

from evigraph_actors.effects.home import home
from evigraph_actors.hosts import open_host
from tests.support.cells import Grid

CODE = "import os\ndef run(x, seed, **more): print(seed); return {'y': os.getpid(), 'usd': 2}"


def hits(grid, host, **options):
    return [cell.cached for cell in grid.run(host, cache=True, **options)]


def test_an_unchanged_cell_never_runs_twice_and_costs_the_same(host):
    first = Grid(CODE, seeds=2).run(host, cache=True)
    wider = Grid(CODE, levels=(1, 2), seeds=3, max_parallel=1)
    again = wider.run(host, cache=True)
    assert [cell.cached for cell in again] == [True, True, False, False, False, False]
    for before, after in zip(first, again, strict=False):
        assert (after.outcome, after.usd, after.environment) == (
            before.outcome,
            2,
            before.environment,
        )
        assert wider.blobs.text(after.output) == f"{after.index}\n"


@pytest.mark.parametrize(
    "change",
    [
        {"code": CODE + "\n"},
        {"files": {"data.csv": "2"}},
        {"files": {"other.csv": "1"}},
        {"levels": (1.0,)},
        {"overrides": {"epochs": 1}},
        {"network": True},
        {"env": ()},
        {"memory": 2**30},
    ],
    ids=lambda change: next(iter(change)),
)
def test_any_change_to_what_a_cell_is_given_misses(host, change, monkeypatch):
    monkeypatch.setenv("MODEL", "small")
    given = {"code": CODE, "files": {"data.csv": "1"}, "env": ("MODEL",)}
    assert hits(Grid(**given), host) == [False]
    assert hits(Grid(**given | change), host) == [False]


@pytest.mark.parametrize("name", ["MODEL", "MKL_CBWR"])
def test_another_value_of_a_variable_that_the_cell_sees_misses(host, monkeypatch, name):
    monkeypatch.setenv("MODEL", "small")
    for value, hit in (("small", False), ("large", False), ("small", True)):
        monkeypatch.setenv(name, value)
        assert hits(Grid(CODE, env=("MODEL",)), host) == [hit]


@pytest.mark.parametrize(
    "grid",
    [
        Grid("def run(x, seed): 1 / 0"),
        Grid("def run(x, seed): return {'y': float('nan')}"),
        Grid(CODE, timing=True),
    ],
    ids=["failed", "diverged", "timing"],
)
def test_failures_and_timings_are_not_kept(host, grid):
    assert hits(grid, host) + hits(grid, host) == [False, False]


def test_the_cache_can_be_passed_by(host):
    hits(Grid(CODE), host)
    assert not Grid(CODE).run(host, cache=False)[0].cached


def test_a_hit_does_not_get_round_a_shorter_time_limit(host):
    grid = Grid("import time\ndef run(x, seed): time.sleep(0.4); return {'y': 1}")
    assert grid.values(host, cache=True) == [1]
    assert "ran past" in grid.values(host, cache=True, seconds=0.1)[0]


def test_a_damaged_cache_is_named_and_passed_over(host, caplog):
    (home() / "cells.sqlite").write_text("not a database" * 99)
    assert hits(Grid(CODE), host) == [False]
    assert "cells.sqlite is not used" in caplog.text


def test_two_runs_at_once_share_it(host, caplog):
    def run(level):
        with open_host("off") as own:
            return hits(Grid(CODE, levels=(level,), seeds=30), own)

    with ThreadPoolExecutor() as pool:
        assert not any(map(any, pool.map(run, (1, 2))))
    assert all(hits(Grid(CODE, levels=(1, 2), seeds=30), host))
    assert not caplog.text
