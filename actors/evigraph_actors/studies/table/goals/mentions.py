"""Finds what a sentence mentions: columns, metrics, models, steps and numbers."""

import functools
import itertools
import re
from dataclasses import replace
from typing import get_args

from evigraph_actors.studies.table.goals import vocabulary
from evigraph_actors.studies.table.goals.claims import take_denial
from evigraph_actors.studies.table.goals.columns import REMOVAL
from evigraph_actors.studies.table.goals.leftovers import is_grammar, leftovers, names_the_table
from evigraph_actors.studies.table.goals.numbers import take_numbers
from evigraph_actors.studies.table.goals.sentence import (
    BETTER,
    GOING_WITHOUT,
    OFF,
    PIVOT,
    WORSE,
    GoalSentence,
    Mention,
    Step,
    normalised,
)
from evigraph_events.study import Table
from evigraph_sandbox.tables.recipes import Recipe

_ENDS_THE_SUBJECT = (
    rf"(?:{PIVOT}|{BETTER}|{WORSE}|and|or|but|with|without|using|from|by|for|in|on|at|to|if|when|"
    r"is|are|do|does|can|would|should|only|just|more|less|as|best|well|\w+ly|\d\S*)\b"
)
_SUBJECT = (
    rf"\b(?:{vocabulary.PREDICTING})(?! (?:the )?(?:mean|average|majority|most|log))"
    r"(?<!always predicting)"
    rf"(?: (?:an?|the|who|which|whether|if|will|of)\b)*((?: (?!{_ENDS_THE_SUBJECT})\w+){{1,4}})"
)
_BEFORE_A_COLUMN = (
    rf"{REMOVAL}|only|just|from|add\w*|includ\w+|keep\w*|know\w*|needs?|¤ (?:,|and|n?or)"
)
_MAY_PRECEDE_A_COLUMN = (
    rf"{_BEFORE_A_COLUMN}|using|use|with|does|do|is|are|can|than|vs|or|and|of|on|^"
)
_AFTER_A_COLUMN = rf" (?:{vocabulary.COLUMNS}|(?:,|and|or)(?: the)? ¤|matters?\b|helps?\b)"
_TREATING = r"imput\w+|fill\w*|handl\w+|deal\w*|treat\w*"
_SWITCHES = {
    "scaling", "imbalance", "calibration", "penalty", "pca", "select", "tuned", "bagging",
    "transform", "target_transform", "polynomial", "interactions", "missing_indicators",
}  # fmt: skip


def scan(words: str, table: Table) -> GoalSentence:
    # Patterns know the target by that word, wherever a transform of it is meant.
    target = "|".join(map(re.escape, spellings(table.target)))
    text = re.sub(
        rf"\b((?:log(?!istic)\w*|root|sqrt|transform\w*) (?:of |the )*)(?:{target})s?\b",
        r"\1target",
        normalised(words),
    )
    text = re.sub(rf"\b(log\w* of the |logging the )(\w+) (?:{target})s?\b", r"\1target \2", text)
    sentence = GoalSentence(text, text)
    names = [*(column.name for column in table.features), *table.left_out, table.target]
    forms = sorted(((s, n) for n in names for s in spellings(n)), key=lambda p: -len(p[0]))
    subject = _hide_subject(sentence, forms, table)
    _take_columns(sentence, [pair for pair in forms if " " in pair[0]], table)
    _take_catalogue(sentence, {word for spelling, _ in forms for word in spelling.split()})
    _take_columns(sentence, forms, table)
    for pattern, kind in vocabulary.KINDS.items():
        if of_kind := tuple(column.name for column in table.features if column.kind == kind):
            sentence.columns += sentence.take(pattern, of_kind, "¤")
    _take_parts_of_names(sentence, table)
    _take_abbreviated_columns(sentence, table)
    _release_descriptions(sentence)
    sentence.steps = [_as_meant(step, sentence, table) for step in sentence.steps]
    _take_levels(sentence)
    take_numbers(sentence)
    _take_size_of_table(sentence, table)
    take_denial(sentence)
    for start, end in subject:
        sentence.release(start, end)
    sentence.models.sort(key=lambda mention: (sentence.is_rival(mention), mention.start))
    sentence.steps.sort(key=lambda mention: (sentence.is_rival(mention), mention.start))
    sentence.columns.sort(key=lambda mention: mention.start)
    return sentence


