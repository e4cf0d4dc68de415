"""What a sentence of a goal mentions. Each mention is struck out, so the rest can be checked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from evigraph_actors.tables.goals import vocabulary
from evigraph_actors.tables.goals.limits import BEYOND, ORDINARY
from evigraph_actors.tables.goals.vocabulary import Changes
from evigraph_events.study import Table

T = TypeVar("T")

NUMBER = r"(?<![\w.])(\d*\.?\d+(?:e-?\d+)?)(%| points)?(?!\w)"
_COUNTS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_REWRITES = {
    r"(?<=\d),(?=\d{3}\b)": "",
    r"(?<!\de)-|[_/‐–—\"“”`*()\[\]=:]|['’]s\b": " ",
    r"(?<=\w\w)([iy])z(?=e|ing|ation)(?<!siz)": r"\1s",
    r"neighbor": "neighbour",
    r"r\^2|r²": "r2",
    r"\bv(?:ersu)?s\b\.?": "vs",
    (
        r"\s*(?:%|per ?cent(?:age)?) points?|\s*\b(?:pp|points?)\b(?<=\d points)|"
        r"(?<=\d) ?(?:pp|point)\b"
    ): " points",
    r"\s*(?:%|per ?cent\b)": "%",
    r"\b(?:half(?: of)?|halving)\b": "50%",
    r"\ba quarter\b": "25%",
    r"\ba third(?= of)": "33.3%",
    r"\ba tenth\b": "10%",
    r",": " , ",
    r"\s+": " ",
    r"(?<!log )\braw(?= (?:features|inputs|ones))(?=.*(?:scal|standardis|normalis))": "unscaled",
    r"\ball \d+ ": "all ",
    r"(kernel\b.*\blinear) one": r"\1 kernel",
    r"(train\w* on (?:only |just )?[\d.]+%) of the (?!training)\w+": r"\1 of the rows",
    r"\b(\d+) (?:nn|nearest neighbours?)\b": r"knn with \1 neighbours",
}
_COUNTED = r"(?= (?:\w+ )?(?:neighbours?|trees|components?|features|dimensions|layers?|points?)\b)"

_ARTICLES = r"(?:(?:an?|the|some|plain|simple) )*"
_AFTER_A_VERB_OF_METHOD = (
    r"(?:than|vs|against|beats?|outperforms?|compared? (?:to|with)|compare|using|adding|applying|"
    r"use|via|measured by|terms of|helps?|improves?|dropping|removing|without|"
    rf"instead of) {_ARTICLES}$"
)
_AFTER_A_METHOD = rf"§ +(?:(?:,|and|or|with|plus|as well as) )+{_ARTICLES}$"
_WHERE_A_METRIC_GOES = (
    r"(?:§|better|best|worse) (?:on|by|in|under) (?:(?!the|th[ei]s|our|my)[a-z]+(?<!ing) )?$"
)
_IN_A_PROVISO = r"\b(?:if|when|once|after) .*\b(?:is|are|were|been|gets?) $"
_SUBJECT = r"\w+ing\b|(?:\w+ ){0,2}(?:\w+[^s\W]s\b|data|table|¤|prediction|classification)"
_BEFORE_A_METHOD_NOUN = (
    r" (?:§|(?:regression|networks?|nets?|loss|score|index|sampling|transform\w*|selection|"
    r"distance|learning|algorithm|method)\b|(?:,|and|or|vs) §)"
)
_BEFORE_A_VERB_OF_METHOD = (
    r" (?:helps?|improves?|beats?|outperforms?|hurts?|matters?|better|worth)\b"
)
_COLUMN_CUES = ("does", "is", "and", ",", "from", "only", "without", "drop", "ing", "ing the")
_TREATING = r"imput\w+|fill\w*|handl\w+|deal\w*|treat\w*"
_PREDICTING = r"predict\w*|classify\w*|estimat\w+|identify\w*|detect\w*|spot\w*|forecast\w*"


class BeyondError(Exception):
    """The goal asks for something that code cannot build from the catalogue."""


@dataclass(frozen=True)
class Mention(Generic[T]):
    start: int
    end: int
    value: T


@dataclass(frozen=True)
class Amount:
    number: float
    unit: str
    """`%`, ` points`, or empty."""


@dataclass
class Sentence:
    text: str
    rest: str
    """The text, with each mention struck out as § or, for a column, as ¤."""
    models: list[Mention[Changes]] = field(default_factory=list)
    steps: list[Mention[tuple[str, object]]] = field(default_factory=list)
    columns: list[Mention[tuple[str, ...]]] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """Words that are neither ordinary nor the table's. They are taken to be about its subject."""
    names_table: bool = False
    margin: Amount | None = None
    tolerance: Amount | None = None
    threshold: Amount | None = None

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", self.text))

    def precedes(self, pattern: str, mention: Mention[T]) -> bool:
        return bool(re.search(rf"\b(?:{pattern}) {_ARTICLES}$", self.text[: mention.start]))

    def take(self, pattern: str, value: T, mark: str = "§") -> Iterator[Mention[T]]:
        for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", self.rest):
            self.strike(found, mark)
            yield Mention(found.start(), found.end(), value)

    def strike(self, found: re.Match[str], mark: str = "§") -> None:
        self.rest = self.rest[: found.start()] + mark * len(found[0]) + self.rest[found.end() :]


