"""The sets of columns that a sentence sets against each other."""

import re

from evigraph_actors.studies.table.goals import vocabulary
from evigraph_actors.studies.table.goals.sentence import PIVOT, BeyondError, GoalSentence, Mention
from evigraph_actors.studies.table.goals.settings import Contest, is_yardstick
from evigraph_actors.studies.table.goals.vocabulary import Changes
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import Recipe

Group = Mention[tuple[str, ...]]
"""Columns that are named in one list."""

MOST_COLUMNS = 30
REMOVAL = (
    r"drop\w*|remov\w+|leav\w+|left out|exclud\w+|without|ignor\w+|omit\w*|skip\w*|rid|"
    r"stop \w+ing|discard\w*|delet\w+|tak\w+ (?:out|away)|but|except"
)
ONLY = (
    r"only|alone|just|by (?:itself|themselves)|on (?:its|their) own|nothing but|enough|"
    r"all (?:you|we|i|it) needs?|suffic\w+"
)
OF_USE = (
    r"help\w*|useful|useless|improv\w+|hurts?|worth|need\w*|necessary|redundant|matters?|"
    r"importan\w+|informative|relevant|contribut\w+|signal|tell|add\w*|includ\w+|benefit\w*|"
    r"predict(?:s|ors?|ive)|essential|rel(?:y|ies)|keep\w*|knowing|model better|unnecessary"
)
"""A column is tested for its use in predicting only where the sentence asks that."""
CHANGING = (
    r"affects?|chang\w+|rais\w+|lowers?|reduc\w+|increas\w+|boosts?|impact|difference|depends?"
)
GIVEN_NO = r"(?: \w+){0,2} (?:us\w+|see\w*|know\w*|hav\w+|includ\w+|collect\w*)"
"""What follows "not" where a model goes without a column."""
_NEGATIVE = (
    rf"(?:(?:without|not|never){GIVEN_NO}|without(?: the \w+)?|no|neither|lack\w*)(?: either)?"
)
_ENDS_A_NAME = (
    rf"$| (?:,|§|{vocabulary.COLUMNS}|(?:{ONLY}|{PIVOT}|do|does|is|as|which|better|worse)\b)"
)
_IN_A_LIST = r"(?: (?:,|and|the|columns?|features?|both))* "
_ON_TOP_OF = r"beyond|on top of|over|to|compared (?:to|with)"
_NOT_RELATIONS = "the catalogue tests what helps to predict, not how columns relate"


def column_changes(sentence: GoalSentence, table: Table, *, has_steps: bool) -> list[Changes]:
    groups = _groups(sentence)
    if has_steps:
        # A column is then only where that step applies, unless it is dropped or kept.
        chosen = [g for g in groups if sentence.precedes(f"{REMOVAL}|only|just", g)]
        return [{_role(group, sentence) or "drop": group.value} for group in chosen]
    if sentence.says(vocabulary.FIRST_COLUMN) or (
        not groups and sentence.says(vocabulary.EACH_COLUMN)
    ):
        if len(table.features) > MOST_COLUMNS:
            raise BeyondError(f"ranking more than {MOST_COLUMNS} columns is not in the catalogue")
        return [{"drop": (column.name,)} for column in table.features]
    if len(groups) == 2 and sentence.between("if|once|when|given|already", groups):
        groups = groups[:1]
    if len(groups) > 1:
        return _between_groups(groups, sentence)
    if not groups or len(groups[0].value) == len(table.features):
        return []
    role = _role(groups[0], sentence)
    return [{role: groups[0].value}] if role else []


def of_columns(changes: list[Changes], base: Recipe, sentence: GoalSentence) -> list[Contest]:
    arms = [base.changed(change) for change in changes]
    groups = _groups(sentence)
    if len(arms) > 1 and (arms[0].only or (len(groups) > 1 and sentence.between(PIVOT, groups))):
        return [Contest(tuple(arms), "columns")]
    is_open = sentence.says(vocabulary.PREDICTABLE) and not sentence.says(r"all|every\w*|full|than")
    is_open = is_open and not (sentence.margin or sentence.tolerance or sentence.says("as"))
    if arms and is_open and (arms[0].only or sentence.says("without")):
        return [Contest((arms[0], Recipe(model="baseline")))]
    is_rival = bool(groups) and is_yardstick(groups[0], sentence)
    # Whatever the verb, a model that "suffers" has lost a column, unless one is said to be added.
    suffers = sentence.still_says("worse|suffers?|los[et]s?|costs?|falls?") and not sentence.says(
        "makes?"
    )
    is_cut = sentence.says(REMOVAL) or any(sentence.precedes(_NEGATIVE, g) for g in groups)
    is_added = any(sentence.precedes(r"with|keep\w*|add\w*|includ\w+", g) for g in groups)
    is_removed = sentence.says("left out|removed|dropped") or ((is_cut or suffers) and not is_added)
    if arms and (arms[0].only or is_removed) and not is_rival:
        return [Contest((arm, base), "columns", is_reduction=True) for arm in arms]
    return [Contest((base, arm), "columns") for arm in arms]


