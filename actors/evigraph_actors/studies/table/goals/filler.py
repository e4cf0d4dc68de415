"""Words that cannot change a study, whatever the table is about.

So negatives, words of direction, and words such as "same", "first" and "together" are missing.
`leftovers.py` accounts for some of those by their place in the sentence.
"""

import re

_PRONOUNS_AND_DETERMINERS = """
    a all an another any anybody anyone anything both each either every everybody everyone
    everything he her him his i it its itself me my one our she some somebody someone something such
    that the their them themselves there these they this those us we what whatever which whichever
    who whose you your
    """
_AUXILIARIES = """
    am are be been being can could did do does done going gonna had has have is may might must ought
    shall should was were will would
    """
_CONNECTIVES = """
    about also although and as at because between by for from hence here how however if in into of
    on or out since so than then therefore though thus to upon via when where whether while with yet
    """
_DEGREE_AND_STANCE = """
    actually already anyway apparently at basically bit certainly clearly considerably currently
    definitely even ever exactly generally genuinely honestly indeed just likely maybe meaningfully
    measurably most much noticeably now obviously overall perhaps possible possibly pretty probably
    quite rather really reliably significantly simply slightly somewhat still substantially
    supposedly sure surely too truly typically usually very well wildly
    """
_ASKING = """
    able advise analyse answer ask assess believe best bet check choice choose claim compare
    comparison confirm consider convince curious decide demonstrate determine establish evaluate
    examine expect experiment explore extent figure find hello hey hi hunch hypothesis hypothesise
    idea insist interested investigate investigation know let like lol pick please pls prove
    quantify question quick rank reckon recommend report said say see seem show study suggest
    suspect tell test thank thanks think true try understand verify want wonder yes
    """
_MODELLING = """
    achieve approach attain build classification come data dataset deliver effect gave generalise
    get give given got happen job made make method ml model obtain option perform performance plain
    problem produce provide regressor result run score simple strategy table task technique use way
    work yield
    """
FILLER = frozenset(
    f"{_PRONOUNS_AND_DETERMINERS} {_AUXILIARIES} {_CONNECTIVES} {_DEGREE_AND_STANCE} {_ASKING} "
    f"{_MODELLING}".split()
)


def is_filler(word: str) -> bool:
    stem = re.sub(r"(?<=\w\w)(?:ing|ed|es|s)$", "", word)
    undoubled = re.sub(r"(?<=\w\w)(\w)\1$", r"\1", stem) if stem != word else word
    return not FILLER.isdisjoint({word, stem, f"{stem}e", undoubled})
