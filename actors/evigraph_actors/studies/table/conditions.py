"""The design of a study on a table: its conditions, metrics, seeds and splits."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pydantic
from msgspec.structs import replace

from evigraph_actors.studies.table.recipe_names import name_and_description
from evigraph_actors.studies.table.suitability import near, recipe_faults
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.study import Design, Metric, Table
from evigraph_events.values import Condition
from evigraph_paper.sections.table_protocol import keeps_copies_together
from evigraph_paper.sections.table_protocol import protocol as protocol
from evigraph_sandbox.tables import recipes
from evigraph_sandbox.tables.layout import LATE_SHARE, Layout, TableError
from evigraph_sandbox.tables.metrics import METRICS, metrics_for
from evigraph_sandbox.tables.recipes import Built, Recipe

TEST_FRACTION = 0.25
FEWEST_ROWS = 50
FEWEST_OF_A_CLASS = 10

_MODEL_ALIASES: dict[str, Condition] = {
    "logistic_regression": {"model": "linear"},
    "linear_regression": {"model": "linear"},
    "ridge": {"model": "linear", "penalty": "l2"},
    "lasso": {"model": "linear", "penalty": "l1"},
    "elastic_net": {"model": "linear", "penalty": "elastic_net"},
}


def table_design(
    table: Table,
    seeds: Sequence[int],
    named: Mapping[str, Condition],
    metrics: Iterable[str],
    test_fraction: float | None = None,
) -> tuple[Design, Table]:
    """The design of conditions that the user named. What is left empty gets its default."""
    design = completed(Design({}, {}, tuple(seeds), test_fraction=test_fraction), table, metrics)
    parsed = {name: _recipe(name, settings, table) for name, settings in named.items()}
    for name, recipe in parsed.items():
        if found := faults(recipe, table, design):
            raise InputError(f'condition "{name}": {found[0]}')
    return with_named(design, table, parsed)


def completed(design: Design, table: Table, metrics: Iterable[str] = ()) -> Design:
    """The design with these further metrics, and with defaults for what it leaves open."""
    names = list(dict.fromkeys([*design.metrics, *metrics])) or default_metrics(table)
    for name in names:
        if name not in (known := metrics_for(table.problem)):
            raise InputError(f'no metric "{name}" for {table.problem}; {near(name, known)}')
    # Splits share rows, so past 20 of them an interval hardly narrows.
    seeds = design.seeds or tuple(range(20 if table.rows <= 5000 and not table.time else 10))
    fraction = design.test_fraction or TEST_FRACTION
    if table.time:
        window = LATE_SHARE / len(seeds)
        fraction = window / (window + 1 - LATE_SHARE)
    measured = {
        name: Metric(METRICS[name].direction, name == "fit_seconds", METRICS[name].words)
        for name in names
    }
    return replace(design, metrics=measured, seeds=seeds, test_fraction=fraction)


def default_metrics(table: Table) -> list[str]:
    """The first decides a goal that names none."""
    if table.problem == "regression":
        return ["rmse", "mae", "r2"]
    if max(table.class_counts) >= 4 * min(table.class_counts):
        return ["balanced_accuracy", "accuracy", "roc_auc"]
    return ["accuracy", "roc_auc"]


def faults(recipe: Recipe, table: Table, design: Design) -> list[str]:
    tested = (1 - table.pilot_share) * (design.test_fraction or TEST_FRACTION)
    return recipe_faults(
        recipe, table, round(table.rows * (1 - (LATE_SHARE if table.time else tested)))
    )


def recipes_of(table: Table) -> dict[str, Recipe | Built]:
    return {name: recipes.decode(text) for name, text in table.recipes.items()}


def as_conditions(table: Table) -> dict[str, dict[str, object]]:
    """The table's recipes as a task file has them, where each inherits from the first."""
    conditions: dict[str, dict[str, object]] = {}
    for name, recipe in recipes_of(table).items():
        own = {
            key: ", ".join(value) if isinstance(value, tuple) else value
            for key, value in recipe.model_dump(exclude_defaults=True).items()
        }
        inherited = next(iter(conditions.values()), {})
        conditions[name] = dict.fromkeys(inherited) | own
    return conditions


