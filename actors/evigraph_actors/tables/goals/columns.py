"""The sets of columns that a sentence sets against each other."""

import re

from evigraph_actors.tables.goals import vocabulary
from evigraph_actors.tables.goals.mentions import BeyondError, Sentence
from evigraph_actors.tables.goals.settings import Contest
from evigraph_actors.tables.goals.vocabulary import Changes
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import Recipe

MOST_COLUMNS = 15
_ABOUT_PREDICTION = (
    r"predict\w*|models?|classif\w+|perform\w*|features?|columns?|drop\w*|remov\w+|need\w*|"
    r"leav\w+(?: \w+){0,3} out|"
    r"tell|identif\w+|distinguish\w*|alone|improv\w+|hurts?|worth|estimat\w+|"
    r"accurate\w*|useful|help\w*|signal|enough|errors?|add\w*|includ\w+|without"
)
_REMOVAL = r"drop\w*|remov\w+|leav\w+|exclud\w+|without|ignor\w+|omit\w*|skip\w*|rid|stop \w+ing"
_ONLY = r"only|alone|just|by (?:itself|themselves)|on (?:its|their) own|nothing but|enough"


def column_changes(sentence: Sentence, table: Table, *, has_steps: bool) -> list[Changes]:
    """Beside a step, a column is only where that step applies, unless it is dropped or kept."""
    named = sorted(sentence.columns, key=lambda mention: mention.start)
    applied = {step.value[0] for step in sentence.steps} & {
        "transform",
        "polynomial",
        "interactions",
    }
    if applied and any(len(column.value) == 1 for column in named):
        raise BeyondError("the catalogue transforms all number columns, not chosen ones")
    if has_steps and not any(
        sentence.precedes(f"{_REMOVAL}|only|just", column) for column in named
    ):
        return []
    if not named and not has_steps and sentence.says(vocabulary.EACH_COLUMN):
        if len(table.features) > MOST_COLUMNS:
            raise BeyondError(f"ranking more than {MOST_COLUMNS} columns is not in the catalogue")
        return [{"drop": (column.name,)} for column in table.features]
    if not named:
        return []
    if not all(column.value for column in named):
        raise BeyondError(f"{table.name} has no column of the kind that the goal names")
    if not (
        sentence.says(_ABOUT_PREDICTION) or {*sentence.metrics} - {"fit_seconds"} or sentence.models
    ):
        raise BeyondError("the catalogue tests what helps to predict, not how columns relate")
    if any(
        sentence.precedes("for|among|across|within|per|each|in one|in some", column)
        for column in named
    ):
        raise BeyondError("scoring a part of the rows is not in the catalogue")
    names = tuple(sorted({name for column in named for name in column.value}))
    is_only = sentence.says(_ONLY) or sentence.precedes("from", named[0])
    if len(named) == 2 and re.search(
        r"\b(?:than|vs)\b", sentence.text[named[0].end : named[1].start]
    ):
        return [{"only": column.value} for column in named]
    if (
        len(named) > 1
        and sentence.says(r"add\w*|beyond|on top of")
        and sentence.says("to|beyond|on top of|over")
    ):
        added = re.split(
            r"\b(?:beyond|on top of|over|compared (?:to|with)|to (?:a model|just|only|the))\b",
            sentence.text,
        )[0]
        if kept := tuple(sorted({n for c in named if c.start > len(added) for n in c.value})):
            return [{"only": names}, {"only": kept}]
    if sentence.says(r"(?:over|than|beyond) .*(?:alone|only)") and len(named) == 1:
        is_only = bool(re.search(r"\b(?:over|than|beyond)\b", sentence.text[: named[0].start]))
    if is_only and not sentence.says(_REMOVAL.replace("|without", "")):
        kept = named[-1].value if sentence.says("or") else names
        return [] if len(kept) == len(table.features) else [{"only": kept}]
    return [{"drop": names}]


def of_columns(changes: list[Changes], base: Recipe, sentence: Sentence) -> list[Contest]:
    arms = [base.changed(change) for change in changes]
    if len(arms) == 2 and "only" in changes[0]:
        return [Contest(tuple(arms), "columns")]
    if (
        arms
        and arms[0].only
        and sentence.says(vocabulary.PREDICTABLE)
        and not sentence.says("all|every\\w*|full")
    ):
        return [Contest((arms[0], Recipe(model="baseline"))), Contest((base, arms[0]), "columns")]
    if arms and (arms[0].only or sentence.says(_REMOVAL)):
        return [Contest((arm, base), "columns", is_reduction=True) for arm in arms]
    return [Contest((base, arm), "columns") for arm in arms]
