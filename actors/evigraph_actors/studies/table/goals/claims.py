"""Which arm a sentence expects to do better, in what, and by how much."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from evigraph_actors.studies.table.comparisons import Comparison
from evigraph_actors.studies.table.goals.columns import GIVEN_NO
from evigraph_actors.studies.table.goals.sentence import (
    BETTER,
    DOWN,
    UP,
    WORSE,
    Amount,
    GoalSentence,
)
from evigraph_actors.studies.table.goals.settings import Contest, is_learning_curve
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import Recipe

_UNBOUNDED = ("rmse", "mse", "mae", "log_loss", "fit_seconds")
_ERRORS = (*_UNBOUNDED, "mape", "brier", "ece")
_AT_MOST = r"not|no|never|without \w+ing|at most|less than"
_A_CEILING = r"(?<!no )(?:less than|under|at most)|no more than"
_DETERMINER = r"\b(?:the|these|those|my|our|their) $"
_NEEDLESS = r"useless|redundant|unnecessary"
_CLAIMING = (
    rf"{BETTER}|{WORSE}|{UP}|{DOWN}|{_NEEDLESS}|matters?|difference|effect|need\w*|"
    r"important|necessary|predict\w*|#+"
)
_DENYING = (
    rf"(?<!or )not(?! (?:only|just|sure|know|using|§)|{GIVEN_NO} (?:the )?¤)|never|"
    r"doubt\w*|unlikely|fails? to|no way|neither(?!.*¤)|nothing(?= beats| does)|"
    r"no(?= (?:better|worse|more|less|higher|lower|help|use|gain|benefit|advantage|"
    r"difference|effect))"
)
_ASKED_IN_THE_NEGATIVE = r"(?:^|(?<=, ))(?:do|does|did|is|are|will|would|should|can|could) not"


def take_denial(sentence: GoalSentence) -> None:
    """ "A won't beat B" denies, "Won't A beat B?" asks, and two denials cancel.

    Only one that stands right before the claim is struck out, so the user is asked about others.
    """
    list(sentence.take(_ASKED_IN_THE_NEGATIVE, None, "¬"))
    sentence.is_denied = sentence.says(_NEEDLESS)
    for found in re.finditer(rf"\b(?:{_DENYING})\b", sentence.rest):
        after = sentence.rest[found.end() :]
        clause = re.split(r" (?:,|but|(?<!^ )whether|(?<!^ )if) ", after)[0]
        if re.search(rf" (?:{_CLAIMING})(?!\w)", clause):
            sentence.is_denied = not sentence.is_denied
            if re.match(rf"(?: (?:be|do|any))* (?:{BETTER}|{WORSE}|#+)(?!\w)", after):
                sentence.strike(*found.span(), "¬")


def metrics(sentence: GoalSentence, contests: list[Contest], table: Table, usual: str) -> list[str]:
    named = list(dict.fromkeys(metric.value for metric in sentence.metrics))
    settings = {contest.setting for contest in contests}
    is_precise = any(sentence.words(metric) == "precise" for metric in sentence.metrics)
    if table.problem == "regression":
        # Of a quantity, "accuracy" and "precise" are loose talk for a small error.
        loose = ("accuracy", "precision") if is_precise else ("accuracy",)
        named = list(dict.fromkeys("rmse" if name in loose else name for name in named))
    elif is_precise:
        sentence.guesses.append('"precise" was taken for the metric precision')
    elif sentence.says("(?:more|less|most|as) accurate") and not {*named} - {"fit_seconds"}:
        usual = "accuracy" if usual != "balanced_accuracy" else usual
    elif "calibration" in settings:
        usual = "brier"
    elif "imbalance" in settings:
        usual = "recall" if sentence.says("catch|find|detect") else "balanced_accuracy"
    if named == ["fit_seconds"] and sentence.says(rf"better|accurate\w*|{WORSE}"):
        named.append(usual)
    if len(named) > 1 and (sentence.margin or sentence.tolerance or sentence.threshold):
        sentence.guesses.append("its number was taken to hold for each metric")
    return named or [usual]


def claims(
    sentence: GoalSentence, contests: list[Contest], metric: str
) -> Iterator[Comparison[Recipe]]:
    if sentence.threshold:
        bound = _size(sentence.threshold, metric)
        is_denied = sentence.is_denied != _is_on_the_bad_side(sentence.threshold, metric)
        for contest in contests:
            for arm in contest.arms if contest.setting == "model" else contest.arms[:1]:
                if arm.model != "baseline":
                    yield Comparison(arm, (), metric, bound, is_denied=is_denied)
        if not (
            sentence.still_says("than|beats?|outperforms?|vs|which")
            or sentence.says("chance|baseline")
        ):
            return
    given = sentence.tolerance or sentence.margin
    size = _size(given, metric) if given else 0
    is_relative = bool(given and given.unit == "%") and (
        metric in _UNBOUNDED or sentence.says("relative(?! to)")
    )
    alike = len(contests) == 2 and contests[0].setting == contests[1].setting != "model"
    is_of_gains = alike and sentence.says(r"(?:more|less) (?:\w+ ){0,5}than|more(?= ,|$)|as much")
    is_lesser = not is_of_gains and sentence.still_says(
        r"(?:hurt|harm|help|matter)s? (?:\S+ )?less"
    )
    # To deny that one gain is the larger is not to deny either gain.
    for contest in [] if is_of_gains and sentence.is_denied else contests:
        is_worse = _expects_worse(sentence, contest, metric) != is_lesser
        # "Does not lose more than 2 points" claims a small shortfall, not a large one.
        is_shortfall = bool(sentence.tolerance or (size and is_worse and sentence.says(_AT_MOST)))
        is_denied = sentence.is_denied and not (is_shortfall and is_worse)
        # "Beats it by less than 2 points" denies the margin.
        if sentence.margin and not is_worse and re.search(_A_CEILING, sentence.margin.words):
            is_denied = not is_denied
        for arm, rivals in _pairings(sentence, contest):
            made = Comparison(arm, rivals, metric, size, is_relative, is_denied=is_denied)
            if is_shortfall:
                yield replace(made, amount=-size)
            elif is_worse and len(rivals) == 1:
                yield replace(made, arm=rivals[0], rivals=(arm,))
            else:
                yield made
    if is_of_gains:
        first, second = contests[:: -1 if sentence.says("less") else 1]
        step = -1 if _expects_worse(sentence, first, metric) else 1
        (arm, rival), (other, its_rival) = first.arms[:2][::step], second.arms[:2][::step]
        versus = (other, its_rival)
        yield Comparison(arm, (rival,), metric, versus=versus, is_denied=sentence.is_denied)


def _pairings(sentence: GoalSentence, contest: Contest) -> list[tuple[Recipe, tuple[Recipe, ...]]]:
    arms = contest.arms
    if len(arms) > 2 and is_learning_curve(contest.setting, sentence):
        return [(larger, (smaller,)) for larger, smaller in itertools.pairwise(arms)]
    if (
        len(arms) > 2
        and sentence.says(f"{BETTER}|{WORSE}|than")
        and not sentence.says("which|what|best|compare|rank|how")
    ):
        is_last_alone = getattr(arms[-1], contest.setting, None) == "none" or (
            contest.setting == "model"
            and sum(map(sentence.is_rival, sentence.models)) == 1
            and sentence.is_rival(max(sentence.models, key=lambda model: model.start))
        )
        if is_last_alone:
            return [(arm, (arms[-1],)) for arm in arms[:-1]]
        return [(arms[0], (arm,)) for arm in arms[1:]]
    if len(arms) > 3:
        return [(arm, tuple(other for other in arms if other != arm)) for arm in arms]
    return [(arm, (rival,)) for arm, rival in itertools.combinations(arms, 2)]


def _is_on_the_bad_side(threshold: Amount, metric: str) -> bool:
    """As an accuracy "below 80%" is, or an error "above 5"."""
    low, high = "below|under|less|lower|at most", "above|over|more|higher|greater|exceeds?|at least"
    bad, good = (high, low) if metric in _ERRORS else (low, high)
    return bool(re.search(rf"(?<!no )\b(?:{bad})\b|\bno (?:{good})\b", threshold.words))


def _size(amount: Amount, metric: str) -> float:
    """Of a metric that cannot pass 1, "above 90" means per cent."""
    is_share = amount.unit == "%" or (
        metric not in _UNBOUNDED and (amount.unit or amount.number > 1)
    )
    is_points_of_one = amount.unit == " points" and amount.number < 0.1
    return amount.number / 100 if is_share and not is_points_of_one else amount.number


def _expects_worse(sentence: GoalSentence, contest: Contest, metric: str) -> bool:
    """Whether the claim is that the arm put forward does worse. The metric's own words decide."""
    if metric == "fit_seconds" and sentence.says(r"slow\w*|longer|faster|quicker|speeds? up"):
        return sentence.says(r"slow\w*|longer")
    if metric == "rmse" and sentence.says("(?:more|less) precise"):
        return sentence.says("less precise")
    rest = sentence.rest
    for other in sentence.metrics:
        if other.value != metric and len({m.value for m in sentence.metrics}) > 1:
            rest = rest[: other.start] + "#" * (other.end - other.start) + rest[other.end :]
    for measure, is_error in (
        ("‡+", metric in _ERRORS),
        ("errors?|mistakes", True),
        ("performance|scores?|quality", False),
    ):
        for change, is_up in ((UP, True), (DOWN, False)):
            before = rf"\b(?:{change}) (?:(?:the|an?|its|my|our|in|test|model|prediction|[§◊]+) )*"
            after = (
                r"(?: (?:of|for)(?: the| an?)? §+)?(?: (?:is|be|gets?|"
                rf"#+))* (?:{change})\b(?! (?:the )?[§¤])"
            )
            if re.search(rf"{before}(?:{measure})|(?:{measure}){after}", rest):
                return is_up == is_error
    verdicts = re.finditer(rf"\b(?:(?P<worse>{WORSE})|{BETTER})\b", sentence.text)
    # After a determiner, as in "the good ones", a word describes. It decides last.
    for found in sorted(verdicts, key=lambda v: bool(re.search(_DETERMINER, rest[: v.start()]))):
        # A word in the name of a step or a column, as in "stronger penalty", claims nothing.
        if sentence.rest[found.start()] not in "§¤◊":
            return bool(found["worse"])
    return contest.is_reduction
