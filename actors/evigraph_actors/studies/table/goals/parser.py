"""From a goal to its comparisons, with all that was guessed or passed over on the way."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pydantic

from evigraph_actors.studies.table.comparisons import Comparison
from evigraph_actors.studies.table.goals.arms import contests
from evigraph_actors.studies.table.goals.claims import claims, metrics
from evigraph_actors.studies.table.goals.leftovers import leftovers
from evigraph_actors.studies.table.goals.mentions import scan
from evigraph_actors.studies.table.goals.numbers import take_values
from evigraph_actors.studies.table.goals.questions import hinted, questions
from evigraph_actors.studies.table.goals.sentence import (
    BETTER,
    OFF,
    PIVOT,
    WORSE,
    BeyondError,
    GoalSentence,
    Mention,
)
from evigraph_actors.studies.table.goals.settings import Contest
from evigraph_actors.studies.table.goals.spelling import corrected
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import FAMILIES_WITH, Recipe

LONGEST_GOAL = 2000


@dataclass(frozen=True)
class Reading:
    comparisons: tuple[Comparison[Recipe], ...]
    doubts: tuple[str, ...]
    """With any, the comparisons are a guess, and run only once the user confirms them."""


def read(goal: str, table: Table, metric: str) -> Reading:
    """`metric` decides where the goal names none. Raises `BeyondError`."""
    if len(goal) > LONGEST_GOAL:
        raise BeyondError(f"it is longer than {LONGEST_GOAL} characters")
    goal, corrections = corrected(goal, table)
    asked, guesses = questions(goal, table)
    doubts = [f'"{written}" was read as "{word}"' for written, word in corrections.items()]
    found: list[Comparison[Recipe]] = []
    refusals: list[str] = []
    earlier: GoalSentence | None = None
    for words in asked:
        sentence = scan(words, table)
        if earlier and not sentence.models and (sentence.steps or sentence.columns):
            sentence.models = [Mention(-2, -2, model.value) for model in earlier.models]
        try:
            made = _comparisons(sentence, table, metric)
        except BeyondError as error:
            refusals.append("; ".join([str(error), *_not_understood(sentence, table)]))
            continue
        found += made
        doubts += [*_not_understood(sentence, table), *sentence.guesses, *_unused(sentence, made)]
        doubts += ["it relates several things, which may be meant otherwise"] * _is_tangled(
            sentence
        )
        if sentence.metrics:
            metric = next((c.metric for c in made[::-1] if c.metric != "fit_seconds"), metric)
        earlier = sentence
    if not found:
        raise BeyondError(refusals[0] if refusals else "it asks for no comparison")
    doubts += (f"a question was left out: {refusal}" for refusal in refusals)
    doubts += guesses
    return Reading(tuple(dict.fromkeys(found)), tuple(dict.fromkeys(doubts)))


def _comparisons(sentence: GoalSentence, table: Table, metric: str) -> list[Comparison[Recipe]]:
    if other := sentence.other_target:
        raise BeyondError(f'it predicts "{other}", and the target is "{table.target}"')
    hints = [] if sentence.steps else hinted(sentence)
    is_of_gaps = sentence.columns and "imputation" in hints
    found = [] if is_of_gaps else _contests(sentence, table)
    is_of_a_change = sentence.says("helps?|hurts?|matters?|benefits?") and not sentence.columns
    if hints and (not found or is_of_a_change):
        setting = "imputation" if is_of_gaps else hints[0]
        sentence.steps.append(Mention(0, 0, (setting, None)))
        take_values(sentence)
        sentence.guesses.append(f"no step is named, so `{setting}` was guessed")
        found = _contests(sentence, table)
    is_bare = not (sentence.models or sentence.steps or sentence.columns)
    if not found and is_bare and sentence.says("^(?:who|which|will)"):
        sentence.guesses.append(f'it was taken to ask whether "{table.target}" can be predicted')
        found = [Contest((Recipe(model="random_forest"), Recipe(model="baseline")))]
    if not found:
        raise BeyondError("it asks for no comparison that the catalogue has")
    return [
        comparison
        for name in metrics(sentence, found, table, metric)
        for comparison in claims(sentence, found, name)
    ]


def _contests(sentence: GoalSentence, table: Table) -> list[Contest]:
    try:
        found = contests(sentence, table)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise BeyondError(f"{fault['loc'][0]} cannot be {fault['input']}") from error
    return found if all(len(set(contest.arms)) > 1 for contest in found) else []


def _not_understood(sentence: GoalSentence, table: Table) -> Iterator[str]:
    phrases: list[tuple[int, int]] = []
    for word in leftovers(sentence, table):
        is_next = phrases and phrases[-1][1] + 1 == word.start()
        phrases.append((phrases.pop()[0] if is_next else word.start(), word.end()))
    if quoted := dict.fromkeys(f'"{sentence.text[start:end]}"' for start, end in phrases):
        yield f"not understood: {', '.join(quoted)}"


def _is_tangled(sentence: GoalSentence) -> bool:
    """Patterns tell which words go together only in a sentence with one plain comparison."""
    models = sorted(sentence.models, key=lambda model: model.start)
    families = {model.value["model"] for model in models} - {"baseline"}
    is_compound = any(
        re.fullmatch(
            r" (?:(?:of|with|(?:up)?on|in(?:to)?|using|for|via|(?:and )?then|on the \w+ of) "
            r"(?:an? |the )?)?",
            sentence.text[a.end : b.start],
        )
        for a, b in itertools.pairwise(models)
    )
    # In "does A beat B with PCA?" the step may be meant for both.
    is_trailing = len(families) > 1 and any(
        step.start > models[-1].end and step.value[0] not in FAMILIES_WITH
        for step in sentence.steps
    )
    has_both_ways = sentence.still_says(BETTER) and sentence.still_says(WORSE)
    return bool(
        is_compound
        or is_trailing
        or len(re.findall(rf"\b(?:{PIVOT.replace('vs|', '')})\b", sentence.rest)) > 1
        or (sentence.columns and (sentence.steps or len(families) > 1))
        or (len({metric.value for metric in sentence.metrics}) > 1 and has_both_ways)
    )


def _unused(sentence: GoalSentence, made: list[Comparison[Recipe]]) -> Iterator[str]:
    """What was understood must also be in the study."""
    arms = [arm for comparison in made for arm in comparison.arms]
    wanted = [*sentence.models] + [
        Mention(step.start, step.end, dict([step.value]))
        for step in sentence.steps
        if step.value[1] not in (None, OFF, "unlimited")
    ]
    unused = [
        sentence.words(mention)
        for mention in wanted
        if not any(mention.value.items() <= arm.model_dump().items() for arm in arms)
    ]
    chosen = {name for arm in arms for name in (*arm.drop, *arm.only)}
    unused += (sentence.words(c) for c in sentence.columns if chosen.isdisjoint(c.value))
    return (f'"{words}" has no part in the plan' for words in unused)