def normalised(text: str) -> str:
    text = text.lower()
    for count, word in enumerate(_COUNTS, 1):
        text = re.sub(rf"\b{word}{_COUNTED}", str(count), text)
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text.strip()


def scan(words: str, table: Table) -> Sentence:
    text = normalised(words).strip("?!.; ")
    # Patterns know the target by that word, wherever a transform of it is meant.
    target = "|".join(map(re.escape, _spellings(table.target)))
    text = re.sub(
        rf"\b((?:log\w*|root|sqrt|transform\w*) (?:of |the )*)(?:{target})s?\b", r"\1target", text
    )
    sentence = Sentence(text, text)
    names = [*(column.name for column in table.features), *table.left_out, table.target]
    spellings = sorted(((s, n) for n in names for s in _spellings(n)), key=lambda p: -len(p[0]))
    _take_columns(sentence, [pair for pair in spellings if " " in pair[0]], table)
    own = {word for spelling, _ in spellings for word in spelling.split()}
    for found in re.finditer(rf"\b(?:{BEYOND})\b", sentence.rest):
        if not {found[0], found[0].rstrip("s")} & own:
            raise BeyondError(f'"{found[0]}" is not in the catalogue')
    _take_catalogue(sentence, own)
    _take_columns(sentence, spellings, table)
    for pattern, kind in vocabulary.KINDS.items():
        of_kind = tuple(column.name for column in table.features if column.kind == kind)
        sentence.columns += sentence.take(pattern, of_kind, "¤")
    for word in sorted(own - set(_spellings(table.target)[0].split())):
        if len(word) > 3 and not is_ordinary(word):
            having = tuple(c.name for c in table.features if word in _spellings(c.name)[0].split())
            parts = sentence.take(re.escape(word), having, "¤") if having else ()
            sentence.columns += (part for part in parts if not sentence.precedes(_PREDICTING, part))
    _take_abbreviated_column(sentence, table)
    if (sentence.columns or len(sentence.models) > 1) and not sentence.says(_TREATING):
        # "Missing" then only describes the table.
        sentence.steps = [step for step in sentence.steps if step.value != ("imputation", None)]
    _refuse_another_target(sentence, table)
    strength = "C" if table.problem == "classification" else "alpha"
    sentence.steps = [
        replace(step, value=(strength, None)) if step.value[0] == "strength" else step
        for step in sentence.steps
    ]
    _take_numbers(sentence)
    _refuse_unknown_methods(sentence, words, own | set(_spellings(table.name)[0].split()))
    sentence.models.sort(key=lambda mention: mention.start)
    sentence.steps.sort(key=lambda mention: mention.start)
    return sentence