def _groups(sentence: GoalSentence) -> list[Group]:
    groups: list[Group] = []
    for column in sentence.columns:
        if groups and _continues(groups[-1], column, sentence):
            last = groups.pop()
            column = Mention(last.start, column.end, tuple(sorted({*last.value, *column.value})))
        groups.append(column)
    # Scoring a part of the rows is not in the catalogue, so such columns get no part in the plan.
    return [g for g in groups if not sentence.precedes("for|among|across|within|per|by", g)]


def _continues(group: Group, column: Group, sentence: GoalSentence) -> bool:
    """After a negative, "or" joins as "and" does: "without x or y" is without both."""
    gap = sentence.text[group.end : column.start]
    if sentence.precedes(_NEGATIVE, group):
        gap = re.sub(r"\bn?or\b", "and", gap)
    return bool(re.fullmatch(_IN_A_LIST, gap))


def _role(group: Group, sentence: GoalSentence) -> str | None:
    """Whether the columns are the `only` ones, the ones to `drop`, or neither."""
    families = {model.value["model"] for model in sentence.models} - {"baseline"}
    is_duel = len(families) > 1 or sentence.says(vocabulary.ANY_MODEL)
    is_source = sentence.precedes("from|based on", group) or (
        sentence.precedes("using|with|on|given", group)
        and (is_duel or sentence.threshold or sentence.says(vocabulary.PREDICTABLE))
        and not (is_duel and not re.match(_ENDS_A_NAME, sentence.rest[group.end :]))
        and not sentence.says(r"helps?|improves?|matters?")
    )
    if sentence.precedes(r"(?:everything|all(?: \w+){0,2}) (?:but|except)", group):
        return "only" if sentence.says(r"drop\w*|remov\w+") else "drop"
    if sentence.precedes(rf"(?<!nothing )(?:{REMOVAL})(?: out| of)?|{_NEGATIVE}", group):
        return "drop"
    if is_source or (sentence.still_says(ONLY) and not sentence.says(r"add\w*|includ\w+")):
        return "only"
    is_removed = sentence.says(REMOVAL.removesuffix("|but|except"))
    is_scored = sentence.metrics or sentence.models or sentence.says("performance|errors?|model")
    is_of_use = sentence.says(OF_USE) or (is_scored and sentence.says(CHANGING))
    if is_removed or (is_of_use and not (is_duel and sentence.says("than|beats?"))):
        return "drop"
    if is_duel:
        return None
    sentence.guesses.append(_NOT_RELATIONS)
    return "drop"


def _between_groups(groups: list[Group], sentence: GoalSentence) -> list[Changes]:
    first, last = groups[0], groups[-1]
    if (
        len(groups) == 2
        and sentence.says(r"add\w*|improv\w+")
        and sentence.between(_ON_TOP_OF, groups)
    ):
        return [{"only": tuple(sorted({*first.value, *last.value}))}, {"only": last.value}]
    is_either = all(sentence.precedes("or", group) for group in groups[1:])
    if not (is_either or (len(groups) == 2 and sentence.between(PIVOT, groups))):
        cued = [g for g in groups if sentence.precedes(f"{REMOVAL}|{ONLY}|from|add\\w*", g)]
        sentence.guesses.append("it is not clear which columns are to be set against which")
        return [{role: g.value} for g in cued or groups[:1] if (role := _role(g, sentence))]
    if not (sentence.says(f"{OF_USE}|{REMOVAL}|{ONLY}|vs|predict") or sentence.metrics):
        sentence.guesses.append(_NOT_RELATIONS)
    is_choice = not is_either or sentence.says(f"which|what|more|better|best|{ONLY}")
    key = "only" if is_choice and not sentence.says(REMOVAL) else "drop"
    if is_either and len(first.value) > 1:
        groups = [*sentence.columns]
    return [{key: group.value} for group in groups]
