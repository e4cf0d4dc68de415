"""The recipes that a sentence sets against each other."""

import re
from collections import defaultdict
from dataclasses import dataclass

from evigraph_actors.tables.goals import vocabulary
from evigraph_actors.tables.goals.mentions import BeyondError, Mention, Sentence
from evigraph_actors.tables.goals.vocabulary import Changes
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import FAMILIES_WITH, Family, Recipe

MOST_COLUMNS = 15
USUAL_FAMILIES: tuple[Family, ...] = ("linear", "knn", "random_forest", "gradient_boosting")

_USUAL: dict[str, tuple[object, object]] = {
    "scaling": ("standard", "none"),
    "imputation": ("median", "drop_rows"),
    "encoding": ("target", "one_hot"),
    "imbalance": ("class_weights", "none"),
    "calibration": ("sigmoid", "none"),
    "target_transform": ("log", "none"),
    "penalty": ("l2", "none"),
    "kernel": ("rbf", "linear"),
    "C": (0.1, 1),
    "alpha": (10, 1),
    "n_neighbors": (15, 5),
    "max_depth": (3, None),
    "min_samples_leaf": (10, 1),
    "n_estimators": (300, 100),
    "learning_rate": (0.03, 0.1),
    "hidden_units": (200, 100),
    "hidden_layers": (2, 1),
    "polynomial": (2, 1),
    "pca": (0.95, None),
    "train_fraction": (0.5, 1),
    "distance": ("manhattan", "euclidean"),
}
"""For a setting that is named with no value: the value to try, and what to hold it against."""

_USUAL_FAMILY: dict[str, Family] = {
    "scaling": "knn",
    "max_depth": "decision_tree",
    "min_samples_leaf": "decision_tree",
    "bagging": "decision_tree",
    "calibration": "random_forest",
    "train_fraction": "random_forest",
    "train_rows": "random_forest",
    "tuned": "gradient_boosting",
}
_SUBSUMED = {
    "imputation": {"missing_indicators"},
    "penalty": {"C", "alpha"},
    "train_fraction": {"train_rows"},
    "encoding": {"text"},
}
"""A bare topic word that only introduces a more exact setting, as "missing" does an indicator."""

_ABOUT_PREDICTION = (
    r"predict\w*|models?|classif\w+|perform\w*|features?|columns?|drop\w*|remov\w+|leav\w+|need\w*|"
    r"tell|identif\w+|distinguish\w*|alone|improv\w+|hurts?|worth|estimat\w+|"
    r"accurate\w*|useful|help\w*|signal|enough|errors?|add\w*|includ\w+|without"
)
_REMOVAL = r"drop\w*|remov\w+|leav\w+|exclud\w+|without|ignor\w+|omit\w*|skip\w*|rid"
_ONLY = r"only|alone|just|by (?:itself|themselves)|on (?:its|their) own|nothing but|enough"
Step = Mention[tuple[str, object]]


@dataclass(frozen=True)
class Contest:
    """Recipes to compare, the one that the sentence puts forward first."""

    arms: tuple[Recipe, ...]
    setting: str = "model"
    is_reduction: bool = False
    """The first arm is the second with something taken away."""


def contests(sentence: Sentence, table: Table) -> list[Contest]:
    """Nothing, where the sentence names nothing to compare."""
    steps = _meant_steps(sentence)
    owned = {step.start: owner for step in steps if (owner := _owner(step, sentence))}
    values: dict[str, list[object]] = defaultdict(list)
    for step in steps:
        if step.value[1] not in values[step.value[0]]:
            values[step.value[0]].append(step.value[1])
    plain = _distinct([model.value for model in sentence.models])
    is_ablation = sentence.says("with (?:and|or|vs) without")
    several = {setting for setting, given in values.items() if len(given) > 1}
    is_between_models = len(plain) > 1 or _asks_for_a_model(sentence)
    free = {
        step.value[0]
        for step in steps
        if is_ablation
        or (step.value[0] in several and not (len(plain) > 1 and step.start in owned))
        or not (step.start in owned or sentence.precedes("after|once|when|given", step))
    }
    columns = _column_changes(sentence, table, has_steps=bool(steps))
    if not free and not columns and not is_between_models:
        free = set(values)
    shared = (
        columns.pop() if is_between_models and len(columns) == 1 and "only" in columns[0] else {}
    )
    fixed = [step for step in steps if step.value[0] not in free]
    shared = shared | {s.value[0]: _value(*s.value, table) for s in fixed if s.start not in owned}
    models = _distinct(
        [
            shared
            | m.value
            | {s.value[0]: _value(*s.value, table) for s in fixed if owned.get(s.start) is m}
            for m in sentence.models
        ]
    )
    if not free and not columns:
        return _between_models(sentence, models, shared)
    learners = [model for model in models if model["model"] != "baseline"]
    found = [
        _of_setting(setting, values[setting], model, sentence, table)
        for setting in values
        if setting in free
        for model in learners or [shared | {"model": _usual_family(setting)}]
    ]
    if "interactions" in free and "polynomial" in free:
        found = [contest for contest in found if contest.setting != "interactions"]
    if len(found) == len(columns) == 1 and sentence.says("beats?|than|vs|or"):
        base = found[0].arms[0]
        plain_base = base.changed({found[0].setting: Recipe.model_fields[found[0].setting].default})
        return [Contest((base, plain_base.changed(columns[0])), "columns")]
    for model in learners or [shared | {"model": "random_forest"}]:
        found += _of_columns(columns, Recipe.model_validate(model), sentence)
    if len(learners) < len(models):
        found.append(Contest((found[0].arms[0], Recipe(model="baseline"))))
    elif len(learners) > 1 and _pits_models(sentence):
        found += _between_models(sentence, learners, shared)
    return found