def is_ordinary(word: str) -> bool:
    stem = re.sub(r"(?:ing|ed|es|s|ly|er|est)$", "", word)
    return len(word) < 3 or bool(
        {word, word[:-1], stem, stem + "e", stem[:-1], stem[:-1] + "y"} & ORDINARY
    )


def _spellings(name: str) -> list[str]:
    plain = re.sub(r"\(.*?\)|\.csv$", "", name) or name
    forms = (re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", plain), plain, name)
    return [form for form in dict.fromkeys(map(normalised, forms)) if form] or [name]


def _take_columns(sentence: Sentence, spellings: list[tuple[str, str]], table: Table) -> None:
    for spelling, name in spellings:
        if len(spelling) > 2 or spelling not in ORDINARY:
            named: tuple[str, ...] = (name,)
            pattern = f"{re.escape(spelling)}s?"
            if spelling in ORDINARY and name != table.target:
                # A column may be called "model" or "class"; the word alone does not mean it.
                cues = "|".join(f"(?<={cue} )" for cue in _COLUMN_CUES)
                pattern = f"(?:{cues}){pattern}|{pattern}(?= (?:column|feature|variable|field))"
            found = list(sentence.take(pattern, named, "¤"))
            sentence.columns += found if name != table.target else ()


def _take_catalogue(sentence: Sentence, own: set[str]) -> None:
    for pattern, metric in vocabulary.METRICS.items():
        if list(sentence.take(pattern, metric)):
            sentence.metrics.append(metric)
    for pattern, step in vocabulary.STEPS.items():
        sentence.steps += sentence.take(pattern, step)
    for pattern, model in vocabulary.MODELS.items():
        sentence.models += sentence.take(pattern, model)
    if sentence.says(r"imput\w+|fill\w*|missing|gaps|blanks"):
        for pattern, filler in vocabulary.FILLERS.items():
            sentence.steps += sentence.take(pattern, ("imputation", filler))
    for pattern, setting in vocabulary.TOPICS.items():
        for topic in sentence.take(pattern, (setting, None)):
            word = sentence.text[topic.start : topic.end]
            if word in own and len(word) > 1 and not sentence.says(r"trees?|max\w*|\d+"):
                sentence.rest = sentence.rest[: topic.start] + word + sentence.rest[topic.end :]
            else:
                sentence.steps.append(Mention(topic.start, topic.end, (setting, None)))


_NUMERIC = {
    "learning_rate", "n_estimators", "n_neighbors", "hidden_layers", "hidden_units", "max_depth",
    "min_samples_leaf", "C", "alpha", "polynomial", "pca", "select", "train_fraction",
}  # fmt: skip
_BOUND = r"(?:at least|more than|over|above|below|under|less than|at most|exceeds?|reach(?:es)?)"


def _take_numbers(sentence: Sentence) -> None:
    """A number is a margin, a threshold, or a value of the nearest setting that takes one."""

    def amount(pattern: str) -> Amount | None:
        if found := re.search(pattern, sentence.rest):
            sentence.strike(found, "#")
            return Amount(float(found[1]), found[2] or "")
        return None

    settings = [step for step in sentence.steps if step.value[0] in _NUMERIC]
    sentence.margin = amount(rf"\bby (?:{_BOUND} )?{NUMBER}") or amount(
        rf"{NUMBER}(?= (?:better|higher|lower|worse|more accurate))" if not settings else "$^"
    )
    sentence.tolerance = amount(rf"\b(?:within|los\w+ (?:\w+ )?(?:more|less) than) {NUMBER}")
    if sentence.metrics:
        tail = r"(?! (?:of |§))" if settings else ""
        sentence.threshold = amount(rf"\b{_BOUND} (?:an? §+ of )?{NUMBER}{tail}") or amount(
            rf"§ of {NUMBER}" if not settings else "$^"
        )
    for found in re.finditer(NUMBER, sentence.rest):
        number, is_share = float(found[1]), found[2] == "%"
        takers = [s for s in settings if not is_share or s.value[0] in ("pca", "train_fraction")]
        if not takers:
            continue
        near = min(takers, key=lambda s: max(s.start - found.end(), found.start() - s.end))
        setting = near.value[0]
        if setting == "train_fraction" and not is_share and number > 1:
            setting = "train_rows"
        number = number / 100 if is_share else number
        value = int(number) if number.is_integer() else number
        sentence.strike(found, "#")
        sentence.steps.append(Mention(found.start(), found.end(), (setting, value)))


def _take_abbreviated_column(sentence: Sentence, table: Table) -> None:
    """As "including passenger class" means `pclass`, where nothing else could be meant."""
    cue = r"\b(?:add|includ|know|drop|remov|without)\w*((?: \w+){1,3})"
    if sentence.steps or sentence.columns or not (found := re.search(cue, sentence.rest)):
        return
    for word in found[1].split():
        names = [
            c.name
            for c in table.features
            if c.name.lower().endswith(word)
            or (len(c.name) > 3 and word.startswith(c.name.lower()))
        ]
        if len(word) > 3 and len(names) == 1:
            sentence.columns += sentence.take(rf"(?:(?!{cue})\w+ )?{word}", (names[0],), "¤")


def _abbreviates(short: str, word: str) -> bool:
    return len(short) > 2 and bool(re.fullmatch(".*".join(map(re.escape, short)), word))


def _is_plural_before(word: str, after: str) -> bool:
    """A plural does not modify the term that follows it: "missed cancers (recall)"."""
    return after.startswith(" §") and bool(re.search("[^sui]s$", word))


def _refuse_another_target(sentence: Sentence, table: Table) -> None:
    for column in sentence.columns:
        is_passive = sentence.text[column.end :].startswith((" be predicted", " predictable"))
        if len(column.value) == 1 and (is_passive or sentence.precedes("predict(?:ing)?", column)):
            raise BeyondError(
                f'it predicts "{column.value[0]}", and the target is "{table.target}"'
            )


def _refuse_unknown_methods(sentence: Sentence, words: str, own: set[str]) -> None:
    """An unknown word may be about the table's subject, unless it stands where a method would."""
    rest = sentence.rest
    coined = {word.lower() for word in re.findall(r"\b\w+[A-Z]\w*", words) if not words.isupper()}
    stems = {known[:5] for known in own if not is_ordinary(known)}
    for found in re.finditer(r"[^\W\d]\w*", rest):
        word = found[0]
        if is_ordinary(word) or word[:5] in stems:
            continue
        sentence.unknown.append(word)
        before, after = re.sub("§+", "§", rest[: found.start()]), rest[found.end() :]
        is_placed = (
            re.search(_AFTER_A_VERB_OF_METHOD, before)
            or re.search(_AFTER_A_METHOD, before)
            or (before.endswith("§ ") and re.match(r" (?:better|worse|best)\b", after))
            or (re.search(_IN_A_PROVISO, before) and word.endswith("ed"))
            or (re.search(_WHERE_A_METRIC_GOES, before) and not re.match(_SUBJECT, word + after))
            or (re.match(_BEFORE_A_METHOD_NOUN, after) and not _is_plural_before(word, after))
            or (re.match(_BEFORE_A_VERB_OF_METHOD, after) and not re.search("[§¤]", before))
        )
        is_placed = is_placed and not before.endswith((" more ", " fewer "))
        is_hint = any(re.fullmatch(hint, word) for hint in vocabulary.HINTS.values())
        if word in coined or (is_placed and not is_hint and not word.endswith("ly")):
            raise BeyondError(f'"{word}" is neither in the catalogue nor a column of the table')
    sentence.names_table = any(word[:5] in stems for word in sentence.text.split()) or any(
        _abbreviates(short, word) for short in own for word in sentence.unknown
    )
