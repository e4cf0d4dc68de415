"""A sentence of a goal. What is understood is struck out, so that the rest can be checked."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from evigraph_actors.studies.table.goals.vocabulary import Changes

T = TypeVar("T")

BETTER = (
    r"improv\w+|help\w*|better|beats?|outperforms?|superior|benefi\w+|boosts?|wins?|enhances?|"
    r"(?<!as )good|useful|worth\w*|pays? off|gains?|advantage\w*|aids?|stronger|more accurate\w*"
)
WORSE = (
    r"hurt\w*|harm\w*|wors(?:e|en\w*)|degrad\w+|damag\w+|deteriorat\w+|suffers?|underperforms?|"
    r"inferior|los[et]s?|losing|costs?|sacrific\w+|behind|hinders?|impairs?|weak(?:er|"
    r"ens?)|detrimental|ruins?|kills?|tanks?|defeated by|"
    r"(?:beaten|outperformed) by|bad (?:for|idea)|"
    r"less (?:accurate\w*|good|well|effective|useful|important|predictive|informative)"
)
UP = r"higher|greater|larger|bigger|more|rais\w+|increas\w+|rises?|(?:go(?:es)? |(?<=‡ ))up|above"
DOWN = (
    r"diminish\w*|shrinks?|lower\w*|smaller|less|reduc\w+|decreas\w+|cuts?|drops?|falls?|"
    r"(?:go(?:es)? |(?<=‡ ))down|below|fewer"
)
PIVOT = (
    r"than|vs|beats?|outperforms?|over|against|instead of|compared? (?:to|with)|"
    r"(?:superior|inferior|preferable|relative|los[et]s?) to|"
    r"as (?:good|well|accurate\w*|sensitive|precise|‡+) as"
)
"""Words that stand between the two sides of a comparison."""
GOING_WITHOUT = (
    r"(?:(?<!with and )(?<!with or )(?<!with vs )without|no|not|neither|skip\w*|omit\w*|remov\w+|"
    r"drop\w*)(?: (?:using|doing|any|either|feature))*"
)
FIXED = r"fix(?:ed|ing)?|held|hold(?:ing)?"
"""Words that give a setting one value in all arms."""

_AFTER_A_PIVOT = rf"\b(?:{PIVOT})(?: (?!do|is\b|would|will|can)[\w§]+){{0,5}} $"
_NOT_THE_NEW = r"(?: (?!(?:with|to|by|for)\b)[\w§]+){0,3} $"
_COUNTS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_COUNTED = (
    r"(?= (?:\w+ )?(?:neighbou?rs?|trees|components?|features|dimensions|layers?|points?)\b|"
    r" per ?cent)"
)
_REWRITES = {
    r"(?<=\d),(?=\d{3}\b)": "",
    r"\bcan(?:not|['’]t)": "can not",
    r"\bwon['’]t": "will not",
    r"n['’]t\b": " not",
    r">=?|≥": " above ",
    r"<=?|≤": " below ",
    r"[&+]": " and ",
    r"\bw/o\b": "without",
    r"\bw/": "with ",
    r"(?<!\de)-|[_/‐–—\"“”`*()\[\]{}=:]|['’](?:s|d|m|ve|re|ll)\b|['‘’]": " ",
    r"(?<=\w\w)([iy])z(?=e|ing|ation)(?<!siz)": r"\1s",
    r"neighbor": "neighbour",
    r"r\^2|r²": "r2",
    r"\bv(?:ersu)?s\b\.?": "vs",
    r"\s*(?:%|per ?cent(?:age)?) points?|(?<=\d) ?(?:pp|pts?|points?)\b": " points",
    r"\s*(?:%|per ?cent\b)": "%",
    r"\bhalf a point\b": "0.5 points",
    r"\b(within|by|than) a point\b": r"\1 1 points",
    r"\b(?:half(?: of)?|halving|halve)\b": "50%",
    r"\ba quarter\b": "25%",
    r"\ba third(?= of)": "33.3%",
    r"\ba tenth\b": "10%",
    r"[,?!;]|\.(?!\w)": " , ",
    r"\s+": " ",
    r"(?<!log )\braw(?= (?:features|inputs|ones))(?=.*(?:scal|standardis|normalis))": "unscaled",
    r"\ball (?:\d+|three|four|five|six|ten|\w+teen|\w+ty) ": "all ",
    r"(kernel\b.*\blinear) one": r"\1 kernel",
    r"\b(\d+) (?:nn|nearest neighbours?)\b": r"knn with \1 neighbours",
    r"\b(linear|logistic|regression|forest|tree|knn|bayes) baseline\b": r"\1",
    (
        r"\b(?:catch|find|detect|identify) ((?:\w+ ){0,2}[\d.]+%) of(?: the| all)? \w+"
    ): r"get recall \1",
    (
        r"^(?!.*(?:pca|"
        r"component))(.*)\bexplains? ((?:\w+ ){0,2}[\d.]+%) of(?: the)? variance"
    ): r"\1get r2 \2",
    r"([\d.]+%)(?: of(?: the)? \w+)? (?:right|correct(?:ly)?)\b": r"\1 accuracy",
    r"((?:forest|of trees)\b.* single) one\b": r"\1 tree",
    r"\bfewer false negatives\b": "higher recall",
    r"\b(?:decision )?stumps?\b": "decision tree of depth 1",
}


class BeyondError(Exception):
    """The goal asks for something that code cannot build from the catalogue."""


@dataclass(frozen=True)
class Mention(Generic[T]):
    start: int
    end: int
    value: T


Step = Mention[tuple[str, object]]
"""A setting and its value: None where the goal gives none, `OFF` where it goes without."""
OFF = "off"


@dataclass(frozen=True)
class Amount:
    number: float
    unit: str
    """`%`, ` points`, or empty."""
    words: str
    """All that was said of it, such as "at least 80%"."""


@dataclass
class GoalSentence:
    text: str
    rest: str
    """The text with marks for what is understood: § a model or step, ¤ a column, ◊ the target,
    ‡ a metric, # a number."""
    models: list[Mention[Changes]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    columns: list[Mention[tuple[str, ...]]] = field(default_factory=list)
    metrics: list[Mention[str]] = field(default_factory=list)
    margin: Amount | None = None
    tolerance: Amount | None = None
    threshold: Amount | None = None
    absent: Changes = field(default_factory=dict)
    """The value that each step which is `OFF` goes without, where the sentence names it."""
    is_denied: bool = False
    other_target: str | None = None
    """A column other than the target that the sentence would have predicted."""
    guesses: list[str] = field(default_factory=list)

    def words(self, mention: Mention[T]) -> str:
        return self.text[mention.start : mention.end]

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", self.text))

    def still_says(self, pattern: str) -> bool:
        """Outside of what is understood, such as the "than" of "less than 80%"."""
        return bool(re.search(rf"\b(?:{pattern})\b", self.rest))

    def precedes(self, pattern: str, mention: Mention[T]) -> bool:
        articles = r"(?:(?:an?|the|some|any|its|their|plain|simple) )*"
        return bool(re.search(rf"\b(?:{pattern}) {articles}$", self.text[: mention.start]))

    def between(self, pattern: str, mentions: list[Mention[T]]) -> bool:
        start, end = min(m.end for m in mentions), max(m.start for m in mentions)
        return bool(re.search(rf"\b(?:{pattern})\b", self.rest[start:end]))

    def is_rival(self, mention: Mention[T]) -> bool:
        """It is the yardstick, as B is in "A beats B" and in "replace B with A"."""
        leaving = r"replac\w+|swap\w*" + "|from" * self.says(r"from (?:\S+ ){1,4}to")
        before = self.rest[: mention.start]
        return bool(re.search(rf"{_AFTER_A_PIVOT}|\b(?:{leaving}){_NOT_THE_NEW}", before))

    def take(
        self, pattern: str, value: T, mark: str = "§", but: Container[str] = ()
    ) -> Iterator[Mention[T]]:
        for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", self.rest):
            if found[0] not in but:
                self.strike(*found.span(), mark)
                yield Mention(found.start(), found.end(), value)

    def add_column(self, found: re.Match[str], names: tuple[str, ...]) -> None:
        self.strike(*found.span(), "¤")
        self.columns.append(Mention(*found.span(), names))

    def release(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + self.text[start:end] + self.rest[end:]

    def strike(self, start: int, end: int, mark: str) -> None:
        self.rest = self.rest[:start] + mark * (end - start) + self.rest[end:]


def normalised(text: str) -> str:
    """In lower case and British spelling, with spaces for hyphens and commas for all stops."""
    text = text.lower()
    for count, word in enumerate(_COUNTS, 1):
        text = re.sub(rf"\b{word}{_COUNTED}", str(count), text)
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text.strip(" ,")
