"""The values of one setting that a sentence sets against each other."""

import re
from dataclasses import dataclass

from evigraph_actors.studies.table.goals.sentence import (
    BETTER,
    DOWN,
    OFF,
    PIVOT,
    UP,
    WORSE,
    BeyondError,
    GoalSentence,
    Mention,
    Step,
    T,
)
from evigraph_actors.studies.table.goals.vocabulary import Changes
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
    "text": ("counts", "tfidf"),
    "tuned": (True, False),
    "bagging": (True, False),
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
_TRIED_IS_LESS = {"C", "max_depth", "learning_rate", "pca", "train_fraction", "select"}
_MORE = r"more|higher|larger|bigger|increas\w+|rais\w+|deep(?:er)?"
_LESS = r"fewer|less|lower\w*|smaller|decreas\w+|reduc\w+"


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
    if given == OFF:
        return _reference(setting)
    if given is not None:
        return None if given == "unlimited" else given
    return max(len(table.features) // 2, 1) if setting == "select" else _USUAL[setting][0]


def of_setting(
    setting: str, given: list[object], model: Changes, sentence: GoalSentence, table: Table
) -> Contest:
    base = Recipe.model_validate(model)
    values = [value_of(setting, value, table) for value in given]
    if given == [None]:
        values = _unstated(setting, base, sentence) or values
    reference = _reference(setting)
    if setting == "imputation" and values != ["median"]:
        reference = "median"
    is_single = len(values) == 1
    if is_single:
        is_off = values == [reference]
        values.append(
            (sentence.absent.get(setting) or _switched_on(setting)) if is_off else reference
        )
    elif sentence.says(r"or|which|helps?|improves?") and _is_list_of_remedies(
        setting, values, sentence
    ):
        values.append(reference)
    is_reduction = given == [OFF] or (
        values[1] == reference and setting in ("train_fraction", "train_rows", "pca", "select")
    )
    if not is_single and is_learning_curve(setting, sentence):
        values.sort(key=lambda size: -float(str(size)))
        is_reduction = False
    steps = [step for step in sentence.steps if step.value[0] == setting]
    is_bare = given == [None] and not sentence.precedes("with|without|using", steps[0])
    if is_bare and sentence.models and all(is_yardstick(step, sentence) for step in steps):
        sentence.guesses.append("it seems to set a model against a step")
    if is_single and (
        all(is_yardstick(step, sentence) for step in steps)
        or (given == [None] and _asks_for_the_opposite(setting, steps[0], sentence))
    ):
        values.reverse()
        is_reduction = False
    arms = dict.fromkeys(base.changed({setting: value}) for value in values)
    return Contest(tuple(arms), setting, is_reduction)


def is_learning_curve(setting: str, sentence: GoalSentence) -> bool:
    """Sizes of the training data are listed with no favourite, so more is expected to do better."""
    has_claim = sentence.is_denied or sentence.still_says(
        rf"{PIVOT.replace('vs|', '')}|{BETTER}|{WORSE}|{UP}|{DOWN}"
    )
    has_size = sentence.margin or sentence.tolerance or sentence.threshold
    return setting in ("train_fraction", "train_rows") and not (has_claim or has_size)


def with_the_step(contest: Contest) -> Recipe:
    """The arm that takes the step, whichever was put forward."""
    absent = _reference(contest.setting)
    return min(contest.arms, key=lambda arm: getattr(arm, contest.setting) == absent)


def is_yardstick(mention: Mention[T], sentence: GoalSentence) -> bool:
    """As in "is the default better than C=10?", where the arm put forward goes unnamed."""
    families = {model.value["model"] for model in sentence.models}
    return len(families) < 2 and "baseline" not in families and sentence.is_rival(mention)


def _reference(setting: str) -> object:
    return _USUAL[setting][1] if setting in _USUAL else Recipe.model_fields[setting].default


def _switched_on(setting: str) -> object:
    if setting not in _USUAL:
        raise BeyondError(f"it is not clear what to compare {setting} with")
    return _USUAL[setting][0]


def _unstated(setting: str, base: Recipe, sentence: GoalSentence) -> list[object]:
    """The values for a setting that is named with none, where they are not the usual one."""
    if setting == "imbalance" and (base.model in ("knn", "lda") or sentence.says(r"resampl\w+")):
        return ["oversample"]
    if setting == "penalty" and base.model != "linear":
        raise BeyondError(f"{base.model} has no one penalty; name the setting to vary")
    if setting == "scaling" and sentence.says(r"scalers?|(?:which|best|choice of) scaling"):
        return ["standard", "minmax", "robust"]
    if sentence.says(r"which|best|optimal|how (?!much)\w+|way|choice|strateg\w+|methods?"):
        return list(_WAYS.get(setting, ()))
    return []


def _asks_for_the_opposite(setting: str, step: Step, sentence: GoalSentence) -> bool:
    """As "fewer trees" does, where the value to try is more than the default."""
    size = _MORE if setting in _TRIED_IS_LESS else _LESS
    return sentence.precedes(f"(?:{size})(?: the)?(?: number of| tree| max)?", step) or bool(
        re.match(rf"(?:{size})\b", sentence.text[step.start : step.end])
    )


def _is_list_of_remedies(setting: str, values: list[object], sentence: GoalSentence) -> bool:
    """As in "do class weights or SMOTE help?", where doing nothing is the rival left unsaid."""
    is_remedy = setting in ("imbalance", "calibration", "scaling", "transform")
    is_duel = sentence.says(
        "than|beats?|outperforms?|vs|better|more|over|compared"
    ) and not sentence.says("no|none|nothing")
    return is_remedy and "none" not in values and not is_duel
