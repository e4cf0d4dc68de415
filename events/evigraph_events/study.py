"""A study: the grid of cells, what runs in each, and what a cell is granted."""

import itertools
import math
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from evigraph_events.exhibits import FigureSpec, TableSpec
from evigraph_events.values import Blob, Condition, Level, Tagged, Value

DEFAULT_SEEDS = tuple(range(5))
FIRST_EXPERIMENT = "main"
EXPERIMENT = "experiment"
"""The filter that names one in an expression."""
LONGEST_CURVE = 10_000
LONGEST_LABEL = 200
MOST_PICTURES = 4
"""Of one cell."""

Goodness = Literal["maximize", "minimize", "report"]
"""Which way is better. `report`: neither is, or it is not known which."""
AcrossSeeds = Literal["std", "median", "agreement"]


class Metric(Value, frozen=True):
    """A number that each cell returns."""

    direction: Goodness
    timing: bool = False
    description: str = ""
    unit: str = ""
    deterministic: bool = False
    """It has no noise, as a count of parameters has none."""
    name: str = ""
    """What the file that holds it calls it, if not as the task does."""
    values: dict[str, float] = {}
    """Words that stand for numbers."""
    pattern: str = ""
    """A regular expression that finds it in what a cell prints."""
    file: str = ""
    """The file of a cell that holds it, with placeholders and wildcards."""


class Steps(Value, frozen=True):
    """Rows are the steps of one run, of which one counts."""

    column: str = ""
    """What numbers them. Without it, their order does."""
    best: str = ""
    """The metric whose best step counts. Without it, the last step does."""
    direction: Goodness = "report"
    """Of `best`."""


class Summary(Value, frozen=True):
    """A metric across seeds. Code computes it for each condition, from what its cells return."""

    direction: Goodness
    statistic: AcrossSeeds
    of: str
    """A metric; for `agreement`, also a label."""
    description: str = ""


class Curve(Value, frozen=True):
    """A list of numbers that each cell returns."""

    x: str
    """What the places in the list stand for, such as "epoch"."""
    start: float = 1
    step: float = 1
    at: tuple[float, ...] = ()
    """The x of each place, where they are not evenly spaced."""
    description: str = ""
    unit: str = ""
    name: str = ""
    pattern: str = ""
    file: str = ""
    """These three are as for a metric."""

    def positions(self, length: int) -> list[float]:
        evenly = (float(f"{self.start + self.step * place:.12g}") for place in range(length))
        return [float(x) for x in self.at[:length] or evenly]


def steps_key(curve: str) -> str:
    """Where a cell's row has the x at which it logged a curve."""
    return f"{curve}@x"


def described_as(factor: str, level: Level) -> str:
    """Two factors may share a number, and mean different things by it."""
    return level if isinstance(level, str) else f"{factor}={level}"


class Resplit(Value, frozen=True):
    """At these levels the seeds re-split one data set, so that replicates share rows."""

    levels: Condition
    test_fraction: float
    observed: bool = False
    """The cells were seen to do so, and the task did not say."""


class Grid(Value, frozen=True):
    """What is searched at these levels. A tuned factor that it lacks stays at its first level."""

    levels: Condition
    searched: dict[str, tuple[Level, ...]]


class Tuning(Value, frozen=True):
    """Factors whose level is chosen by a metric, for each seed and each level of the others."""

    over: tuple[str, ...]
    by: str
    direction: Goodness
    grids: tuple[Grid, ...] = ()


