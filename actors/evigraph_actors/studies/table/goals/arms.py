"""The recipes that a sentence sets against each other."""

import re
from collections import defaultdict

from evigraph_actors.studies.table.goals import vocabulary
from evigraph_actors.studies.table.goals.columns import column_changes, of_columns
from evigraph_actors.studies.table.goals.sentence import (
    FIXED,
    OFF,
    PIVOT,
    GoalSentence,
    Mention,
    Step,
)
from evigraph_actors.studies.table.goals.settings import (
    Contest,
    of_setting,
    usual_family,
    value_of,
    with_the_step,
)
from evigraph_actors.studies.table.goals.vocabulary import Changes
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import FAMILIES_WITH, Family, Recipe

USUAL_FAMILIES: tuple[Family, ...] = ("linear", "knn", "random_forest", "gradient_boosting")

_OF_AN_EFFECT = r"help\w*|hurt\w*|harm\w*|matters?|effect|impact|affect\w*|benefi\w+|improv\w+"
_SUBSUMED = {
    "imputation": {"missing_indicators"},
    "penalty": {"C", "alpha"},
    "train_fraction": {"train_rows"},
    "encoding": {"text"},
    "polynomial": {"interactions"},
    "hidden_layers": {"hidden_units"},
}
"""A bare topic word that only introduces a more exact setting, as "missing" does an indicator."""


def contests(sentence: GoalSentence, table: Table) -> list[Contest]:
    """Nothing, where the sentence names nothing to compare."""
    steps = _meant_steps(sentence)
    is_duel = len(_distinct([model.value for model in sentence.models])) > 1
    is_between_models = is_duel or _asks_for_a_model(sentence)
    varied = _varied(steps, sentence, is_duel)
    columns = column_changes(sentence, table, has_steps=bool(steps))
    if len(columns) == 1 and is_duel and not varied and _pits_models(sentence):
        _give_to_models(columns.pop(), sentence)
    if not varied and not columns and not is_between_models:
        varied = steps
    is_shared = is_between_models and len(columns) == 1 and "only" in columns[0]
    held = [step for step in steps if step not in varied]
    shared = (columns.pop() if is_shared else {}) | _held_by(None, held, sentence, table)
    models = _distinct(
        [shared | m.value | _held_by(m, held, sentence, table) for m in sentence.models]
    )
    if not varied and not columns:
        return _between_models(sentence, models, shared)
    learners = [model for model in models if model["model"] != "baseline"]
    is_general = all(step.value[0] not in FAMILIES_WITH for step in varied)
    if not models and is_general and sentence.says(r"(?:which|all|every)(?: the)? models?"):
        models = learners = [shared | {"model": family} for family in USUAL_FAMILIES]
        sentence.guesses.append("no model is named, so the usual ones are tried")
    found = _effects(varied, columns, learners, shared, sentence, table)
    if found and len(learners) < len(models):
        chance = [Contest((contest.arms[0], Recipe(model="baseline"))) for contest in found]
        return chance if columns else found + chance
    if is_duel and len(learners) > 1 and _pits_models(sentence):
        sentence.guesses.append("it was taken to ask about both a change and the models")
        if len(found) == 2 and not columns:
            # "Does a step let A beat B?" asks whether it helps A, and whether A then wins.
            return [Contest((found[0].arms[0], Recipe.model_validate(learners[1]))), found[0]]
        return found + _between_models(sentence, learners, shared)
    return found


def _varied(steps: list[Step], sentence: GoalSentence, is_duel: bool) -> list[Step]:
    """The steps whose effect is asked for. The others describe one model, or hold for all."""

    def varies(step: Step) -> bool:
        is_owned = bool(_owner(step, sentence))
        has_rivals = len({s.value for s in steps if s.value[0] == step.value[0]}) > 1
        return (
            sentence.says("with (?:and|or|vs) without")
            or (has_rivals and not (is_duel and is_owned))
            or not (is_owned or _is_proviso(step, sentence, is_duel))
        )

    settings = {step.value[0] for step in steps if varies(step)}
    return [step for step in steps if step.value[0] in settings]


