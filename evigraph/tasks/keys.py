"""Every key of a task file. A field's docstring is its description in the JSON Schema."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    StringConstraints,
    Tag,
    model_validator,
)

from evigraph_events.exhibits import Kind
from evigraph_events.study import AcrossSeeds, Goodness
from evigraph_events.task import Check
from evigraph_events.values import Level

MOST_SEEDS = 100_000
SHAPES = ("[plain]", "[mapping]")
"""The two ways to write some keys. pydantic puts these among the keys of an error."""


def _level(value: object) -> Level:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number must be finite; put it in quotes to pass it as text")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise ValueError("this number is too large; put it in quotes to pass it as text")
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError("must be one word or number; name the setting, and expand it in your code")


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return value


def _variable(name: str) -> str:
    # The message leaves the text out, as it may be the secret itself.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give only the names of variables, and set their values in your shell")
    return name


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _named(value: object) -> object:
    names = [value] if isinstance(value, str) else value
    return dict.fromkeys(map(str, names)) if isinstance(names, list) else value


def _seed_range(value: object) -> object:
    if isinstance(value, list):
        return value
    if isinstance(value, bool) or not re.fullmatch(r"\d{1,9}", str(value)):
        raise ValueError(
            "must be a count such as 5, a list such as [0, 1, 2], or {min: 5, max: 40}"
        )
    if not 1 <= (count := int(str(value))) <= MOST_SEEDS:
        raise ValueError(f"a count must be from 1 to {MOST_SEEDS:,}; for one seed write [{count}]")
    return list(range(count))


def _policy(value: object) -> object:
    if isinstance(value, dict):
        if value and all(type(v) in (int, float) and math.isfinite(v) for v in value.values()):
            return {name: float(score) for name, score in value.items()}
    elif value in ("block", "exclude"):
        return value
    raise ValueError("must be block, exclude, or a number for each metric, as in {accuracy: 0}")


def _direction(value: object) -> object:
    word = str(value).strip().lower()
    return {"max": "maximize", "min": "minimize"}.get(word, word.replace("mise", "mize"))


def _requirements(value: object) -> object:
    if isinstance(value, str) or (type(value) is list and all(type(v) is str for v in value)):
        return value
    raise ValueError("must be a file such as requirements.txt, or a list such as [torch==2.5.1]")


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Unit = Annotated[str, StringConstraints(strip_whitespace=True, max_length=30)]
Scalar = Annotated[Level, PlainValidator(_level, json_schema_input_type=Level)]
Levels = Annotated[
    list[Scalar],
    Field(min_length=1),
    BeforeValidator(_as_list, json_schema_input_type=list[Level] | Level),
]
Described = Annotated[
    dict[str, str | None],
    BeforeValidator(_named, json_schema_input_type=dict[str, str | None] | list[str] | str),
]
_NUMERIC = BeforeValidator(_not_a_truth_value)
Count = Annotated[int, Field(ge=0, le=10**15), _NUMERIC]
Positive = Annotated[int, Field(ge=1, le=10**15), _NUMERIC]
Seeds = Annotated[
    list[Annotated[int, Field(ge=0, le=2**63 - 1), _NUMERIC]],
    Field(min_length=1),
    BeforeValidator(_seed_range, json_schema_input_type=int | list[int]),
]
Direction = Annotated[Goodness, BeforeValidator(_direction)]
Policy = Literal["block", "exclude"] | dict[str, float]
Role = Literal[
    "analyzer",
    "hypotheses",
    "filter",
    "experimenter",
    "builder",
    "inspector",
    "planner",
    "repairer",
    "writer",
    "reviewer",
]


def _short_for(key: str, short: object, full: type[BaseModel]) -> BeforeValidator:
    """Lets one plain value stand for a mapping that has only `key`."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict) else {key: value},
        json_schema_input_type=full | short,
    )


