"""From a goal to its comparisons. Every part of the goal is accounted for, or it is refused."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence

import pydantic

from evigraph_actors.tables.comparisons import Comparison
from evigraph_actors.tables.goals import vocabulary
from evigraph_actors.tables.goals.arms import contests
from evigraph_actors.tables.goals.mentions import (
    NUMBER,
    Amount,
    BeyondError,
    Mention,
    Sentence,
    is_ordinary,
    scan,
)
from evigraph_actors.tables.goals.settings import Contest
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import Recipe

LONGEST_GOAL = 2000
Chooser = Callable[[str, Sequence[str]], str | None]
"""Picks which of some settings a question is about, if any."""

_ASKING = (
    r"(?:does|do|is|are|can|could|would|will|should|which|what|how|whether|compare|"
    r"test|check|find|determine|evaluate|see|tell|investigate|measure|rank)\b"
)
_BREAK = (
    r"(?<=[?!;])\s+|(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)\.\s+|,? (?:and|but)(?: also|"
    rf" then)?,? (?={_ASKING})"
)
_HARM = r"hurts?|harms?|worse|degrades?|suffers?|underperforms?|less accurate"
_LOSS = (
    r"los[et]|losing|loss|costs?|as (?:well|good|accurate\w*)|enough|get away|keep|"
    r"retain\w*|matters?|need\w*|affects?|how much"
)
_UNITLESS = ("rmse", "mse", "mae", "log_loss", "fit_seconds")


def read(goal: str, table: Table, metric: str, choose: Chooser) -> list[Comparison[Recipe]]:
    """`metric` decides where the goal names none. Raises `BeyondError`."""
    if len(goal) > LONGEST_GOAL:
        raise BeyondError(f"it is longer than {LONGEST_GOAL} characters")
    found: list[Comparison[Recipe]] = []
    earlier: Sentence | None = None
    overall = scan(goal, table).metrics
    for words in _questions(goal, table):
        sentence = scan(words, table)
        if stray := re.search(rf"{NUMBER}(?! [a-z]+s\b)", sentence.rest):
            raise BeyondError(f'it is not clear what "{stray[0]}" sets')
        if earlier and not sentence.models and (sentence.steps or sentence.columns):
            sentence.models = [Mention(-2, -2, model.value) for model in earlier.models]
        try:
            rivalries = _contests(sentence, words, table, choose)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            raise BeyondError(f"{fault['loc'][0]} cannot be {fault['input']}") from error
        for name in _metrics(sentence.metrics or overall, sentence, rivalries, table) or [metric]:
            found += _comparisons(sentence, rivalries, name)
        earlier = sentence
    return list(dict.fromkeys(found))


def _questions(goal: str, table: Table) -> list[str]:
    """Each question, with the background before it and any "Is that so?" after it."""
    questions: list[str] = []
    background = ""
    parts = [part for part in re.split(_BREAK, goal.strip(), flags=re.I) if part.strip()]
    for part in parts:
        sentence = scan(part, table)
        has_content = _has_content(sentence) or bool(_hinted(sentence))
        if not (part.endswith("?") or re.match(_ASKING, sentence.text) or sentence.says("whether")):
            background += f"{part} , "
        elif has_content:
            stated = scan(background, table)
            refers_back = sentence.says("that|this|it") and not (sentence.steps or sentence.columns)
            is_needed = (
                refers_back
                or stated.models
                or any(step.value[1] is not None for step in stated.steps)
            )
            questions.append(background * bool(is_needed) + part)
            background = ""
        elif background or not questions:
            questions.append(background + part)
            background = ""
        elif not all(map(is_ordinary, re.findall(r"[a-z]+", sentence.rest))):
            raise BeyondError(f'"{part}" asks for nothing that the catalogue has')
    stated = scan(background, table)
    if questions and (_has_content(stated) or stated.margin or stated.metrics):
        questions[-1] += f" , {background}"
    return questions or [goal]


def _has_content(sentence: Sentence) -> bool:
    asks = "|".join([vocabulary.ANY_MODEL, vocabulary.EACH_COLUMN, vocabulary.PREDICTABLE])
    return bool(sentence.models or sentence.steps or sentence.columns) or sentence.says(asks)


def _hinted(sentence: Sentence) -> list[str]:
    return [
        setting
        for setting, hint in vocabulary.HINTS.items()
        if re.search(rf"\b(?:{hint})\b", sentence.rest)
    ]


def _contests(sentence: Sentence, words: str, table: Table, choose: Chooser) -> list[Contest]:
    is_duel = len({str(model.value) for model in sentence.models}) > 1
    if not sentence.steps and not is_duel and (hinted := _hinted(sentence)):
        if setting := choose(words, hinted):
            sentence.steps.append(Mention(0, 0, (setting, None)))
        elif not sentence.columns:
            raise BeyondError(f'it is not clear what "{words}" would vary')
    if _may_be_about_something_else(sentence):
        raise BeyondError(
            f'"{" ".join(sentence.unknown)}" is not in the catalogue, and names no column'
        )
    found = contests(sentence, table)
    if not found or any(len(contest.arms) < 2 for contest in found):
        raise BeyondError(f'"{words}" asks for no comparison that the catalogue has')
    return found


def _may_be_about_something_else(sentence: Sentence) -> bool:
    """With no estimator named, several unknown words could be one, or another subject."""
    if sentence.models or sentence.names_table or len(sentence.unknown) < 2:
        return False
    first, second = map(re.escape, sentence.unknown[:2])
    is_object = sentence.says(rf"(?:for|to|in) (?:an? )?{first} (?:\w+ )?{second}")
    is_subject = sentence.says(
        rf"{first} (?:\w+ ){{0,2}}(?:diagnosis|prediction|classification|detection|data\w*|risk)"
    )
    return (is_object and not is_subject) or not (sentence.steps or sentence.columns)


def _metrics(
    named: list[str], sentence: Sentence, rivalries: list[Contest], table: Table
) -> list[str]:
    # Of a quantity, "accuracy" is loose talk for a small error.
    if table.problem == "regression":
        named = ["rmse" if name == "accuracy" else name for name in named]
    elif not named and any(contest.setting == "calibration" for contest in rivalries):
        return ["brier"]
    elif not named and any(contest.setting == "imbalance" for contest in rivalries):
        return ["recall" if sentence.says("catch|find|detect") else "balanced_accuracy"]
    if named == ["fit_seconds"] and sentence.says(rf"better|accurate\w*|{_HARM}|losing"):
        return [*named, "rmse" if table.problem == "regression" else "accuracy"]
    return named


def _comparisons(
    sentence: Sentence, rivalries: list[Contest], metric: str
) -> Iterator[Comparison[Recipe]]:
    if sentence.threshold:
        for contest in rivalries:
            yield Comparison(contest.arms[0], (), metric, _size(sentence.threshold))
    given = sentence.tolerance or sentence.margin
    amount = 0 if given is None else _size(given) * (-1 if sentence.tolerance else 1)
    is_relative = given is not None and given.unit == "%" and metric in _UNITLESS
    for contest in rivalries:
        arms = contest.arms
        if not sentence.tolerance and _expects_worse(sentence, contest, metric):
            arms = arms[::-1] if len(arms) == 2 else arms
        if len(arms) > 2 and not sentence.says("which|what|best|compare|rank|how"):
            is_remedies = getattr(arms[-1], contest.setting, None) == "none"
            pairs = (
                [(a, arms[-1]) for a in arms[:-1]]
                if is_remedies
                else [(arms[0], a) for a in arms[1:]]
            )
        elif len(arms) > 3:
            for arm in arms:
                yield Comparison(
                    arm, tuple(a for a in arms if a != arm), metric, amount, is_relative
                )
            continue
        else:
            pairs = list(itertools.combinations(arms, 2))
        for arm, rival in pairs:
            yield Comparison(arm, (rival,), metric, amount, is_relative)
    alike = len(rivalries) == 2 and rivalries[0].setting == rivalries[1].setting != "model"
    if alike and sentence.says(r"(?:more|less) (?:\w+ ){0,5}than|more$|as much"):
        first, second = rivalries[:: -1 if sentence.says("less") else 1]
        yield Comparison(
            first.arms[0], first.arms[1:2], metric, versus=(second.arms[0], second.arms[1])
        )


def _size(amount: Amount) -> float:
    return amount.number / 100 if amount.unit else amount.number


def _expects_worse(sentence: Sentence, contest: Contest, metric: str) -> bool:
    """Whether the goal's claim is that the arm it puts forward does worse."""
    if metric == "fit_seconds":
        return sentence.says("slower")
    falls = (
        r"(?:lowers?|reduces?|decreases?) (?:the )?(?:accuracy|recall|precision|f1|auc|"
        r"performance|r2)"
    )
    rises = r"(?:raises?|increases?) (?:the )?(?:error|rmse|mae|mse)"
    if sentence.says(f"{_HARM}|{falls}|{rises}") and not sentence.says(r"without \w+ing"):
        return contest.setting != "columns" or contest.is_reduction or not sentence.says(_LOSS)
    is_gain = sentence.says("improves?|helps?|better|beats?")
    return contest.is_reduction and not is_gain
