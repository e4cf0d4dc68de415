"""The words of a sentence that nothing accounts for. The user is asked about a goal that has any.

An unknown word costs only that question, so no word is listed here that could change a study.
"""

import re
from collections.abc import Iterator

from evigraph_actors.studies.table.goals import vocabulary
from evigraph_actors.studies.table.goals.columns import CHANGING, OF_USE, ONLY, REMOVAL
from evigraph_actors.studies.table.goals.filler import is_filler
from evigraph_actors.studies.table.goals.sentence import (
    BETTER,
    DOWN,
    FIXED,
    GOING_WITHOUT,
    PIVOT,
    UP,
    WORSE,
    GoalSentence,
    normalised,
)
from evigraph_events.study import Table

_ANYWHERE = (
    rf"{PIVOT}|{BETTER}|{WORSE}|{CHANGING}|{vocabulary.PREDICTING}|matters?|accurate(?:ly)?|"
    r"predict(?:ed|able)|classifiers?|algorithms?|or not|(?:the|an?|prediction) errors?|"
    rf"(?:{UP}|{DOWN})(?= (?:(?:the|an?|its) )?(?:‡|errors?|than|accurate))(?: errors?)?|"
    r"(?<=[§¤] )(?:more|less)(?= ,|$)|(?<=[#‡] )(?:higher|lower)|"
    rf"(?<=‡ )(?:go(?:es)? (?:up|down)|rises?|falls?|drops?)(?= ,|$| #| if| when| with)|"
    r"(?:bring|push)\w*(?= (?:the )?‡+ (?:up|down))|(?<=‡ )(?:up|down)|(?:highest|lowest)(?= ‡)|"
    r"(?:do|does) more(?= for)|(?:more|less)(?= (?:from|for|with) §)|(?:stay|remain)s?(?= #)|"
    r"(?:single|ordinary|regular|standard|basic|vanilla|usual|default|untuned)(?= §)|"
    r"(?:train|fit)(?:s|t?ing|t?ed)?(?= (?:an?|the) §)|to (?:train|fit)(?= ,|$| than)|"
    r"(?:switch|swap|replac|mov)\w*(?= (?:from |to )?(?:an? |the |our |my )?§)|"
    r"(?:care about|in terms of|measured (?:by|in|with))(?= (?:the )?‡)|(?<=, )right$|"
    r"before (?:fitt|train|runn)ing(?= ,|$| (?:an? |the )?§)|machine learning|"
    r"in (?:general|practice)"
)
_OF_A_CHANGE = (
    rf"{vocabulary.COLUMNS}|need\w*|after|(?:{UP}|{DOWN}|number of|max\w*)(?= (?:the )?§)|"
    rf"(?:{GOING_WITHOUT})(?= (?:the )?§)|keep\w*(?= (?:just |only )?(?:the )?§)|"
    rf"(?<=§ )(?:{FIXED})(?= at §)|(?:{FIXED})(?= §+ at §)|(?<=§ )the training (?:set|data)|"
    r"with (?:and|or|vs) without|(?:without|no|add\w*|apply\w*|only|just)(?= (?:the |an? )?§)"
)
_OF_COLUMNS = rf"{vocabulary.COLUMNS}|{REMOVAL}|{ONLY}|{OF_USE}"
_A_PART = (
    r"\b(?:some|most|another|either|each|every|those|such|one)(?= (?:of )?(?:the |these |my |our )?"
    rf"(?:{vocabulary.COLUMNS}|data|dataset|table|◊))|"
    r"\b(?:just|given)(?= (?:the |these |those )?◊)|(?<=without )(?:them|these|those|some)\b|"
    r"(?<=for )(?:him|her|them|those|some|(?:some|any|every)(?:one|body))\b|"
    r"(?:(?<=for )|(?<=on ))just(?= the [a-z]| th[eo]se)|(?<=¤ and )some\w*|yields?(?= to)|"
    r"way(?= to (?:an? |the )?§)"
)
"""Plain words where they say more, as those that pick out some of the rows or columns do."""
_STEM = 5
"""Letters that two forms of a word share, as "survival" and "survived" do."""


def leftovers(sentence: GoalSentence, table: Table) -> list[re.Match[str]]:
    known = {
        position
        for pattern in _phrases(sentence)
        for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", sentence.rest)
        for position in range(*found.span())
    }
    vague = {found.start() for found in re.finditer(_A_PART, sentence.rest)}
    if sentence.columns or sentence.says(vocabulary.EACH_COLUMN):
        vague = {start for start in vague if not sentence.rest[:start].endswith("without ")}
    return [
        word
        for word in re.finditer(r"\w[\w.]*%?", sentence.rest)
        if word.start() in vague
        or not (word.start() in known or is_filler(word[0]) or names_the_table(word[0], table))
    ]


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
    if sentence.steps or sentence.columns:
        yield r"(?:the|its) full (?:model|data|dataset|set|table)"
    if sentence.columns or sentence.says(vocabulary.EACH_COLUMN):
        yield _OF_COLUMNS
    if any(metric.value == "fit_seconds" for metric in sentence.metrics):
        yield r"(?:train|fit)s?(?= ‡)"
    if any(step.value[0] == "tuned" for step in sentence.steps):
        yield r"defaults?(?: settings| parameters)?"
    for setting, _ in (step.value for step in sentence.steps):
        yield from filter(None, (vocabulary.HINTS.get(setting), vocabulary.COMPANY.get(setting)))