class Keys(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_keys_are_absent(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}


class MetricKeys(Keys):
    direction: Direction
    """Which way is better; `report` if neither is."""
    timing: bool = False
    """A timing is never cached, and its cells run alone in shuffled order."""
    description: str = ""
    unit: Unit = ""
    """Such as ms. It is shown in tables, axes and sentences."""
    deterministic: bool = False
    """It has no noise, as a count of parameters has none, so it is judged as it is."""
    name: str = ""
    """What the file that holds it calls it, such as eval/accuracy."""
    values: dict[str, Annotated[float, _NUMERIC]] = {}
    """Words that stand for numbers, as in {C: 1, I: 0}."""
    pattern: str = ""
    r"""Finds it in what a cell prints, with a group for the value, as in 'val acc: (\S+)'."""
    file: str = ""
    """The JSON, JSON Lines, CSV or TensorBoard events in which a cell writes it."""


class AtKeys(Keys):
    best: Text
    """A metric of the task, measured on validation data."""


class SummaryKeys(Keys):
    statistic: AcrossSeeds
    of: Text
    """A metric; for `agreement`, also a label."""
    direction: Direction = "report"
    description: str = ""


class CurveKeys(Keys):
    x: Text
    """What the places in the list stand for, such as epoch."""
    start: Annotated[float, _NUMERIC] = 1
    step: Annotated[float, _NUMERIC] = 1
    at: tuple[Annotated[float, _NUMERIC], ...] = ()
    """The x of each place, where they are not evenly spaced."""
    description: str = ""
    unit: Unit = ""
    name: str = ""
    """What the file that holds it calls it."""
    pattern: str = ""
    """Finds each of its values in what a cell prints."""
    file: str = ""
    """The JSON, JSON Lines, CSV or TensorBoard events in which a cell writes it."""

    @model_validator(mode="after")
    def _one_spacing(self) -> Self:
        if self.at and self.model_fields_set & {"start", "step"}:
            raise ValueError("give either `at`, or `start` and `step`")
        return self


class HypothesisKeys(Keys):
    id: Annotated[Text, StringConstraints(pattern=r"^\w[\w.-]{0,63}$")] | None = None
    statement: Text
    prediction: Text | None = None
    """An expression that is true if the statement is. Without it, a model writes one."""


class SeedRangeKeys(Keys):
    min: Annotated[Positive, Field(ge=2)]
    """How many seeds every condition runs."""
    max: Annotated[Positive, Field(le=MOST_SEEDS)]
    """How many the conditions of an open verdict may reach."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise ValueError("`min` must not be above `max`")
        return self


class TuneKeys(Keys):
    over: Annotated[
        list[Text],
        Field(min_length=1),
        BeforeValidator(_as_list, json_schema_input_type=list[str] | str),
    ]
    """Factors whose level is chosen, for each seed and each level of the others."""
    by: Text
    """The metric that chooses, measured on validation data."""
    grids: dict[str, dict[Scalar, dict[str, Levels]]] = {}
    """What a level searches, if not all: {method: {knn: {k: [1, 5]}, tree: {depth: [2, 8]}}}."""


Names = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)]
Variables = Annotated[
    dict[Text, str | None],
    Field(min_length=1),
    BeforeValidator(_named, json_schema_input_type=dict[str, str | None] | list[str] | str),
]


class ExhibitKeys(Keys):
    where: dict[str, Levels] = {}
    """The levels to keep. A factor that has no place and is not fixed here is pooled."""
    against: dict[str, Scalar] = {}
    """Show each value less that at these levels, as in {method: baseline}."""


class LineKeys(Keys):
    x: Annotated[float, _NUMERIC] | None = None
    y: Annotated[float, _NUMERIC] | None = None
    diagonal: bool = False
    label: str = ""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.x is not None) + (self.y is not None) + self.diagonal != 1:
            raise ValueError("give one of `x`, `y` and `diagonal: true`")
        return self


class FigureKeys(ExhibitKeys):
    y: Variables
    """Metrics, a curve or a picture; or expressions, each with its label."""
    x: str = ""
    """A factor; in a scatter plot or a trade-off, a metric."""
    by: Names = []
    """Factors that get colours; in a heat map, the rows."""
    panels: Names = []
    kind: Kind | None = None
    """By default, what suits `x` and `y`."""
    log: (
        Annotated[
            list[Literal["x", "y"]],
            BeforeValidator(_as_list, json_schema_input_type=list[Literal["x", "y"]] | str),
        ]
        | None
    ) = None
    """The axes that are logarithmic. By default, those whose values call for it."""
    lines: list[LineKeys] = []
    """Reference lines."""
    overlay: bool = False
    """Several `y` share their axes, where they would each have panels of their own."""
    label: str = ""
    """Of the axis that they share."""


class TableKeys(ExhibitKeys):
    values: Variables
    """Metrics or labels; or expressions, each with its heading."""
    rows: Names = []
    columns: Names = []


class PilotKeys(Keys):
    seeds: Annotated[Positive, Field(le=MOST_SEEDS)] = 3
    keep: Positive = 1
    """How many candidates go on to full scale."""
    set: dict[str, Scalar] = {}
    """Arguments that make a pilot cheaper, such as {epochs: 1}."""


class BudgetKeys(Keys):
    cell_seconds: Annotated[float, Field(gt=0), _NUMERIC] | None = None
    """For one cell. The other limits are for the whole run."""
    model_calls: Count | None = None
    tokens: Count | None = None
    usd: Annotated[float, Field(ge=0), _NUMERIC] | None = None
    cells: Count | None = None
    experiments: Count | None = None
    """Rounds of `evigraph adapt`."""
    repairs: Count | None = None
    """Repair groups that may be attempted."""
    retries: Count | None = None
    """Further attempts after a first one fails."""
    rounds: Positive | None = None
    """Of experiments that a model plans, the first included."""
    cpu_seconds: Annotated[float, Field(gt=0), _NUMERIC] | None = None
    """Each executed cell's time, multiplied by its CPUs."""


class InputKeys(Keys):
    path: Text
    shared: bool = False
    """Read it in place, and keep only a reference to it in the run."""


class ResourceKeys(Keys):
    cpus: Positive = 1
    gpus: Count = 0
    memory: ByteSize | None = None
    """With a unit, such as 4GB."""


class RoundKeys(Keys):
    patch: Text
    """A unified diff."""
    intervention: Text
    locus: Text
    """The part of the program that it acts on."""
    trigger: str = ""
    """What calls for it: words, or conditions such as `rows > 1000`, which code can check."""
    boundary: str = ""
    """Conditions under which it may be reused. By default, those that were tested."""
    parent: Count = 0
    """The round that the patch applies to. 0 is the baseline."""


def _is_mapping(value: object) -> str:
    return SHAPES[isinstance(value, dict | BaseModel)]


Fraction = Annotated[float, Field(ge=0, lt=1)]
SeedsEntry = Annotated[
    Annotated[Seeds, Tag(SHAPES[0])] | Annotated[SeedRangeKeys, Tag(SHAPES[1])],
    Discriminator(_is_mapping),
]
FractionEntry = Annotated[
    Annotated[Fraction, Tag(SHAPES[0])]
    | Annotated[dict[str, dict[Scalar, Fraction]], Tag(SHAPES[1])],
    Discriminator(_is_mapping),
]
AtEntry = Annotated[
    Annotated[Literal["last"], Tag(SHAPES[0])] | Annotated[AtKeys, Tag(SHAPES[1])],
    Discriminator(_is_mapping),
]
MetricEntry = Annotated[MetricKeys, _short_for("direction", Direction, MetricKeys)]
CurveEntry = Annotated[CurveKeys, _short_for("x", str, CurveKeys)]
HypothesisEntry = Annotated[HypothesisKeys, _short_for("statement", str, HypothesisKeys)]
InputEntry = Annotated[InputKeys, _short_for("path", str, InputKeys)]


class TaskKeys(Keys):
    """An EviGraph task. Paths are relative to this file."""

    goal: Text
    """The research question, in words."""
    background: str = ""
    """What a model should know beyond the goal."""
    factors: dict[str, Levels] = {}
    """What is varied. Every combination of levels runs."""
    conditions: dict[str, dict[str, Scalar] | None] = {}
    """Named settings, each inheriting from the first. Their factor is `condition`."""
    seeds: SeedsEntry | None = None
    """A count (5 is 0 to 4), a list, or {min: 5, max: 40} to add more where a verdict is open."""
    tune: TuneKeys | None = None
    """Factors that are hyperparameters."""
    deterministic: bool = False
    """The cells have no noise, so their values are judged as they are."""
    metrics: dict[str, MetricEntry] = {}
    """What each cell measures."""
    step: Text | None = None
    """What numbers the steps of one run, such as epoch."""
    at: AtEntry | None = None
    """The step that counts: last, or {best: METRIC}."""
    summaries: dict[str, SummaryKeys] = {}
    """Metrics across seeds, which code computes for each condition."""
    labels: Described = {}
    """Text that each cell returns, such as the setting that it chose, with a description or not."""
    curves: dict[str, CurveEntry] = {}
    """Lists of numbers that each cell returns, each with its x axis."""
    names: dict[Scalar, Annotated[Text, StringConstraints(max_length=80)]] = {}
    """What the paper calls a metric, a factor, a level or `factor=level`."""
    figures: list[FigureKeys] = []
    """What the paper plots. Without them, it plots what each hypothesis reads."""
    tables: list[TableKeys] = []
    """What the paper tabulates."""
    pictures: Described = {}
    """PNG or JPEG files that each cell saves, as illustrations, with a description or not."""
    hypotheses: list[HypothesisEntry] = []
    """Each is tested at full scale."""
    experiments: dict[
        Annotated[str, StringConstraints(pattern=r"^\w[\w-]{0,39}$")], dict[str, object] | None
    ] = {}
    """Named experiments. Each has keys of a task, and inherits those that it lacks."""
    candidates: list[HypothesisEntry] = []
    """Hypotheses that compete in pilots."""
    pilot: PilotKeys = Field(default_factory=PilotKeys)
    bibliography: Text | None = None
    """A BibTeX file. When given, it is the only literature used."""
    budget: BudgetKeys = Field(default_factory=BudgetKeys)
    models: dict[Role, Text] = {}
    """The model for a role, in place of --model."""

    code: Text | None = None
    """A Python file whose run(<factors>, seed) returns the metrics."""
    command: Text | None = None
    """A command with {factor} and {seed} in it. It prints or writes its metrics."""
    setup: Text | None = None
    """A command that runs once. Every cell gets the files that it saves."""
    data: Text | None = None
    """A table to learn from."""
    target: Text | None = None
    """The column of `data` to predict."""
    results: Text | None = None
    """Results that exist already: a file, a folder, or a pattern such as runs/*/test.json."""

    unit: Text = "seed"
    """What is replicated, when it is not the seed."""
    paired: bool = True
    """Whether replicates pair across conditions."""
    test_fraction: FractionEntry | None = None
    """The share of rows held out, when seeds re-split one data set: {dataset: {iris: 0.25}}."""
    group: Text | None = None
    """A column of `data` whose groups stay on one side of a split."""
    time: Text | None = None
    """A column of `data`, so that test rows come after training rows."""
    problem: Literal["classification", "regression"] | None = None
    """What `target` is, where its values would suggest the other."""
    drop_columns: list[Text] = []
    """Columns of `data` not to predict from."""
    keep_columns: list[Text] = []
    """Columns of `data` to use, even if they look like identifiers or give away the target."""
    confirmed: bool = False
    """The plan was guessed from the goal, and you confirm it by running this file."""
    ties: Literal["expected"] | None = None
    """Two conditions may rightly give the very same results."""
    overrule: dict[Check, Text] = {}
    """Checks of your own work that are wrong here, each with your reason for the paper to quote."""
    on_failure: Annotated[Policy, PlainValidator(_policy, json_schema_input_type=Policy)] = "block"
    """What a failed cell means: block the paper, exclude the cell, or score it as given."""

    sheet: Text | None = None
    """The sheet of a workbook, if several fit."""
    columns: dict[str, Text] = {}
    """For a factor, a metric or `seed`, its column in `results`."""
    where: dict[str, Levels] = {}
    """Keep only the rows of `results` that have these values."""
    methods: Text | None = None
    """A text file with your own account of what ran."""

    repository: Text | None = None
    """The project folder in which cells run, without what git ignores."""
    python: Text | None = None
    """The interpreter for cells."""
    requirements: Annotated[
        str | list[str] | None,
        PlainValidator(_requirements, json_schema_input_type=str | list[str]),
    ] = None
    """A requirements file or a list of packages, installed in an environment of their own."""
    metrics_file: Text | None = None
    """Where `command` writes its metrics as JSON, such as "{out}/metrics.json"."""
    inputs: Annotated[
        list[InputEntry],
        BeforeValidator(_as_list, json_schema_input_type=list[InputEntry] | InputEntry),
    ] = []
    """Files and folders that cells may read."""
    network: bool = False
    """Let cells use the network."""
    env: Annotated[
        list[Annotated[str, AfterValidator(_variable)]],
        BeforeValidator(_as_list, json_schema_input_type=list[str] | str),
    ] = []
    """Names of environment variables that cells get. Secrets among them are never recorded."""
    resources: ResourceKeys = Field(default_factory=ResourceKeys)
    """What one cell needs."""
    max_parallel: Positive | None = None
    """How many cells may run at once."""

    paper: Text | None = None
    """For `adapt`: the method, as text, Markdown or PDF."""
    rounds: list[RoundKeys] = []
    """For `adapt`: your own attempts."""
    observations: dict[str, Scalar] = {}
    """For `adapt`: facts about the repository, which triggers and boundaries speak of."""
    probe: Text | None = None
    """For `adapt`: a quick command that prints observations as JSON."""
    protect: Annotated[
        list[Text], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)
    ] = []
    """For `adapt`: files that no round may change, such as the evaluation."""


def task_schema() -> dict[str, object]:
    """The JSON Schema of a task file, for editors."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | TaskKeys.model_json_schema() | {"title": "EviGraph task"}