class Design(Value, frozen=True):
    """What is varied, measured and replicated. A task may leave parts empty for the analyzer."""

    factors: dict[str, tuple[Level, ...]]
    metrics: dict[str, Metric]
    seeds: tuple[int, ...]
    settings: dict[str, Condition] = {}
    """For a task's `conditions`: the arguments that each level of `condition` stands for."""
    descriptions: dict[str, str] = {}
    """Levels in words, by `described_as`."""
    unit: str = "seed"
    paired: bool = True
    test_fraction: float | None = None
    """Given when seeds re-split one data set in every condition."""
    ties_expected: bool = False
    on_failure: Literal["block", "exclude"] | dict[str, float] = "block"
    summaries: dict[str, Summary] = {}
    labels: dict[str, str] = {}
    """Text that each cell returns, such as the setting that it chose, with its description."""
    curves: dict[str, Curve] = {}
    spellings: dict[str, dict[str, str]] = {}
    """For a factor or setting, numbers that the user wrote another way, as in {"3.1": "3.10"}."""
    resplits: tuple[Resplit, ...] = ()
    deterministic: bool = False
    looks: tuple[int, ...] = ()
    """After so many of the seeds, verdicts are judged, and only the open ones get more."""
    further_looks: tuple[int, ...] = ()
    """Those that the user asked for once the planned ones were over."""
    tuning: Tuning | None = None
    name: str = FIRST_EXPERIMENT
    """Of its experiment."""
    parts: tuple["Design", ...] = ()
    """The experiments that it joins, each a level of the factor `experiment`."""
    names: dict[str, str] = {}
    """What a paper calls a metric, a factor, a level or `factor=level`."""
    figures: tuple[FigureSpec, ...] = ()
    tables: tuple[TableSpec, ...] = ()
    pictures: dict[str, str] = {}
    """Image files that each cell saves, each with its description."""
    steps: Steps | None = None

    def from_seed(self, first: int) -> "Design":
        """With as many seeds, counted from this one."""
        return replace(self, seeds=tuple(range(first, first + len(self.seeds))))

    @property
    def untuned(self) -> dict[str, tuple[Level, ...]]:
        over = self.tuning.over if self.tuning else ()
        return {factor: levels for factor, levels in self.factors.items() if factor not in over}

    def levels(self, factor: str) -> tuple[Level, ...]:
        """Without the None that joined experiments have where they lack the factor."""
        own = (level for part in self.parts for level in part.factors.get(factor, ()))
        return tuple(dict.fromkeys(own)) or self.factors[factor]

    @property
    def first_seeds(self) -> tuple[int, ...]:
        """Those that every condition runs."""
        return self.seeds[: self.looks[0]] if self.looks else self.seeds

    @property
    def has_resplits(self) -> bool:
        return any(map(self.test_fraction_at, self.conditions()))

    def test_fraction_at(self, condition: Condition) -> float:
        """Zero where the seeds do not re-split one data set. What the task says comes first."""
        own = [x for x in self.resplits if x.levels.items() <= condition.items()]
        stated = [x.test_fraction for x in own if not x.observed]
        if not stated and self.test_fraction is not None:
            return self.test_fraction
        return max(stated or [x.test_fraction for x in own], default=0.0)

    @property
    def returned(self) -> tuple[str, ...]:
        """The names in a cell's row."""
        return (*self.metrics, *self.labels, *self.curves)

    @property
    def measures(self) -> dict[str, Metric | Curve]:
        return {**self.metrics, **self.curves}

    @property
    def files(self) -> list[str]:
        """Those of a cell that hold metrics or curves."""
        return list(dict.fromkeys(x.file for x in self.measures.values() if x.file))

    @property
    def reads_logs(self) -> bool:
        """Whether a cell's row is put together from its logs, and not taken as it is returned."""
        is_located = any(x.pattern or x.file or x.name for x in self.measures.values())
        return is_located or bool(self.steps) or any(x.values for x in self.metrics.values())

    def as_returned(self) -> "Design":
        """For a program other than the one whose logs it describes."""
        metrics = {
            name: replace(metric, name="", values={}, pattern="", file="")
            for name, metric in self.metrics.items()
        }
        curves = {name: replace(x, name="", pattern="", file="") for name, x in self.curves.items()}
        return replace(self, metrics=metrics, curves=curves, steps=None)

    def keys_of(self, measure: Metric | Curve) -> list[str]:
        """What the groups of its pattern may name, beside the value."""
        keys = [self.steps.column if self.steps else "", self.unit if self.unit != "seed" else ""]
        return [*filter(None, keys), *([measure.x] if isinstance(measure, Curve) else [])]

    @property
    def reported(self) -> dict[str, Metric | Summary]:
        """What has one number for each condition."""
        return {**self.metrics, **self.summaries}

    def spelled(self, name: str, level: Level) -> Level:
        """The level, or its text where a number would print otherwise than the user wrote it."""
        return self.spellings.get(name, {}).get(repr(level), level)

    def description(self, factor: str, level: Level) -> str:
        return self.descriptions.get(described_as(factor, level), "")

    @property
    def size(self) -> int:
        """How many cells the whole grid has, at most."""
        if self.tuning and self.tuning.grids:
            return len(self.conditions()) * len(self.seeds)
        return math.prod(map(len, self.factors.values())) * len(self.seeds)

    def conditions(self) -> tuple[Condition, ...]:
        if self.parts:
            absent: Condition = dict.fromkeys(self.factors)
            return tuple(
                absent | {EXPERIMENT: part.name} | condition
                for part in self.parts
                for condition in part.conditions()
            )
        grid = itertools.product(*self.factors.values())
        return tuple(filter(self.runs, (dict(zip(self.factors, x, strict=True)) for x in grid)))

    def runs(self, condition: Condition) -> bool:
        """A level with a grid of its own runs only on that."""
        return not self.tuning or all(
            condition[factor] in grid.searched.get(factor, self.factors[factor][:1])
            for grid in self.tuning.grids
            if grid.levels.items() <= condition.items()
            for factor in self.tuning.over
        )


def planned_looks(fewest: int, most: int) -> tuple[int, ...]:
    """Each look has about half as many seeds again as the last."""
    steps = math.ceil(math.log(most / fewest, 1.5))
    looks = {round(fewest * (most / fewest) ** (step / steps)) for step in range(steps)}
    return tuple(sorted(looks | {most})) if steps else ()