def _held_by(
    model: Mention[Changes] | None, steps: list[Step], sentence: GoalSentence, table: Table
) -> Changes:
    return {s.value[0]: value_of(*s.value, table) for s in steps if _owner(s, sentence) is model}


def _effects(
    varied: list[Step],
    columns: list[Changes],
    learners: list[Changes],
    shared: Changes,
    sentence: GoalSentence,
    table: Table,
) -> list[Contest]:
    """Each change against its absence for each learner, or two changes against each other."""
    values: dict[str, list[object]] = defaultdict(list)
    for setting, value in dict.fromkeys(step.value for step in varied):
        values[setting].append(value)
    found = [
        of_setting(setting, given, model, sentence, table)
        for setting, given in values.items()
        for model in learners or [shared | {"model": usual_family(setting)}]
    ]
    if len(values) > 1 and all(given == [OFF] for given in values.values()):
        return _without_all(found, len(values))
    if len(found) == len(values) == 2 and sentence.between(f"{PIVOT}|or", varied):
        first, second = map(with_the_step, found)
        return [Contest((first, second.changed({"model": first.model})), "step")]
    if len(values) > 1 and not sentence.between("or", varied):
        sentence.guesses.append("its steps are tested one at a time")
    if len(found) == len(columns) == 1 and sentence.says("beats?|than|vs|or"):
        arm, setting = found[0].arms[0], found[0].setting
        rival = arm.changed({setting: Recipe.model_fields[setting].default} | columns[0])
        is_rival_first = sentence.is_rival(varied[0])
        return [Contest((rival, arm) if is_rival_first else (arm, rival), "columns")]
    for model in learners or [shared | {"model": "random_forest"}]:
        found += of_columns(columns, Recipe.model_validate(model), sentence)
    return found


def _without_all(found: list[Contest], settings: int) -> list[Contest]:
    """In "without scaling or PCA", one arm lacks both and the other has both."""
    learners = len(found) // settings
    joined = []
    for first in range(learners):
        own = found[first::learners]
        arms = (
            own[0].arms[side].changed({c.setting: getattr(c.arms[side], c.setting) for c in own})
            for side in (0, 1)
        )
        joined.append(Contest(tuple(arms), "step", own[0].is_reduction))
    return joined


def _give_to_models(change: Changes, sentence: GoalSentence) -> None:
    """In "does A without x beat B" the change is A's. Said before or after both, it is shared."""
    start = sentence.columns[0].start
    before = [model for model in sentence.models if model.end < start]
    owners = before[-1:] if 0 < len(before) < len(sentence.models) else sentence.models
    sentence.models = [
        Mention(m.start, m.end, m.value | change) if m in owners else m for m in sentence.models
    ]


def _distinct(models: list[Changes]) -> list[Changes]:
    return [model for index, model in enumerate(models) if model not in models[:index]]


def _meant_steps(sentence: GoalSentence) -> list[Step]:
    exact = {setting for setting, value in (s.value for s in sentence.steps) if value is not None}
    if len(sentence.models) > 1:
        exact |= {setting for model in sentence.models for setting in model.value}
    if "tuned" in exact:
        exact |= set(FAMILIES_WITH)
    return [
        step
        for step in sentence.steps
        if step.value[1] is not None
        or not exact & {step.value[0], *_SUBSUMED.get(step.value[0], ())}
        or _stands_against_its_absence(step, sentence)
    ]


def _stands_against_its_absence(topic: Step, sentence: GoalSentence) -> bool:
    """As "scaling" does in "is scaling better than no scaling?"."""
    exact = [s for s in sentence.steps if s.value[0] == topic.value[0] and s.value[1] is not None]
    is_absence = [step.value[1] for step in exact] in ([OFF], ["none"], ["drop_rows"])
    return is_absence and sentence.between(f"{PIVOT}|or", [topic, *exact])


def _is_proviso(step: Step, sentence: GoalSentence, is_duel: bool) -> bool:
    """It holds for all arms: "after scaling, ...", "with 100 rows, does A beat B?"."""
    if is_duel and _pits_models(sentence):
        cue = r"(?:with|without|on|using|use|after|once|when|given|if)(?: (?:\w+ ){0,2}\w+)?"
        return sentence.precedes(cue, step)
    return sentence.precedes("after|once|when|given", step) or _is_fixed(step, sentence)


