"""Splits a goal into questions, each with the context that it needs to be read alone."""

import re

from evigraph_actors.studies.table.goals import vocabulary
from evigraph_actors.studies.table.goals.leftovers import leftovers
from evigraph_actors.studies.table.goals.mentions import scan
from evigraph_actors.studies.table.goals.sentence import BETTER, WORSE, GoalSentence
from evigraph_events.study import Table

_INVERTED = r"does|do|is|are|can|could|would|will|should|which|what|how"
_ASKING = (
    rf"(?:{_INVERTED}|whether|compare|test|check|find|determine|evaluate|see|tell|investigate|"
    r"measure|rank)\b"
)
_BREAK = (
    r"(?<=[?!;])\s+|(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)\.\s+|\s*\n\s*\n\s*|"
    rf"(?:,? (?:and|but)(?: also| then| if so)?,?|, so) (?={_ASKING})"
)
_PRONOUN = r"\b(?:it|that|this|they)\b(?! (?:time|worth|true|possible|\w+ to)\b)"
_TAG = (
    r"(?:(?:is (?:it|that|this)|am i) )?(?:true|right|so)(?: here| or (?:not|false))?|"
    r"prove me wrong|hi|hello|hey|thanks|thank you"
)
"""Sentences that only greet, or ask whether the one before is so."""
_NAMED = r"§+(?: §+)*"
_LEAD_IN = rf"^((?:i|we|my|our|the|this|there|since)\b[^?]*?)(?:[,:]| [-–—]) (?=(?:{_INVERTED})\b)"


def questions(goal: str, table: Table) -> tuple[list[str], list[str]]:
    """What is asked, and what was guessed of the other sentences."""
    parts = [
        part
        for whole in re.split(_BREAK, goal.strip(), flags=re.I)
        for part in re.split(_LEAD_IN, whole, flags=re.I)
        if part.strip()
    ]
    sentences = {part: scan(part, table) for part in parts}
    topical = [part for part, sentence in sentences.items() if _has_content(sentence)]
    asking = (
        [part for part in topical if _asks(part, sentences[part])]
        or [part for part in topical if sentences[part].says(f"{BETTER}|{WORSE}|than|vs")][-1:]
        or topical[-1:]
        or parts[-1:]
    )
    context: list[str] = []
    asked: list[str] = []
    guesses: list[str] = []
    for part, sentence in sentences.items():
        if part in asking:
            asked.append((asked and _with_referent(sentence, scan(asked[-1], table))) or part)
        elif asked and _asks(part, sentence) and (sentence.metrics or sentence.says("accurate")):
            asked[-1] += f" , {part}"
            guesses.append(f'"{part}" was taken to be a part of the question before it')
        else:
            context.append(part)
    guesses += (
        f'"{" ".join(part.split())}" was taken for background'
        for part in context
        if not (_names_a_metric(sentences[part], table) or re.fullmatch(_TAG, sentences[part].text))
    )
    background = [sentences[part] for part in context]
    return [_completed(scan(words, table), background) for words in asked], guesses


def hinted(sentence: GoalSentence) -> list[str]:
    return [
        setting
        for setting, hint in vocabulary.HINTS.items()
        if re.search(rf"\b(?:{hint})\b", sentence.rest)
    ]


def _asks(part: str, sentence: GoalSentence) -> bool:
    return bool(part.endswith("?") or re.match(_ASKING, sentence.text) or sentence.says("whether"))


def _has_content(sentence: GoalSentence) -> bool:
    asks = "|".join([vocabulary.ANY_MODEL, vocabulary.EACH_COLUMN, vocabulary.PREDICTABLE])
    mentions = sentence.models or sentence.steps or sentence.columns or hinted(sentence)
    return bool(mentions) or sentence.says(asks)


def _names_a_metric(sentence: GoalSentence, table: Table) -> bool:
    """And says no more, as "Use F1." does."""
    return bool(sentence.metrics) and not (_has_content(sentence) or leftovers(sentence, table))


def _completed(question: GoalSentence, context: list[GoalSentence]) -> str:
    """With what it lacks: a metric, a number, a model, or the very thing to compare."""
    is_open = question.says(f"{vocabulary.ANY_MODEL}|{vocabulary.EACH_COLUMN}")
    has_change = question.steps or question.columns
    stands_alone = has_change or len(question.models) > 1 or is_open
    text, needed = question.text, list[str]()
    for sentence in context:
        if _instructs(sentence):
            needed.append(sentence.text)
            continue
        if not question.metrics:
            needed += map(sentence.words, sentence.metrics)
        # The size of the table is background; a step of the catalogue is not.
        steps = [s for s in sentence.steps if s.value[0] not in ("train_fraction", "train_rows")]
        if stands_alone:
            needed += map(sentence.words, sentence.models if not question.models else ())
        elif sentence.models and question.models:
            named = sentence.text[slice(*next(re.finditer(_NAMED, sentence.rest)).span())]
            text, replaced = re.subn(_PRONOUN, named, text, count=1)
            needed += [] if replaced else [f"than {named}"]
        else:
            needed += map(sentence.words, sentence.models)
            needed += [*map(sentence.words, steps)] or map(sentence.words, sentence.columns)
            needed += re.findall(rf"\b(?:{'|'.join(vocabulary.HINTS.values())})\b", sentence.rest)
    return " , ".join([text, *needed])


def _instructs(sentence: GoalSentence) -> bool:
    """Unlike "we got 90% accuracy", which only reports."""
    if sentence.threshold:
        return sentence.says(r"at least|at most|needs?|wants?|must|requir\w+|goal|aim")
    is_order = re.match(r"(?:please )?(?:only )?(?:use|drop|exclude|ignore)\b", sentence.text)
    return bool(is_order or sentence.margin or sentence.tolerance)


def _with_referent(sentence: GoalSentence, earlier: GoalSentence) -> str | None:
    """Spells out "does it help a tree?" and "what about a tree?" from the question before."""
    is_echo = re.fullmatch(r"(?:and )?(?:what|how) about (?:an? |the |for )*§+", sentence.rest)
    if is_echo and earlier.models and sentence.models:
        old, new = earlier.models[-1], sentence.models[0]
        return earlier.text[: old.start] + sentence.text[new.start :] + earlier.text[old.end :]
    first = re.search(r"(?:\w+ing (?:the )?)?[§¤]+(?: §+)*", earlier.rest)
    if not first:
        return None
    is_model = any(first.start() <= model.start < first.end() for model in earlier.models)
    verbs = "beat|outperform|better|worse|faster|slower" if is_model else "help|hurt|improve|matter"
    pronoun = rf"\bit(?= (?:also |still )?(?:{verbs})\b)|(?<=without )it\b"
    referent = earlier.text[first.start() : first.end()]
    return re.sub(pronoun, lambda _: referent, sentence.text)
