"""Notes each fold that a common splitter draws. Runs in any Python from 3.8, and loads no library.

A set of rows is known by the sum of its rows' hashes, so their order does not matter.
"""

from __future__ import annotations

import contextlib
import functools
import json
import math
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from types import FrameType, SimpleNamespace
from typing import Any

MOST_FOLDS = 500
_MOST_VALUES = 2**20
_SMALLEST_SAMPLE = 0.05
"""A smaller share of a data frame is a preview or a batch."""


def _hash(value: Any) -> int:
    if isinstance(value, (str, os.PathLike)):
        return zlib.crc32(str(value)[:256].encode(errors="replace"))
    if isinstance(value, (int, float)):
        return hash(value) if value == value else 0  # A NaN's hash is its address.
    if isinstance(value, (list, tuple)):
        return hash(tuple(map(_hash, value[:8])))
    if isinstance(value, dict):
        return _hash(list(value.values()))
    if hasattr(value, "reshape") and hasattr(value, "tolist"):
        flat = value.reshape(-1)
        return _hash(flat[:: len(flat) // 8 + 1].tolist())
    return 0


def _mixed(keys: Any) -> Any:
    keys = (keys.astype("uint64") + 1) * 0x9E3779B97F4A7C15
    return (keys ^ keys >> 32) * 0xBF58476D1CE4E5B9


def _columns(data: Any) -> list[Any]:
    """A few evenly spaced columns. None, if rows cannot be read without running their code."""
    np = sys.modules["numpy"]
    if isinstance(data, (list, tuple, range)):
        return [np.fromiter(map(_hash, data), "int64", len(data))]
    if hasattr(data, "tocsr"):
        return [np.asarray(data.sum(axis=1)).ravel()]
    if not any(hasattr(data, name) for name in ("strides", "to_numpy", "detach")):
        return []
    rows, *rest = data.shape
    width = math.prod(rest)
    count = min(width, 16, max(3, _MOST_VALUES // rows))
    places = [(2 * place + 1) * width // (2 * count) for place in range(count)]
    data = getattr(data, "iloc", data) if rest else data
    found = [data[(slice(None), *map(int, np.unravel_index(at, rest)))] for at in places if rest]
    return [
        np.asarray(column.detach().cpu().double() if hasattr(type(column), "detach") else column)
        for column in found or [data]
    ]


def _row_hashes(rows: int, data: Any, labels: Any = None) -> Any:
    np = sys.modules["numpy"]
    columns = _columns(data)
    if len(columns) < 2:
        # Row numbers or zeros often stand for the data, and then only the labels tell of it.
        if not columns or (columns[0] == columns[0][0]).all():
            columns = [np.arange(rows)]
        columns += _columns(labels)
    hashes = np.zeros(rows, "uint64")
    for column in columns:
        if column.dtype.kind == "f":
            # Scaling shuffled rows changes their last bits.
            with np.errstate(all="ignore"):
                column = column.astype("float32").view("uint32")
        elif column.dtype.kind not in "iubmM":
            column = np.fromiter(map(_hash, column), "int64", rows)
        hashes = _mixed(hashes ^ column.astype("uint64"))
    return hashes


def _is_fitting(frame: FrameType | None) -> bool:
    """An estimator that splits its training rows, to stop early or to tune, tests nothing."""
    while frame:
        is_theirs = frame.f_globals.get("__name__", "").startswith("sklearn.")
        if is_theirs and frame.f_code.co_name in ("fit", "fit_transform", "partial_fit"):
            return True
        frame = frame.f_back
    return False


def _contents(dataset: Any) -> Any:
    """What a torch data set holds for each item. Asking for an item could draw random numbers."""
    held = [*getattr(dataset, "__dict__", {}).values()]
    for one in (dataset, *getattr(dataset, "tensors", ()), *held):
        shape = (len(one),) if isinstance(one, (list, range)) else getattr(one, "shape", ())
        if tuple(shape[:1]) == (len(dataset),):
            return one
    return None


def _arrow_hashes(dataset: Any) -> Any:
    """A Hugging Face data set is a table, with the numbers of its rows if they were rearranged."""
    table, chosen = dataset.data, dataset._indices
    rows = sys.modules["numpy"].arange(len(table)) if chosen is None else chosen.column(0)
    first = _hash(list(table.slice(0, 8).to_pydict().values()))
    return _mixed(sys.modules["numpy"].asarray(rows, "int64") ^ first)


class _Watch:
    def __init__(self, report: str) -> None:
        self.report, self.folds = report, 0
        self.training_sizes: set[int] = set()

    def is_outermost(self, rows: int) -> bool:
        """Training rows are known by their number, which scaling and encoding leave alone."""
        is_inner = rows in self.training_sizes or _is_fitting(sys._getframe())
        return self.folds < MOST_FOLDS and not is_inner

    def note(self, whole: Any, held_out: Any, is_partition: bool = False) -> None:
        self.folds += 1
        fold = [int(whole.sum()), len(whole), int(held_out.sum()), len(held_out), is_partition]
        with open(self.report, "a") as file:  # noqa: PTH123  pathlib is slow to load.
            file.write(json.dumps(fold) + "\n")

    def generator(self, original: Any, is_partition: bool) -> Any:
        @functools.wraps(original)
        def split(splitter: Any, X: Any, y: Any = None, groups: Any = None) -> Iterator[Any]:
            hashes = None
            for number, (train, test) in enumerate(original(splitter, X, y, groups)):
                with contextlib.suppress(Exception):
                    rows = X.shape[0] if hasattr(X, "shape") else len(X)
                    if not number and self.is_outermost(rows):
                        hashes = _row_hashes(rows, X, y)
                    if hashes is not None and self.folds < MOST_FOLDS:
                        self.note(hashes, hashes[test], is_partition)
                    self.training_sizes.add(len(train))
                yield train, test

        return split

    def sklearn(self, module: Any) -> None:
        def unshuffled(parts: Any, data: Any, *_: Any, shuffle: Any = True, **__: Any) -> None:
            # Otherwise it has used a ShuffleSplit.
            if shuffle is False:
                rows, train, test = map(module._num_samples, (data, *parts[:2]))
                if self.is_outermost(rows):
                    hashes = _row_hashes(rows, data)
                    self.note(hashes, hashes[train : train + test])
                self.training_sizes.add(train)

        for kind in (module.BaseCrossValidator, module.BaseShuffleSplit):
            kind.split = self.generator(kind.split, kind is module.BaseCrossValidator)
        _follow("train_test_split", unshuffled, module, sys.modules["sklearn.model_selection"])

    def torch(self, module: Any) -> None:
        def split(parts: Any, *_: Any, **__: Any) -> None:
            train, test, *_others = sorted(parts, key=len, reverse=True)
            if self.is_outermost(rows := len(train.dataset)):
                hashes = _row_hashes(rows, _contents(train.dataset))
                self.note(hashes, hashes[test.indices])
            self.training_sizes.add(len(train))

        _follow("random_split", split, module, sys.modules["torch.utils.data"])

    def pandas(self, module: Any) -> None:
        def sample(part: Any, frame: Any, *_: Any, replace: bool = False, **__: Any) -> None:
            share = len(part) / len(frame)
            if not replace and _SMALLEST_SAMPLE <= share < 1 and self.is_outermost(len(frame)):
                hashes = _row_hashes(len(frame), frame)
                # Either part may be the test set, which is mostly the smaller.
                is_drawn = frame.index.isin(part.index)
                self.note(hashes, hashes[is_drawn if share <= 0.5 else ~is_drawn])

        _follow("sample", sample, module.NDFrame)

    def datasets(self, module: Any) -> None:
        def split(parts: Any, dataset: Any, *_: Any, **__: Any) -> None:
            if self.is_outermost(len(dataset)):
                self.note(_arrow_hashes(dataset), _arrow_hashes(parts["test"]))
            self.training_sizes.add(len(parts["train"]))

        _follow("train_test_split", split, module.Dataset)


def _follow(name: str, observe: Callable[..., None], *owners: Any) -> None:
    """`observe` is given each call's result and arguments. Its errors never reach the cell."""
    original = getattr(owners[0], name)

    @functools.wraps(original)
    def followed(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        with contextlib.suppress(Exception):
            observe(result, *arguments, **options)
        return result

    for owner in owners:
        if getattr(owner, name, None) is original:
            setattr(owner, name, followed)


def watch_splitters(report: str) -> None:
    watch = _Watch(report)
    patches = {
        "sklearn.model_selection._split": watch.sklearn,
        "torch.utils.data.dataset": watch.torch,
        "pandas.core.generic": watch.pandas,
        "datasets.arrow_dataset": watch.datasets,
    }

    def patch(module: Any, load: Callable[[Any], None] = lambda _: None) -> None:
        load(module)
        with contextlib.suppress(Exception):
            patches[module.__name__](module)

    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if name not in patches:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path, target)
        if spec and spec.loader:
            spec.loader.exec_module = functools.partial(patch, load=spec.loader.exec_module)
        return spec

    for name in patches.keys() & sys.modules.keys():
        patch(sys.modules[name])
    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
