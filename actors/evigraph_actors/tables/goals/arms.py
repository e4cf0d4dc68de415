"""The recipes that a sentence sets against each other."""

import re
from collections import defaultdict

from evigraph_actors.tables.goals import vocabulary
from evigraph_actors.tables.goals.columns import column_changes, of_columns
from evigraph_actors.tables.goals.mentions import Mention, Sentence
from evigraph_actors.tables.goals.settings import Contest, of_setting, usual_family, value_of
from evigraph_actors.tables.goals.vocabulary import Changes
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import FAMILIES_WITH, Family, Recipe

USUAL_FAMILIES: tuple[Family, ...] = ("linear", "knn", "random_forest", "gradient_boosting")

_SUBSUMED = {
    "imputation": {"missing_indicators"},
    "penalty": {"C", "alpha"},
    "train_fraction": {"train_rows"},
    "encoding": {"text"},
}
"""A bare topic word that only introduces a more exact setting, as "missing" does an indicator."""

Step = Mention[tuple[str, object]]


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
    columns = column_changes(sentence, table, has_steps=bool(steps))
    if len(columns) == 1 and len(plain) > 1 and not free and _pits_models(sentence):
        _give_to_models(columns.pop(), sentence)
    if not free and not columns and not is_between_models:
        free = set(values)
    shared = (
        columns.pop() if is_between_models and len(columns) == 1 and "only" in columns[0] else {}
    )
    fixed = [step for step in steps if step.value[0] not in free]
    shared = shared | {s.value[0]: value_of(*s.value, table) for s in fixed if s.start not in owned}
    models = _distinct(
        [
            shared
            | m.value
            | {s.value[0]: value_of(*s.value, table) for s in fixed if owned.get(s.start) is m}
            for m in sentence.models
        ]
    )
    if not free and not columns:
        return _between_models(sentence, models, shared)
    learners = [model for model in models if model["model"] != "baseline"]
    found = [
        of_setting(setting, values[setting], model, sentence, table)
        for setting in values
        if setting in free
        for model in learners or [shared | {"model": usual_family(setting)}]
    ]
    if "interactions" in free and "polynomial" in free:
        found = [contest for contest in found if contest.setting != "interactions"]
    if len(found) == len(columns) == 1 and sentence.says("beats?|than|vs|or"):
        base = found[0].arms[0]
        plain_base = base.changed({found[0].setting: Recipe.model_fields[found[0].setting].default})
        return [Contest((base, plain_base.changed(columns[0])), "columns")]
    for model in learners or [shared | {"model": "random_forest"}]:
        found += of_columns(columns, Recipe.model_validate(model), sentence)
    if len(learners) < len(models):
        found.append(Contest((found[0].arms[0], Recipe(model="baseline"))))
    elif len(learners) > 1 and _pits_models(sentence):
        found += _between_models(sentence, learners, shared)
    return found


def _give_to_models(change: Changes, sentence: Sentence) -> None:
    """In "does A without x beat B" the change is A's. Said before or after both, it is shared."""
    start = sentence.columns[0].start
    before = [model for model in sentence.models if model.end < start]
    owners = before[-1:] if 0 < len(before) < len(sentence.models) else sentence.models
    sentence.models = [
        Mention(m.start, m.end, m.value | change) if m in owners else m for m in sentence.models
    ]


def _distinct(models: list[Changes]) -> list[Changes]:
    return [model for index, model in enumerate(models) if model not in models[:index]]


def _meant_steps(sentence: Sentence) -> list[Step]:
    exact = {setting for setting, value in (s.value for s in sentence.steps) if value is not None}
    if "tuned" in exact:
        exact |= set(FAMILIES_WITH)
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
