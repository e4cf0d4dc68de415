"""The values of one setting that a sentence sets against each other."""

from dataclasses import dataclass

from evigraph_actors.tables.goals.mentions import BeyondError, Sentence
from evigraph_actors.tables.goals.vocabulary import Changes
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import FAMILIES_WITH, Family, Recipe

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
_WAYS: dict[str, tuple[object, ...]] = {
    "imputation": ("median", "knn", "drop_rows"),
    "encoding": ("one_hot", "ordinal", "target"),
    "n_neighbors": (15, 5, 1),
    "max_depth": (3, 6, None),
}
_FEWER = {"n_neighbors": 1, "n_estimators": 10, "hidden_units": 20}


@dataclass(frozen=True)
class Contest:
    """Recipes to compare, the one that the sentence puts forward first."""

    arms: tuple[Recipe, ...]
    setting: str = "model"
    is_reduction: bool = False
    """The first arm is the second with something taken away."""


def usual_family(setting: str) -> Family:
    return _USUAL_FAMILY.get(setting) or FAMILIES_WITH.get(setting, ("linear",))[0]


def value_of(setting: str, given: object, table: Table) -> object:
    if given is not None:
        return None if given == "unlimited" else given
    return max(len(table.features) // 2, 1) if setting == "select" else _USUAL[setting][0]


def of_setting(
    setting: str, given: list[object], model: Changes, sentence: Sentence, table: Table
) -> Contest:
    base = Recipe.model_validate(model)
    values = [value_of(setting, value, table) for value in given]
    usual, reference = _USUAL.get(setting, (None, Recipe.model_fields[setting].default))
    if given == [None]:
        if setting == "imbalance" and (
            base.model in ("knn", "lda") or sentence.says(r"resampl\w+")
        ):
            values = ["oversample"]
        elif setting == "penalty" and base.model != "linear":
            raise BeyondError(f"{base.model} has no one penalty; name the setting to vary")
        elif setting == "scaling" and sentence.says(r"scalers?|(?:which|best|choice of) scaling"):
            values = ["standard", "minmax", "robust"]
        elif setting in _WAYS and sentence.says(
            r"which|best|how (?!much)\w+|way|choice|strateg\w+|methods?"
        ):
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


def _is_list_of_remedies(setting: str, values: list[object], sentence: Sentence) -> bool:
    """As in "do class weights or SMOTE help?", where doing nothing is the rival left unsaid."""
    is_remedy = setting in ("imbalance", "calibration", "scaling", "transform")
    is_duel = sentence.says(
        "than|beats?|outperforms?|vs|better|more|over|compared"
    ) and not sentence.says("no|none|nothing")
    return is_remedy and "none" not in values and not is_duel
