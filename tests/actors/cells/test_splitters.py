import pytest

from evigraph_analysis.validity.resplits import observed_resplits
from evigraph_events.effects import Failed
from evigraph_events.study import Design, Metric, Resplit
from tests.support.cells import Grid

SCRIPT = """
import numpy as np, pandas as pd
from scipy.sparse import csr_matrix
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, StratifiedKFold
from sklearn.model_selection import cross_val_score, train_test_split

def draw(seed, rows=100):
    return np.random.default_rng(seed).normal(size=(rows, 4)), np.arange(rows) % 2

def run(x, seed):
    (X, y), fresh = draw(99), draw(seed)[0]
    order = np.random.default_rng(seed).permutation(100)
    scaled = (X[order] - X[order].mean(0)) / X[order].std(0)
    frame = pd.DataFrame(X).assign(name=[f"row {i}" for i in range(100)])
    tts = lambda *arrays, seed=seed, **more: train_test_split(*arrays, random_state=seed, **more)
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    eval(CASES[x], globals() | locals())
    return {"y": float(tts(draw(seed, 7)[0])[1].sum())}
"""
FIVE_FOLDS = pytest.approx(0.887, abs=0.001)
CASES = {
    "tts(X, y, test_size=0.2, stratify=y)": 0.2,
    "tts(frame)": 0.25,
    "tts(list(frame.name))": 0.25,
    "tts(csr_matrix(X))": 0.25,
    "tts(X.reshape(100, 2, 2))": 0.25,
    "tts(np.arange(100))": 0.25,
    "tts(scaled, shuffle=False)": 0.25,
    "tts(tts(X, test_size=0.1)[0], test_size=0.5)": 0.1,
    "(tts(fresh), tts(draw(99, 60)[0], test_size=0.5))": 0.5,
    "frame.sample(frac=0.7, random_state=seed)": 0.3,
    "tts(frame.sample(80, random_state=0))": 0.25,
    "next(folds.split(np.zeros(100), y))": 0.2,
    "list(ShuffleSplit(4, test_size=0.2, random_state=seed).split(X))": 0.5,
    "cross_val_score(DummyClassifier(), X, y, cv=folds)": FIVE_FOLDS,
    "list(KFold(5).split(scaled))": FIVE_FOLDS,
    "tts(fresh, y)": 0,
    "tts(X, seed=0)": 0,
    "tts(2 * tts(X, seed=0)[0])": 0,
    "[tts(X[train]) for train, _ in KFold(3).split(X)]": 0,
    "list(GroupKFold(5).split(X[order], groups=order // 5))": 0,
    "GridSearchCV(DummyClassifier(), {}, cv=folds).fit(X, y)": 0,
    "(frame.sample(3), frame.sample(frac=1), frame.sample(50, replace=True))": 0,
}


def shares(grid, finished):
    design = grid.request.study.design
    seen = Design(design.factors, {}, (), resplits=observed_resplits(grid.request, finished))
    return [seen.test_fraction_at(condition) for condition in grid.request.conditions]


def test_a_resplit_is_seen_whatever_draws_it_and_nothing_else_is_taken_for_one(host):
    grid = Grid(f"{SCRIPT}\nCASES = {list(CASES)}", levels=range(len(CASES)), seeds=2)
    finished = grid.run(host)
    assert [cell.outcome for cell in finished if isinstance(cell.outcome, Failed)] == []
    assert dict(zip(CASES, shares(grid, finished), strict=True)) == CASES
    unwatched = {"CASES": ["0"]}
    exec(SCRIPT, unwatched)
    assert finished[1].outcome.rows == (unwatched["run"](0, 1),)


def test_a_command_is_watched_too_and_a_cache_hit_keeps_what_was_seen(host):
    script = """
        import sys
        assert "numpy" not in sys.modules
        import pandas
        pandas.DataFrame({"a": range(50)}).sample(frac=0.8, random_state=int(sys.argv[1]))
        print('{"y": 1}')
    """
    grid = Grid(command="python a.py {seed}", files={"a.py": script}, seeds=2)
    first, again = grid.run(host, cache=True), grid.run(host, cache=True)
    assert all(cell.cached for cell in again)
    assert shares(grid, first) == shares(grid, again) == [0.2]


def test_levels_that_make_no_difference_are_dropped(host):
    code = """
        import numpy as np
        from sklearn.model_selection import train_test_split
        def run(data, method, seed):
            train_test_split(np.random.default_rng(seed * (data == "drawn")).random((40, 2)))
            return {"y": 1}
    """
    factors = {"data": ("drawn", "real"), "method": ("a", "b")}
    grid = Grid(code, design=Design(factors, {"y": Metric("maximize")}, (1, 2)))
    found = observed_resplits(grid.request, grid.run(host))
    assert found == (Resplit({"data": "real"}, 0.25, observed=True),)
