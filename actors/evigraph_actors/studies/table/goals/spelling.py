"""Misspelt words of a goal, and the words of the catalogue or the table that they stand for."""

import functools
import re
from typing import get_args

from rapidfuzz import process
from rapidfuzz.distance import OSA

from evigraph_actors.studies.table.goals import vocabulary
from evigraph_actors.studies.table.goals.leftovers import leftovers
from evigraph_actors.studies.table.goals.mentions import scan, spellings
from evigraph_actors.studies.table.goals.sentence import BETTER, WORSE, normalised
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import Family

_SHORT = 4
_LONG = 8
"""From this length, a word may have two slips."""


def corrected(goal: str, table: Table) -> tuple[str, dict[str, str]]:
    """The goal as it was probably meant, and each correction."""
    names = (table.target, *(column.name for column in table.features))
    own = {word for name in names for word in spellings(name)[0].split()}
    known, unknown = sorted(own | _catalogue_words()), _unknown(goal, table)
    corrections: dict[str, str] = {}
    for written in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", goal)):
        word = normalised(written)
        if word in unknown and word not in known:
            # Slips are rare in the first letter, and other words often differ only there.
            alike = [other for other in known if other[0] == word[0]]
            slips = 1 + (len(word) >= _LONG)
            if near := process.extractOne(word, alike, scorer=OSA.distance, score_cutoff=slips):
                corrections[written] = near[0]
    # Any word is near some other, so a correction stands only if it is then understood. A short
    # one must also just swap letters, be a column's, or complete a name ("naive bays").
    still = _unknown(_with(goal, corrections), table)
    corrections = {
        written: word
        for written, word in corrections.items()
        if word not in still
        and (
            len(written) > _SHORT
            or sorted(word) == sorted(written.lower())
            or (len(written) == _SHORT and word in own)
            or len(unknown - _unknown(_with(goal, {written: word}), table)) > 1
        )
    }
    return _with(goal, corrections), corrections


def _with(goal: str, corrections: dict[str, str]) -> str:
    return re.sub(r"[^\W\d_]+", lambda word: corrections.get(word[0], word[0]), goal)


def _unknown(goal: str, table: Table) -> set[str]:
    return {word[0] for word in leftovers(scan(goal, table), table)}


@functools.cache
def _catalogue_words() -> frozenset[str]:
    """Read from the patterns, so that there is no second list to keep in step."""
    named = (*vocabulary.METRICS, *vocabulary.STEPS, *vocabulary.MODELS, *vocabulary.TOPICS)
    patterns = "|".join([*named, *vocabulary.FILLERS, BETTER, WORSE, r"dropping|remov\w|without"])
    patterns += "|" + re.sub(r"[a-z]\?", "", patterns)
    words = set(get_args(Family))
    for word, is_open in re.findall(r"(?<![\\a-z])([a-z]{3,})(\\w|\(\?:)?", patterns):
        endings = ("", "e", "ed", "ing", "ion", "ation") if is_open else ("",)
        words |= {word + ending for ending in endings}
    return frozenset(words)
