"""The words of a sentence that nothing accounts for. The user is asked about a goal that has any.

An unknown word costs only that question, so no word is listed here that could change a study.
"""

import re
from collections.abc import Iterator

from evigraph_actors.studies.table.goals import vocabulary
from evigraph_actors.studies.table.goals.columns import CHANGING, OF_USE, ONLY, REMOVAL
from evigraph_actors.studies.table.goals.sentence import (
    BETTER,
    DOWN,
    PIVOT,
    UP,
    WORSE,
    GoalSentence,
    normalised,
)
from evigraph_events.study import Table

_FILLER = """
    a able about actually all also an and any are as at be best bet between both by can check choose
    compare comparison could data dataset determine do does effect evaluate expect find for from get
    give has have here how i if in investigate is it its know like make me model most much my of on
    one or our out perform performance plain please really result score see should show simple so
    still table tell test than that the there think this to try us use want we well what when
    whether which who will with wonder work would you
    """
FILLER = frozenset(_FILLER.split())

_ANYWHERE = (
    rf"{PIVOT}|{BETTER}|{WORSE}|{CHANGING}|{vocabulary.PREDICTING}|matters?|accurate(?:ly)?|"
    r"predict(?:ed|able)|classifiers?|algorithms?|or not|(?:the|an?|prediction) errors?|"
    rf"(?:{UP}|{DOWN})(?= (?:(?:the|an?|its) )?(?:‡|errors?|than|accurate))(?: errors?)?|"
    r"(?<=[§¤] )(?:more|less)(?= ,|$)|(?<=[#‡] )(?:higher|lower)|going(?= from)"
)
_OF_A_CHANGE = (
    rf"{vocabulary.COLUMNS}|need\w*|after|(?:{UP}|{DOWN}|number of|max\w*)(?= (?:the )?§)|"
    r"with (?:and|or|vs) without|(?:without|no|add\w*|apply\w*|only|just)(?= (?:the |an? )?§)"
)
_OF_COLUMNS = rf"{vocabulary.COLUMNS}|{REMOVAL}|{ONLY}|{OF_USE}"
_STEM = 5
"""Letters that two forms of a word share, as "survival" and "survived" do."""


def leftovers(sentence: GoalSentence, table: Table) -> list[re.Match[str]]:
    known = {
        position
        for pattern in _phrases(sentence)
        for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", sentence.rest)
        for position in range(*found.span())
    }
    return [
        word
        for word in re.finditer(r"\w[\w.]*%?", sentence.rest)
        if not (word.start() in known or is_filler(word[0]) or names_the_table(word[0], table))
    ]


def is_filler(word: str) -> bool:
    stem = re.sub(r"(?<=\w\w)(?:ing|ed|es|s)$", "", word)
    return not FILLER.isdisjoint({word, stem, f"{stem}e"})


def is_grammar(word: str) -> bool:
    """The word has a use in a question on any table, so a column of that name may not be meant."""
    return is_filler(word) or bool(re.fullmatch(f"{_ANYWHERE}|{_OF_COLUMNS}", word))


def names_the_table(word: str, table: Table) -> bool:
    """It is a form of a word in the name of the target or of the file."""
    names = re.sub(r"(?<=[a-z])(?=[A-Z])|\.\w+$", " ", f"{table.target} {table.name}")
    return any(
        word.rstrip("s") == own.rstrip("s") or word[:_STEM] == own[:_STEM]
        for own in normalised(names).split()
    )


def _phrases(sentence: GoalSentence) -> Iterator[str]:
    yield _ANYWHERE
    if sentence.steps:
        yield _OF_A_CHANGE
    if sentence.columns or sentence.says(vocabulary.EACH_COLUMN):
        yield _OF_COLUMNS
    for setting, _ in (step.value for step in sentence.steps):
        yield from filter(None, (vocabulary.HINTS.get(setting), vocabulary.COMPANY.get(setting)))