class Variant(Value, frozen=True):
    """The files that differ at one level of `condition`. None is a file that is removed."""

    files: dict[str, Blob | None]
    by_model: bool = False

    def over(self, base: dict[str, Blob]) -> dict[str, Blob]:
        return {name: blob for name, blob in sorted((base | self.files).items()) if blob}


class Setup(Value, frozen=True):
    """A shell command that runs once. Every cell gets the files that it saves."""

    command: str
    files: tuple[str, ...]
    """Those of the source that it gets."""


class Code(Tagged, frozen=True):
    """A Python file whose `run(<factors>, seed)` returns the metrics, with its local imports."""

    entry: str
    files: dict[str, Blob]
    author: Literal["user", "model"]
    variants: dict[str, Variant] = {}
    setup: Setup | None = None


class Command(Tagged, frozen=True):
    """A command with `{factor}`, `{seed}` and `{out}` in it, run in a copy of `files`."""

    template: str
    files: dict[str, Blob]
    executables: tuple[str, ...] = ()
    metrics_file: str | None = None
    variants: dict[str, Variant] = {}
    setup: Setup | None = None


class Column(Value, frozen=True):
    name: str
    kind: Literal["number", "category", "text", "date"]
    missing: int
    distinct: int


class Table(Tagged, frozen=True):
    """A table that the harness splits and scores. Its one factor is `condition`."""

    name: str
    data: Blob
    """Parquet, with the feature columns, the target, and the group or time column."""
    rows: int
    features: tuple[Column, ...]
    target: str
    problem: Literal["classification", "regression"]
    class_counts: tuple[int, ...] = ()
    left_out: dict[str, str] = {}
    """Columns that are not features, each with the reason."""
    unlabelled_rows: int = 0
    group: str | None = None
    time: str | None = None
    recipes: dict[str, str] = {}
    """For each level of `condition`, its recipe as JSON."""
    pilot_share: float = 0.2
    """Of the rows or groups, what full scale never scores. Runs that record none held this back."""


class Supplied(Tagged, frozen=True):
    """Results that existed before the run."""

    name: str
    original: Blob
    results: Blob
    left_out: dict[str, int] = {}
    """How many rows were left out, by reason."""
    unfinished: dict[str, int] = {}
    """How many rows count as failed cells, by the status of their runs."""
    steps: tuple[float, ...] = ()
    """The first and the last of the steps that counted."""


class Joined(Tagged, frozen=True):
    """The results of other experiments, in one table."""

    executions: tuple[str, ...] = ()
    """One for each of the design's parts, once they have run."""


Source = Code | Command | Table | Supplied | Joined


class SharedInput(Value, frozen=True):
    """A large input that is read in place."""

    path: str
    fingerprint: str


class Runtime(Value, frozen=True):
    """What one cell needs and is granted."""

    inputs: dict[str, Blob] = {}
    shared_inputs: dict[str, SharedInput] = {}
    network: bool = False
    env: tuple[str, ...] = ()
    """Names only, as a value may be a secret."""
    python: str | None = None
    requirements: tuple[str, ...] = ()
    cpus: int = 1
    gpus: int = 0
    memory: int | None = None
    """Bytes."""
    max_parallel: int | None = None
    oldest_first: tuple[str, ...] = ()
    """The source's files and the inputs, by their times. Empty if in order of name."""
    executables: tuple[str, ...] = ()
    """Those of the same files that may be run. Before 0.3.0, only a Command had any."""
    prepared: dict[str, Blob] = {}
    """What the source's set-up saved, once it has run."""

    def in_time_order(self, files: Iterable[str]) -> list[str]:
        """A file that was added since is the newest."""
        ranks = {name: rank for rank, name in enumerate(self.oldest_first)}
        return sorted(files, key=lambda name: (ranks.get(name, len(ranks)), name))


class Study(Value, frozen=True):
    design: Design
    source: Source
    runtime: Runtime = Runtime()

    def with_code_of(self, later: "Study") -> "Study":
        """New code may come with new descriptions of what it does."""
        design = later.design
        worded = replace(self.design, descriptions=design.descriptions, metrics=design.metrics)
        return replace(self, design=worded, source=later.source)

    @property
    def executables(self) -> tuple[str, ...]:
        own = self.source.executables if isinstance(self.source, Command) else ()
        return tuple(dict.fromkeys((*own, *self.runtime.executables, *self.runtime.prepared)))

    @property
    def is_model_written(self) -> bool:
        return isinstance(self.source, Code) and self.source.author == "model"

    @property
    def assurance(self) -> Literal["scored", "reported", "supplied"]:
        if isinstance(self.source, Table):
            return "scored"
        return "supplied" if isinstance(self.source, Supplied) else "reported"