def _is_fixed(step: Step, sentence: GoalSentence) -> bool:
    """As k is in "k fixed at 7", and in "at k = 7, is one distance better than another?"."""
    if sentence.precedes(rf"(?:{FIXED})(?: \w+){{0,2}}", step):
        return True
    others = [s.value for s in _meant_steps(sentence) if s.value[0] != step.value[0]]
    has_other_rivals = len(dict(others)) < len(set(others))
    is_asked_about = re.match(rf"(?: §+)* (?:{_OF_AN_EFFECT})\b", sentence.rest[step.end :])
    clause = sentence.rest[: step.start]
    is_set = re.search(r"\b(?:with|at|using|for) (?:an? )?(?:§+ (?:of |at |set to )?)?$", clause)
    is_opening = is_set and is_set.start() == 0 and not sentence.still_says(f"{PIVOT}|or")
    return bool(is_set and others and not is_asked_about and (has_other_rivals or is_opening))


def _owner(step: Step, sentence: GoalSentence) -> Mention[Changes] | None:
    """The model that a step describes: "a tuned forest", "a forest with 50 trees"."""
    last = max((model.start for model in sentence.models), default=0)
    is_alone = sum(s.value[0] == step.value[0] for s in _meant_steps(sentence)) == 1
    is_of_data = step.value[0] in ("train_fraction", "train_rows") or sentence.precedes("on", step)
    if is_of_data and is_alone and step.start > last:
        return None
    for model in sentence.models:
        between = sentence.rest[model.end : step.start] if model.end <= step.start else "?"
        follows = re.fullmatch(
            r" (?:(?:with|without|with no|on|using|of|plus|at) (?:an? |only |just |"
            r"max\w* )?)(?:§+ (?:of )?)?| §+ ",
            between,
        )
        if follows or re.fullmatch(r"(?: §+)? ", sentence.rest[step.end : model.start]):
            return model
    return None


def _asks_for_a_model(sentence: GoalSentence) -> bool:
    return not sentence.steps and sentence.says(vocabulary.ANY_MODEL)


def _pits_models(sentence: GoalSentence) -> bool:
    """Whatever the verb, two models are rivals unless they are listed or an effect is asked for."""
    pivots = r"beats?|outperforms?|(?:better|worse|accurate)(?: \S+){0,3} than|catch up|match\w*"
    is_listed = sentence.between("and", sentence.models)
    is_of_effects = sentence.says(rf"{_OF_AN_EFFECT}|(?:more|less) (?:\w+ ){{0,5}}than|more$")
    return sentence.between(pivots, sentence.models) or not (is_listed or is_of_effects)


def _between_models(
    sentence: GoalSentence, models: list[Changes], shared: Changes
) -> list[Contest]:
    baseline: Changes = {"model": "baseline"}
    learners = [model for model in models if model["model"] != "baseline"]
    if len(learners) < 2 and _asks_for_a_model(sentence):
        usual = [shared | {"model": family} for family in USUAL_FAMILIES]
        is_rival = learners and sentence.is_rival(sentence.models[0])
        others = [model for model in usual if model not in learners]
        learners = others + learners if is_rival else learners + others
    is_open = bool(
        sentence.says(vocabulary.PREDICTABLE)
        or sentence.threshold
        or (sentence.metrics and sentence.text.startswith("what "))
    )
    has_baseline = any(model["model"] == "baseline" for model in models)
    if not learners and (has_baseline or is_open):
        learners = [shared | {"model": "random_forest"}]
    arms = tuple(map(Recipe.model_validate, learners))
    if has_baseline or (len(arms) == 1 and is_open and not sentence.still_says("than|beats?|vs")):
        found = [Contest((arm, Recipe.model_validate(baseline))) for arm in arms]
        return found + [Contest(arms)] * (
            len(arms) > 1 and sentence.says("which|best|compare|rank")
        )
    return [Contest(arms)] if len(arms) > 1 else []
