"""The phrases by which a paper may name the levels, factors and metrics of the results."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from operator import sub

from evigraph_actors.manuscript.checks import metrics
from evigraph_actors.manuscript.checks.evidence import Evidence
from evigraph_actors.manuscript.checks.words import FUNCTION_WORDS, spellings, split_name, stem

METRIC = ""
"""The slot of metrics. Every other slot is a factor."""

_SETTING = re.compile(
    r"data|task|bench|env|corpus|domain|workload|language|site|cohort|scenario|suite|problem|game"
    r"|instance|split|region|city|trace|graph|collection|station|field"
)
_BASELINE = re.compile(r"base(line)?|control|vanilla|default|none|false|off|raw|plain|placebo")
_OFF, _ON = ("false", "none", "no", "off"), ("true", "yes", "on")
_GENERIC = frozenset(
    stem(word)
    for word in """random standard model method data set dataset mean full base run learning linear
    regression classifier network net only rate size large small high low best top test train
    training search baseline time score error loss approach analysis plus weight""".split()
)
_NOT_NAMES = (
    "standard deviation, standard error, random seed, in line with, in full, on average, "
    "at the same time, over time, at a time, percentage point, confidence interval, "
    "at the cost of, at a cost, single precision, half precision, mixed precision, recall that"
)
_FACTOR_SYNONYMS = {"lr": "learning rate", "bs": "batch size", "wd": "weight decay"}


@dataclass(frozen=True)
class Name:
    slot: str
    values: tuple[str, ...]
    """What it may mean. Empty for a factor itself, and for a metric that the results lack."""
    partial: bool = False
    """One word of a longer name, which counts only where it is used as a name."""

    @property
    def key(self) -> str:
        return "M" if self.slot == METRIC else "L" if self.values else "F"


class Lexicon:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.measured = tuple(evidence.metrics)
        self.phrases: dict[str, Name | None] = {}
        self.beginnings: set[str] = set()
        self.adjectives: dict[str, Name] = {}
        self.numeric: dict[str, dict[float, str]] = {}
        self.families = {metric: metrics.family_of(metric) for metric in evidence.metrics}
        self.settings = {f for f in evidence.factors if _SETTING.search(f.lower())}
        self.baselines: dict[str, str] = {}
        self.proposed: dict[str, str] = {}
        self.used: Counter[tuple[str, str]] = Counter()
        """How often the paper names each (slot, value)."""
        for factor, levels in evidence.factors.items():
            self._add_levels(factor, levels)
        self._add_metrics()
        for factor in evidence.factors:
            self._add_factor(factor)
        for phrase in _NOT_NAMES.split(", "):
            self._set(split_name(phrase), None)
        self._add_parts()

    @property
    def subject(self) -> str | None:
        """The factor whose levels the paper compares, as methods are."""
        varied = [f for f, levels in self.evidence.factors.items() if len(levels) > 1]
        ranked = sorted(varied, key=lambda f: (f in self.settings, f in self.numeric))
        return ranked[0] if ranked else None

    def values(self, slot: str) -> tuple[str, ...]:
        return self.measured if slot == METRIC else self.evidence.factors[slot]

    def unnamed(self, slot: str) -> tuple[str, ...]:
        """What the results hold and the paper never calls by a known name."""
        return tuple(value for value in self.values(slot) if not self.used[slot, value])

    def find(self, phrase: str) -> Name | None:
        keys = sorted(spellings(split_name(phrase)))
        return next((name for key in keys if (name := self.phrases.get(key))), None)

    def teach(self, phrase: str, name: Name) -> None:
        """Add a name that overrides what the phrase meant so far."""
        words = split_name(phrase)
        for key in spellings(words):
            self.phrases.pop(key, None)
        self._set(words, name)
        if name.key == "L" and "baseline" in words:
            self.baselines[name.slot] = name.values[0]
        if name.key == "L" and {"ours", "our", "proposed"} & set(words):
            self.proposed[name.slot] = name.values[0]

    def _set(self, words: list[str], name: Name | None) -> None:
        for key in spellings(words):
            self.phrases.setdefault(key, name)
            self.beginnings.update(key[:length] for length in range(1, len(key) + 1))

    def _add_all(self, slot: str, meanings: list[tuple[list[str], str]]) -> None:
        """A phrase that fits several values means any of them."""
        shared: dict[str, dict[str, None]] = {}
        for words, value in meanings:
            shared.setdefault("".join(map(stem, words)), {})[value] = None
        for words, _ in meanings:
            self._set(words, Name(slot, tuple(shared["".join(map(stem, words))])))

    def _add_levels(self, factor: str, levels: tuple[str, ...]) -> None:
        numbers = {number: level for level in levels if (number := _number(level)) is not None}
        if numbers:
            self.numeric[factor] = numbers
        called = [w for w in split_name(factor) if w not in ("use", "is", "has", "with")]
        for level in levels:
            words, name = split_name(level), Name(factor, (level,))
            if level.lower() in _OFF or _number(level) == 0:
                self.baselines.setdefault(factor, level)
                for phrase in (["no", *called], [*called, "off"], [*called, "disabled"]):
                    self._set(phrase, name)
            elif level.lower() in _ON:
                for phrase in (called, [*called, "on"], [*called, "enabled"]):
                    self._set(phrase, name)
            elif level not in numbers.values():
                if len(words) == 1 and (len(level) == 1 or words[0] in FUNCTION_WORDS):
                    words = [*called, *words]
                self._set(words, name)
                self._set(["with" if word == "+" else word for word in words], name)
                if _BASELINE.fullmatch(level.lower()) or "baseline" in words:
                    self.baselines[factor] = level
                if {"ours", "proposed"} & set(words):
                    self.proposed[factor] = level
            if description := self.evidence.descriptions.get(level):
                self._set(split_name(description), name)
        if factor in self.baselines and factor not in self.numeric:
            self._set(["baseline"], Name(factor, (self.baselines[factor],)))

    def _add_factor(self, factor: str) -> None:
        words = [word for word in split_name(factor) if word not in ("n", "num", "max")]
        synonym = _FACTOR_SYNONYMS.get(factor.lower(), "").split()
        parts = [[word] for word in words if factor in self.numeric and word not in FUNCTION_WORDS]
        for phrase in (split_name(factor), words, synonym, *parts):
            self._set(phrase, Name(factor, ()))

    def _add_metrics(self) -> None:
        known = {metric: metrics.known_as(metric) for metric in self.measured}
        bare = {metric: metrics.bare_words(metric) for metric in self.measured}
        self._add_all(METRIC, [(split_name(m), m) for m in self.measured])
        self._add_all(METRIC, [(words, m) for m, words in bare.items()])
        self._add_all(
            METRIC,
            [
                (words[start:end], metric)
                for metric, words in bare.items()
                for start in range(len(words))
                for end in range(start + 1, len(words) + 1)
                if all(stem(word) in metrics.QUALIFIERS for word in words[:start] + words[end:])
                and any(stem(word) not in metrics.QUALIFIERS for word in words[start:end])
            ],
        )
        self._add_all(METRIC, [(split_name(n), m) for m, k in known.items() if k for n in k.names])
        self._add_derived({k.names[0]: m for m, k in reversed(known.items()) if k})
        heads = [([w[-1]], m) for m, w in bare.items() if w and len(w[-1]) > 3]
        kin = [([family], m) for m, family in self.families.items() if family]
        self._add_all(METRIC, [(w, m) for w, m in heads + kin if w != ["score"] and w != ["rate"]])
        for entry in metrics.KNOWN:
            # Authors call one timing by many names.
            alike = self.of_family(entry.family) if entry.family in ("time", "memory") else ()
            for written in entry.names:
                if written.islower():
                    self._set(split_name(written), Name(METRIC, alike if len(alike) == 1 else ()))
        for adjectives, implied in metrics.ADJECTIVES.items():
            names = (self.find(each) for each in implied)
            values = next((n.values for n in names if n and n.key == "M" and n.values), ())
            if implied[0] == "time":
                values = (*self.of_family("time"), *self.of_family("speed"))
            self.adjectives |= dict.fromkeys(adjectives.split(), Name(METRIC, values))

    def of_family(self, family: str) -> tuple[str, ...]:
        return tuple(metric for metric, kind in self.families.items() if kind == family)

    def _add_derived(self, held: dict[str, str]) -> None:
        for source, name, family in (
            ("accuracy", "error rate", "error"),
            ("error rate", "accuracy", "score"),
            ("success rate", "failure rate", "error"),
            ("mse", "rmse", "error"),
        ):
            if source not in held or name in held or name in self.evidence.metrics:
                continue
            values = self.evidence.metrics[held[source]].values
            if min(values) < 0:
                continue
            complement = partial(sub, 1 if max(values) <= 1 else 100)
            self.evidence.derive(name, held[source], math.sqrt if name == "rmse" else complement)
            self.families[name] = family
            entry = metrics.known_as(name)
            for written in entry.names if entry else ():
                self._set(split_name(written), Name(METRIC, (name,)))

    def _add_parts(self) -> None:
        """ "The forest" for `random_forest`, where no other name has that word."""
        owners: dict[str, list[tuple[str, str, str]]] = {}
        for slot in (*self.evidence.factors, METRIC):
            for value in self.values(slot):
                for word in set(split_name(value)):
                    owners.setdefault(stem(word), []).append((word, slot, value))
        for root, ((word, slot, value), *others) in owners.items():
            usable = len(word) > 2 and word.isalpha() and word not in FUNCTION_WORDS
            if (
                usable
                and slot != METRIC
                and not others
                and root not in _GENERIC | metrics.QUALIFIERS
            ):
                if "no" not in map(stem, split_name(value)):
                    self._set([word], Name(slot, (value,), partial=True))


def _number(level: str) -> float | None:
    try:
        return float(level) if math.isfinite(float(level)) else None
    except ValueError:
        return None
