"""Which files of settings go with which file of metrics, and what they say together."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePosixPath

import pandas as pd

from evigraph_analysis.records.record import Record


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def lineage(folder: str) -> Iterator[str]:
    """The folder, and each one above it."""
    yield folder
    while folder:
        yield (folder := folder_of(folder))


@dataclass
class RunSettings:
    """For each file of metrics, in their order."""

    own: list[Record] = field(default_factory=list)
    """From its folder, and the folders in it that have no metrics."""
    inherited: list[Record] = field(default_factory=list)
    """From the folders above."""
    sources: dict[str, None] = field(default_factory=dict)
    """The files that were joined to any."""


def run_settings(files: Collection[str], settings: Mapping[str, Record]) -> RunSettings:
    """Of two files that state one name, the nearer counts."""
    beside: dict[str, list[str]] = defaultdict(list)
    for name in files:
        beside[folder_of(name)].append(name)
    above = {parent for folder in beside for parent in lineage(folder)}
    own: dict[str, list[tuple[int, str]]] = defaultdict(list)
    handed_down: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in (name for name in settings if settings[name]):
        home = folder_of(name).removesuffix(".hydra").removesuffix("/")
        distance, owner = next(x for x in enumerate(lineage(home)) if x[1] in above)
        if not distance:
            handed_down[owner].append((0, name))
        # Among folders of runs, one with no metrics is a run that gave none.
        for file in _named_alike(name, beside.get(owner, [])):
            own[file].append((distance, name))
    joined = RunSettings()
    for file in files:
        parents = list(lineage(folder_of(file)))[1:]
        higher = [(n, x) for n, up in enumerate(parents) for _, x in handed_down.get(up, ())]
        joined.own.append(_merged(own[file], settings))
        joined.inherited.append(_merged(higher, settings))
        joined.sources.update((name, None) for _, name in (*own[file], *higher))
    return joined


def _named_alike(name: str, files: list[str]) -> list[str]:
    """`adam_config.json` goes with `adam_log.csv`, and `config.json` with every file."""
    if len(files) < 2:
        return files
    words = _words(name)
    shared = [len(words & _words(file)) for file in files]
    most = max(shared)
    return [file for file, count in zip(files, shared, strict=True) if count == most]


def _words(name: str) -> set[str]:
    """Each with the word before it too, so that `a_1_2` is nearer to itself than to `a_2_1`."""
    words = re.findall(r"[^\W_]+", name.rpartition("/")[2].rpartition(".")[0])
    return {*words, *map("_".join, pairwise(words))}


def _merged(sources: list[tuple[int, str]], settings: Mapping[str, Record]) -> Record:
    """Where files that are equally near disagree, each value gets its file's name before it."""
    if len(sources) == 1:
        return settings[sources[0][1]]
    stated: dict[str, tuple[int, Record]] = {}
    for distance, name in sorted(sources):
        for key, value in settings[name].items():
            nearest, values = stated.setdefault(key, (distance, {}))
            if nearest == distance:
                values[name] = value
    merged: Record = {}
    for key, (_, values) in stated.items():
        if len({str(value).lower() for value in values.values()}) == 1:
            merged[key] = next(iter(values.values()))
        else:
            merged |= {f"{PurePosixPath(name).stem}.{key}": x for name, x in values.items()}
    return merged


def varying(settings: pd.DataFrame) -> list[str]:
    """What is the same for every run tells none apart."""
    return [name for name in settings.columns if settings[name].nunique(dropna=False) > 1]
