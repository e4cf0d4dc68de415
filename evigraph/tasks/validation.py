"""Checks a document against a model of keys, and keys against each other."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evigraph.tasks.keys import SHAPES, SeedRangeKeys, TaskKeys
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_events.errors import InputError
from evigraph_events.messages import listing, suggestion

M = TypeVar("M", bound=BaseModel)

_MOST_FAULTS = 5
_SOURCES = ("code", "command", "data", "results")
_MODEL_WRITTEN = "model"
_PROGRAMS = ("code", "command", _MODEL_WRITTEN)
_EXECUTED = (*_PROGRAMS, "data")

# Each of these keys has a meaning only with some sources.
_APPLIES_TO = {
    **dict.fromkeys(("target", "group", "time", "problem"), ("data",)),
    **dict.fromkeys(("drop_columns", "keep_columns", "confirmed"), ("data",)),
    "columns": ("results",),
    "sheet": ("results", "data"),
    "where": ("results",),
    "methods": ("results", "code", "command"),
    "metrics_file": ("command",),
    **dict.fromkeys(("step", "at"), ("results", "code", "command")),
    "setup": ("code", "command"),
    "repository": _PROGRAMS,
    **dict.fromkeys(("tune", "deterministic"), (*_PROGRAMS, "results")),
    "factors": (*_PROGRAMS, "results"),
    "unit": (*_PROGRAMS, "results"),
    "paired": (*_PROGRAMS, "results"),
    **dict.fromkeys(("python", "requirements", "inputs", "network", "env"), _PROGRAMS),
    **dict.fromkeys(("labels", "curves", "pictures"), _PROGRAMS),
    **dict.fromkeys(("conditions", "candidates", "pilot", "resources", "max_parallel"), _EXECUTED),
}
_SHAPES = {
    "dict_type": "must be a mapping, as in {name: value}",
    "model_type": "must be a mapping, as in {name: value}",
    "list_type": "must be a list, with a dash before each item",
    "string_type": "must be text; put it in quotes",
    "string_too_short": "is empty",
    "too_short": "is empty",
    "string_pattern_mismatch": "must be a short name such as H1, with no spaces",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
}


def validated(model: type[M], document: YamlDocument) -> M:
    try:
        return model.model_validate(document.values)
    except ValidationError as error:
        # A misspelt key comes first, as it also explains a missing one.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        messages = [str(_explained(fault, model, document)) for fault in faults[:_MOST_FAULTS]]
        raise InputError("\n".join(messages)) from None


def _explained(fault: ErrorDetails, model: type[BaseModel], document: YamlDocument) -> InputError:
    key = tuple(part for part in fault["loc"] if part not in SHAPES)
    names = [part for part in key if isinstance(part, str) and part != "[key]"]
    if fault["type"] == "extra_forbidden":
        known = _keys_under(model, names[0] if len(key) > 1 else None)
        advice = suggestion(names[-1], known) or f"; the keys here are {', '.join(known)}"
        return document.error(f'unknown key "{names[-1]}"{advice}', *key)
    name = ".".join(names)
    if fault["type"] == "missing":
        return document.error(f"`{name}` is missing", *key)
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if fault["type"] == "literal_error":
        problem += f', not "{str(fault["input"])[:40]}"'
    return document.error(f"`{name}`: {_SHAPES.get(fault['type'], problem)}", *key)


def _keys_under(model: type[BaseModel], key: str | None) -> list[str]:
    """The keys of the task itself, or of the model that one of its keys holds."""
    if key is None:
        return list(model.model_fields)
    kinds = [model.model_fields[key].annotation]
    for kind in kinds:
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return list(kind.model_fields)
        kinds.extend(getattr(kind, "__args__", ()))
    return []


def check_together(keys: TaskKeys, document: YamlDocument, inherits_script: bool = False) -> None:
    """Refuse keys that make no sense with each other, so that none is ignored in silence."""
    given = keys.model_dump(exclude_defaults=True).keys()
    sources = [name for name in _SOURCES if name in given]
    if len(sources) > 1:
        both = " and ".join(f"`{name}`" for name in sources)
        raise document.error(f"{both} each say where results come from; keep one", sources[-1])
    source = sources[0] if sources else "code" if inherits_script else _MODEL_WRITTEN
    for name, fitting in _APPLIES_TO.items():
        if name in given and source not in fitting:
            needed = " or ".join(f"`{other}`" for other in fitting if other in _SOURCES)
            clash = f"makes no sense with `{source}`; it " if sources else ""
            raise document.error(f"`{name}` {clash}goes with {needed}", name)
    for section in ("metrics", "curves") if source not in ("code", "command") else ():
        for name, entry in getattr(keys, section).items():
            if key := "pattern" if entry.pattern else "file" if entry.file else "":
                raise document.error(f"`{key}` goes with `code` or `command`", section, name, key)
    for name, problem in _clashes(keys).items():
        raise document.error(problem, name)


def _clashes(keys: TaskKeys) -> dict[str, str]:
    timings = [name for name, metric in keys.metrics.items() if metric.timing]
    piloted = "pilot" in keys.model_fields_set
    grows = isinstance(keys.seeds, SeedRangeKeys)
    rules = [
        (
            grows and (keys.results or keys.time or keys.deterministic),
            "seeds",
            "no seeds can be added with `results`, `time` or `deterministic`; give a count",
        ),
        (
            keys.data and (isinstance(keys.test_fraction, dict) or keys.test_fraction == 0),
            "test_fraction",
            "every condition splits the same table, so `test_fraction` is one number above 0",
        ),
        (
            keys.data and not keys.target,
            "data",
            "`data` needs `target` (or --target): the column to predict",
        ),
        (
            keys.confirmed and not (keys.conditions and keys.hypotheses),
            "confirmed",
            "`confirmed` is said of the `conditions` and `hypotheses` in this file; give both",
        ),
        (
            piloted and not keys.candidates and keys.hypotheses,
            "pilot",
            "`pilot` chooses among `candidates`, and there are none; `hypotheses` always run",
        ),
        (
            0 < len(keys.candidates) < keys.pilot.keep,
            "pilot",
            f"`keep` is {keys.pilot.keep}, but there are {len(keys.candidates)} candidates",
        ),
        (
            keys.data and keys.pilot.set,
            "pilot",
            "`set` passes arguments to your code, and makes no sense with `data`",
        ),
        (
            keys.unit != "seed" and keys.test_fraction,
            "test_fraction",
            f"`test_fraction` is for seeds that re-split one data set, not for `unit: {keys.unit}`",
        ),
        (
            timings and (keys.max_parallel or 1) > 1,
            "max_parallel",
            f"cells run one at a time to measure {listing(timings)}; remove `max_parallel`",
        ),
    ]
    return {name: problem for broken, name, problem in rules if broken}