def _distinct(models: list[Changes]) -> list[Changes]:
    return [model for index, model in enumerate(models) if model not in models[:index]]


def _meant_steps(sentence: Sentence) -> list[Step]:
    exact = {setting for setting, value in (s.value for s in sentence.steps) if value is not None}
    return [
        step
        for step in sentence.steps
        if step.value[1] is not None
        or not exact & {step.value[0], *_SUBSUMED.get(step.value[0], ())}
    ]


def _owner(step: Step, sentence: Sentence) -> Mention[Changes] | None:
    """The model that a step describes: "a tuned forest", "a forest with 50 trees"."""
    for model in sentence.models:
        between = sentence.rest[model.end : step.start] if model.end <= step.start else "?"
        follows = re.fullmatch(
            r" (?:(?:with|on|using|of|plus|at) (?:an? |only |just |max\w* )?)(?:§+ (?:of )?)?| §+ ",
            between,
        )
        if follows or sentence.text[step.end : model.start] == " ":
            return model
    return None


def _asks_for_a_model(sentence: Sentence) -> bool:
    return not sentence.steps and sentence.says(vocabulary.ANY_MODEL)


def _pits_models(sentence: Sentence) -> bool:
    between = sentence.text[sentence.models[0].end : sentence.models[-1].start]
    return bool(re.search(r"\b(?:beats?|outperforms?|better than|catch up|match\w*)\b", between))


def _between_models(sentence: Sentence, models: list[Changes], shared: Changes) -> list[Contest]:
    baseline: Changes = {"model": "baseline"}
    learners = [model for model in models if model["model"] != "baseline"]
    if len(learners) < 2 and _asks_for_a_model(sentence):
        usual = [shared | {"model": family} for family in USUAL_FAMILIES]
        learners = _distinct(learners + usual)
    is_open = sentence.says(vocabulary.PREDICTABLE) or bool(sentence.threshold)
    has_baseline = any(model["model"] == "baseline" for model in models)
    if not learners and (has_baseline or is_open):
        learners = [shared | {"model": "random_forest"}]
    arms = tuple(map(Recipe.model_validate, learners))
    if has_baseline or (len(arms) == 1 and is_open and not sentence.says("than|beats?|vs")):
        found = [Contest((arm, Recipe.model_validate(baseline))) for arm in arms]
        return found + [Contest(arms)] * (
            len(arms) > 1 and sentence.says("which|best|compare|rank")
        )
    return [Contest(arms)] if len(arms) > 1 else []


def _usual_family(setting: str) -> Family:
    return _USUAL_FAMILY.get(setting) or FAMILIES_WITH.get(setting, ("linear",))[0]