def with_recipes(
    design: Design, table: Table, wanted: Sequence[Recipe]
) -> tuple[Design, Table, list[str]]:
    """The study with these recipes too, and the name of each. One that is there keeps its name."""
    known = recipes_of(table)
    beside = [recipe for recipe in (*known.values(), *wanted) if isinstance(recipe, Recipe)]
    names = {recipe: name for name, recipe in known.items()}
    for recipe in wanted:
        if recipe not in names:
            name = name_and_description(recipe, table.problem, beside)[0]
            while name in names.values():
                name += "_b"
            names[recipe] = name
    added = {name: recipe for recipe, name in names.items() if name not in known}
    return *with_named(design, table, added), [names[recipe] for recipe in wanted]


def with_named(
    design: Design, table: Table, added: Mapping[str, Recipe | Built]
) -> tuple[Design, Table]:
    every = recipes_of(table) | dict(added)
    beside = [recipe for recipe in every.values() if isinstance(recipe, Recipe)]
    descriptions = {
        name: recipe.description
        if isinstance(recipe, Built)
        else name_and_description(recipe, table.problem, beside)[1]
        for name, recipe in added.items()
    }
    factors = {"condition": tuple(every)} if every else {}
    return (
        replace(design, factors=dict(factors), descriptions=design.descriptions | descriptions),
        replace(table, recipes={name: recipes.encode(recipe) for name, recipe in every.items()}),
    )


def layout(table: Table, design: Design) -> Layout:
    return Layout(
        {column.name: column.kind for column in table.features},
        table.target,
        table.problem,
        tuple(design.metrics),
        design.test_fraction or TEST_FRACTION,
        table.group,
        table.time,
        keeps_copies_together(table),
        table.pilot_share,
    )


def check_table(table: Table, design: Design, blobs: Blobs) -> None:
    """Refuse a table that cannot be split and scored as the design says."""
    design = completed(design, table)
    if table.rows < FEWEST_ROWS:
        raise InputError(
            f"{table.name} has {table.rows} rows with a target; at least {FEWEST_ROWS} are needed "
            "to keep training and test rows apart"
        )
    if table.class_counts and sum(n >= FEWEST_OF_A_CLASS for n in table.class_counts) < 2:
        raise InputError(
            f'{table.name}: "{table.target}" needs two classes of at least {FEWEST_OF_A_CLASS} '
            "rows each; merge rare classes, or add rows"
        )
    if table.group or table.time:
        from evigraph_sandbox.tables.sealing import SealedTable

        try:
            sealed = SealedTable(blobs.get(table.data), layout(table, design))
            sealed.splitter.split("full", design.seeds[0], design.seeds)
        except TableError as error:
            advice = "change `group`, `time` or `seeds`"
            if table.group in table.left_out:
                advice += f', or list "{table.group}" under `keep_columns` to split its groups'
            raise InputError(f"{table.name}: {error}; {advice}") from error


def _recipe(name: str, settings: Condition, table: Table) -> Recipe:
    # A YAML null leaves a setting at its default, which is how a condition undoes an inherited one.
    given: dict[str, object] = {key: value for key, value in settings.items() if value is not None}
    given |= _MODEL_ALIASES.get(str(given.get("model")), {})
    # A column's own name may hold a comma.
    features = sorted((column.name for column in table.features), key=len, reverse=True)
    one_name = rf" *(?:{'|'.join(map(re.escape, features))})(?= *(?:,|$))|[^,]+"
    for key in ("drop", "only"):
        if key in given:
            given[key] = [name.strip() for name in re.findall(one_name, str(given[key]))]
    try:
        return Recipe.model_validate(given)
    except pydantic.ValidationError as error:
        fault = error.errors()[-1]
        key = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            cause = f'no setting "{key}"; {near(key, Recipe.model_fields)}'
        else:
            cause = f"{key}: {fault['msg'].lower()}"
        raise InputError(f'condition "{name}": {cause}') from error