@functools.cache
def spellings(name: str) -> list[str]:
    plain = re.sub(r"\(.*?\)", "", name) or name
    forms = (re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", plain), plain, name)
    return [form for form in dict.fromkeys(map(normalised, forms)) if form] or [name]


def _hide_subject(
    sentence: GoalSentence, forms: list[tuple[str, str]], table: Table
) -> list[tuple[int, int]]:
    """What is predicted is no part of the study, even if it is "forest fires" or "who survived"."""
    spans = []
    for found in re.finditer(_SUBJECT, sentence.text):
        words = list(re.finditer(r"\w+", found[1]))
        ends = [word.end() for word in words if names_the_table(word[0], table)]
        other = dict(forms).get(found[1].strip(), table.target)
        if other != table.target and not ends and not is_grammar(found[1].strip()):
            sentence.other_target = other
        spans.append((found.start(1) + 1, found.start(1) + max(ends, default=len(found[1]))))
        sentence.strike(*spans[-1], "◊")
    return spans


def _take_columns(sentence: GoalSentence, forms: list[tuple[str, str]], table: Table) -> None:
    for spelling, name in forms:
        if spelling.partition(" ")[0] not in sentence.rest:
            continue
        pattern = " (?:of )?".join(map(re.escape, spelling.split())) + "s?"
        if name == table.target:
            list(sentence.take(pattern, name, "◊"))
            continue
        for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", sentence.rest):
            # A column may be called "model", "who" or "alone"; the word alone does not mean it.
            if not is_grammar(spelling) or _is_placed(found, _BEFORE_A_COLUMN, sentence):
                sentence.add_column(found, (name,))
                if is_grammar(spelling):
                    sentence.guesses.append(f'"{found[0]}" was taken for the column "{name}"')
            if sentence.text[found.end() :].startswith((" be predicted", " predictable")):
                sentence.other_target = name


def _is_placed(found: re.Match[str], cues: str, sentence: GoalSentence) -> bool:
    """It stands where the name of a column would."""
    before, after = sentence.rest[: found.start()], sentence.rest[found.end() :]
    return bool(
        re.search(rf"(?<!\w)(?:{cues})(?: out| of)? ?(?:(?:the|my|our|both|all) )*$", before)
        or re.match(_AFTER_A_COLUMN, after)
    )


def _take_parts_of_names(sentence: GoalSentence, table: Table) -> None:
    """As "day minutes" means `total_day_minutes`, and "petal" each column of the petals."""
    parts = {c.name: {w.rstrip("s") for w in spellings(c.name)[0].split()} for c in table.features}
    word = f"(?:{'|'.join(map(re.escape, sorted(set().union(*parts.values()) - {''})))})s?"
    unknown = {found.start() for found in leftovers(sentence, table)}
    cues = _BEFORE_A_COLUMN if _has_other_question(sentence) else _MAY_PRECEDE_A_COLUMN
    for run in re.finditer(rf"\b{word}(?: {word})*\b", sentence.rest):
        said = {word.rstrip("s") for word in run[0].split()}
        having = tuple(name for name in parts if said <= parts[name])
        is_unknown = re.search("[a-z]{3}", run[0]) and unknown & {*range(*run.span())}
        if having and is_unknown and (len(said) > 1 or _is_placed(run, cues, sentence)):
            sentence.add_column(run, having)


def _take_abbreviated_columns(sentence: GoalSentence, table: Table) -> None:
    """As "passenger class" means `pclass`. Only words that have no other account are tried."""
    unknown = {found[0] for found in leftovers(sentence, table)}
    cues = _BEFORE_A_COLUMN if _has_other_question(sentence) else _MAY_PRECEDE_A_COLUMN
    for column in table.features if unknown else ():
        short = re.sub(r"[\W_]", "", column.name.lower())
        if not 1 < len(short) <= 10:
            continue
        spelt_out = vocabulary.SYNONYMS.get(short) or "(?:[a-z]*? ?)".join(short) + "[a-z]*"
        for found in re.finditer(rf"\b{spelt_out}", sentence.rest):
            words = found[0].split()
            is_phrase = min(map(len, words)) > 3 and len(words) <= 3
            is_clipped = len(words) > 1 or words[0].startswith(short.rstrip("s"))
            is_like = short in vocabulary.SYNONYMS or (is_phrase and is_clipped)
            if is_like and unknown & {*words} and _is_placed(found, cues, sentence):
                sentence.add_column(found, (column.name,))
                sentence.guesses.append(f'"{found[0]}" was taken for the column "{column.name}"')


def _has_other_question(sentence: GoalSentence) -> bool:
    asks = f"{vocabulary.ANY_MODEL}|{vocabulary.EACH_COLUMN}"
    return bool(sentence.steps or len(sentence.models) > 1 or sentence.says(asks))


def _take_catalogue(sentence: GoalSentence, own: set[str]) -> None:
    for pattern, metric in vocabulary.METRICS.items():
        sentence.metrics += sentence.take(pattern, metric, "‡")
    for pattern, step in vocabulary.STEPS.items():
        sentence.steps += sentence.take(pattern, step)
    for pattern, model in vocabulary.MODELS.items():
        sentence.models += sentence.take(pattern, model)
    if sentence.says(r"imput\w+|fill\w*|missing|gaps|blanks"):
        for pattern, filler in vocabulary.FILLERS.items():
            sentence.steps += sentence.take(pattern, ("imputation", filler))
    # A word of a column's name, such as "depth", is a setting only among trees or numbers.
    names = set() if sentence.says(r"trees?|max\w*|\d+") else {word for word in own if word[1:]}
    for pattern, setting in vocabulary.TOPICS.items():
        sentence.steps += sentence.take(pattern, (setting, None), but=names)


def _take_levels(sentence: GoalSentence) -> None:
    """In "an RBF kernel or linear", the name of a model is another value of that setting."""
    for model, step in itertools.product([*sentence.models], [*sentence.steps]):
        word, (setting, value) = sentence.words(model), step.value
        gap = sentence.rest[min(model.end, step.end) : max(model.start, step.start)]
        if (
            model in sentence.models
            and value is not None
            and word in _levels(setting)
            and re.fullmatch(r"(?: §+)? (?:or|vs|and) (?:an? |the )?", gap)
            and not re.match(r" (?:model|classifier|with)", sentence.rest[model.end :])
        ):
            sentence.models.remove(model)
            sentence.steps.append(Mention(model.start, model.end, (setting, word)))
            # "An SVM with an RBF kernel vs linear" may well set two models against each other.
            if step.start < model.start and sentence.precedes("with", step):
                sentence.guesses.append(f'"{word}" was taken for a value of `{setting}`')


def _levels(setting: str) -> set[object]:
    kinds = get_args(Recipe.model_fields[setting].annotation)
    return {level for kind in kinds for level in get_args(kind) or (kind,)}


def _take_size_of_table(sentence: GoalSentence, table: Table) -> None:
    """Of a table that has just so many, "with only 400 rows" describes it and asks for no fewer."""
    sizes: dict[tuple[str, object], str] = {
        ("train_rows", table.rows): "train_fraction",
        ("select", len(table.features)): "select",
    }
    for size in [step for step in sentence.steps if step.value in sizes]:
        beside = [
            step
            for step in sentence.steps
            if step.value == (sizes[size.value], None)
            and (step.end + 1 == size.start or size.end + 1 == step.start)
        ]
        sentence.steps = [step for step in sentence.steps if step not in (size, *beside)]
        if noun := re.match(r" [a-z]+s\b(?<! is)(?<! as)(?<! vs)", sentence.rest[size.end :]):
            sentence.strike(size.end + 1, size.end + noun.end(), "◊")


def _release_descriptions(sentence: GoalSentence) -> None:
    """Beside another question, "missing values" says what the table has, and asks for no step."""
    missing = [step for step in sentence.steps if step.value == ("imputation", None)]
    others = replace(sentence, steps=[step for step in sentence.steps if step not in missing])
    is_exact = any(s.value[0] in ("imputation", "missing_indicators") for s in others.steps)
    is_beside = sentence.columns or _has_other_question(others)
    if is_beside and not is_exact and not sentence.says(_TREATING):
        sentence.steps = others.steps
        for step in missing:
            sentence.release(step.start, step.end)


def _as_meant(step: Step, sentence: GoalSentence, table: Table) -> Step:
    setting = step.value[0]
    if setting == "strength":
        return replace(step, value=("C" if table.problem == "classification" else "alpha", None))
    is_also_absent = re.search(
        r"\b(?:without|no|neither) (?:\S+ )?§+ n?or $", sentence.rest[: step.start]
    )
    if sentence.precedes(GOING_WITHOUT, step) or is_also_absent:
        if setting in _SWITCHES:
            sentence.absent[setting] = step.value[1]
            return replace(step, value=(setting, OFF))
        if step.value != ("imputation", None):
            sentence.guesses.append(f'it is not said what replaces "{sentence.words(step)}"')
    return step