def _value(setting: str, given: object, table: Table) -> object:
    if given is not None:
        return None if given == "unlimited" else given
    return max(len(table.features) // 2, 1) if setting == "select" else _USUAL[setting][0]


def _of_setting(
    setting: str, given: list[object], model: Changes, sentence: Sentence, table: Table
) -> Contest:
    base = Recipe.model_validate(model)
    values = [_value(setting, value, table) for value in given]
    usual, reference = _USUAL.get(setting, (None, Recipe.model_fields[setting].default))
    if given == [None]:
        if setting == "imbalance" and (
            base.model in ("knn", "lda") or sentence.says(r"resampl\w+")
        ):
            values = ["oversample"]
        elif setting == "penalty" and base.model != "linear":
            raise BeyondError(f"{base.model} has no one penalty; name the setting to vary")
        elif setting in _WAYS and sentence.says(r"which|how|way|choice|strateg\w+|methods?"):
            values = list(_WAYS[setting])
        elif setting in _FEWER and sentence.says("fewer|smaller"):
            values = [_FEWER[setting]]
    elif setting == "imputation" and sentence.says(r"imput\w+|fill\w*") and values == ["drop_rows"]:
        first = next(step.value for step in sentence.steps if step.value[0] == setting)
        values.insert(first[1] is not None, "median")
    elif setting == "imputation" and values != ["median"]:
        reference = "median"
    if len(values) == 1:
        values = [*values, reference] if values != [reference] else [*values, usual]
    elif len(values) == 2 and sentence.says(r"from (?:\S+ ){1,4}to"):
        values.reverse()
    elif sentence.says(r"or|which|helps?|improves?") and _is_list_of_remedies(
        setting, values, sentence
    ):
        values.append(reference)
    is_reduction = values[1] == reference and (
        setting in ("train_fraction", "train_rows", "pca", "select")
    )
    if given == [None] and (
        (setting == "max_depth" and sentence.says("deep(?:er)?"))
        or (setting == "train_fraction" and sentence.says("more"))
    ):
        values.reverse()
        is_reduction = False
    arms = dict.fromkeys(base.changed({setting: value}) for value in values)
    return Contest(tuple(arms), setting, is_reduction)


_WAYS: dict[str, tuple[str, ...]] = {
    "imputation": ("median", "knn", "drop_rows"),
    "encoding": ("one_hot", "ordinal", "target"),
}
_FEWER = {"n_neighbors": 1, "n_estimators": 10, "hidden_units": 20}


def _is_list_of_remedies(setting: str, values: list[object], sentence: Sentence) -> bool:
    """As in "do class weights or SMOTE help?", where doing nothing is the rival left unsaid."""
    is_remedy = setting in ("imbalance", "calibration", "scaling", "transform")
    is_duel = sentence.says(
        "than|beats?|outperforms?|vs|better|more|over|compared"
    ) and not sentence.says("no|none|nothing")
    return is_remedy and "none" not in values and not is_duel


def _column_changes(sentence: Sentence, table: Table, *, has_steps: bool) -> list[Changes]:
    """Beside a step, a column is only where that step applies, unless it is dropped or kept."""
    named = sorted(sentence.columns, key=lambda mention: mention.start)
    if has_steps and not any(
        sentence.precedes(f"{_REMOVAL}|only|just", column) for column in named
    ):
        return []
    if not named and not has_steps and sentence.says(vocabulary.EACH_COLUMN):
        if len(table.features) > MOST_COLUMNS:
            raise BeyondError(f"ranking more than {MOST_COLUMNS} columns is not in the catalogue")
        return [{"drop": (column.name,)} for column in table.features]
    if not named:
        return []
    if not all(column.value for column in named):
        raise BeyondError(f"{table.name} has no column of the kind that the goal names")
    if not (
        sentence.says(_ABOUT_PREDICTION) or {*sentence.metrics} - {"fit_seconds"} or sentence.models
    ):
        raise BeyondError("the catalogue tests what helps to predict, not how columns relate")
    if any(sentence.precedes("for|among|across|within|per|each", column) for column in named):
        raise BeyondError("scoring a part of the rows is not in the catalogue")
    names = tuple(sorted({name for column in named for name in column.value}))
    is_only = sentence.says(_ONLY) or sentence.precedes("from", named[0])
    if len(named) == 2 and re.search(
        r"\b(?:than|vs)\b", sentence.text[named[0].end : named[1].start]
    ):
        return [{"only": column.value} for column in named]
    if (
        len(named) > 1
        and sentence.says(r"add\w*|beyond|on top of")
        and sentence.says("to|beyond|on top of|over")
    ):
        added = re.split(
            r"\b(?:beyond|on top of|over|compared (?:to|with)|to (?:a model|just|only|the))\b",
            sentence.text,
        )[0]
        if kept := tuple(sorted({n for c in named if c.start > len(added) for n in c.value})):
            return [{"only": names}, {"only": kept}]
    if sentence.says(r"(?:over|than|beyond) .*(?:alone|only)") and len(named) == 1:
        is_only = bool(re.search(r"\b(?:over|than|beyond)\b", sentence.text[: named[0].start]))
    if is_only and not sentence.says(_REMOVAL.replace("|without", "")):
        kept = named[-1].value if sentence.says("or") else names
        return [] if len(kept) == len(table.features) else [{"only": kept}]
    return [{"drop": names}]


def _of_columns(changes: list[Changes], base: Recipe, sentence: Sentence) -> list[Contest]:
    arms = [base.changed(change) for change in changes]
    if len(arms) == 2 and "only" in changes[0]:
        return [Contest(tuple(arms), "columns")]
    if (
        arms
        and arms[0].only
        and sentence.says(vocabulary.PREDICTABLE)
        and not sentence.says("all|every\\w*|full")
    ):
        return [Contest((arms[0], Recipe(model="baseline"))), Contest((base, arms[0]), "columns")]
    if arms and (arms[0].only or sentence.says(_REMOVAL)):
        return [Contest((arm, base), "columns", is_reduction=True) for arm in arms]
    return [Contest((base, arm), "columns") for arm in arms]
