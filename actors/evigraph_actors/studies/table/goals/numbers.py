"""Each number of a sentence is a margin, a threshold, or a value of the nearest setting."""

import re

from evigraph_actors.studies.table.goals.sentence import Amount, GoalSentence, Mention

_NUMBER = r"(?<![\w.])(\d*\.?\d+(?:e-?\d+)?)(%| points)?(?!\w|\.\d)"
_NUMERIC = {
    "learning_rate", "n_estimators", "n_neighbors", "hidden_layers", "hidden_units", "max_depth",
    "min_samples_leaf", "C", "alpha", "polynomial", "pca", "select", "train_fraction",
}  # fmt: skip
_BOUND = (
    r"(?:(?:at least|at most|(?:no )?(?:more|less|better|higher|lower|greater) than|over|above|"
    r"below|under|exceeds?|reach(?:es)?|hits?|achieves?|gets?(?: to)?|about|a margin of) )"
)
_NOT_A_SETTING = r"(?! (?:of (?:the |my |our )?)?§)"
_DESCRIBED = r"\S (?:is|are|makes? up) (?:only |just |about )?$"
"""As in "when fraud is 1% of the data", which is no share to train on."""
_COUNTED = r"\b(?:the|these|all|my|our) $"
"""As in "the 64 pixels", which is no number of components."""
_REST_OF_A_LIST = r"(?:(?: (?:,|or|and|vs|to))+ [\d.]+)*"
_TOLERANCE = rf"\bwithin (?:an? ‡+ of )?{_NUMBER}"
_MARGINS = (
    rf"\b(?:by|(?:cost|buy|gain|save)s?(?: us| me| you)?|los(?:es?|ing)|adds?|margin of|"
    rf"(?:gain|improvement) of|an extra|another) {_BOUND}*{_NUMBER}{_NOT_A_SETTING}",
    rf"(?:{_BOUND}+|(?<!§ )(?<!to )){_NUMBER}(?= (?:‡+ )?(?:better|higher|lower|worse|"
    r"more|less|below|above|ahead|behind)\b)",
    rf"{_BOUND}*{_NUMBER}(?<=points)",
)
_THRESHOLDS = (
    rf"\b{_BOUND}+(?:an? ‡+ of )?{_NUMBER}{_NOT_A_SETTING}",
    rf"(?<=‡ )(?:of |is |be |to ){_NUMBER}{_NOT_A_SETTING}(?: or (?:more|less|better|higher))?",
    rf"(?<!§ ){_NUMBER}(?= ‡)",
)


def take_numbers(sentence: GoalSentence) -> None:
    sentence.tolerance = _amount(sentence, _TOLERANCE)
    sentence.margin = None if sentence.tolerance else _amount(sentence, *_MARGINS)
    sentence.threshold = _amount(sentence, *_THRESHOLDS) if sentence.metrics else None
    take_values(sentence)


def take_values(sentence: GoalSentence) -> None:
    settings = [step for step in sentence.steps if step.value[0] in _NUMERIC]
    for found in re.finditer(_NUMBER, sentence.rest):
        number, is_share = float(found[1]), found[2] == "%"
        takers = [s for s in settings if not is_share or s.value[0] in ("pca", "train_fraction")]
        before, after = sentence.rest[: found.start()], sentence.rest[found.end() :]
        is_count = re.search(_COUNTED, before) and re.match(r" [a-z]+s\b", after)
        is_description = is_count or (is_share and re.search(_DESCRIBED, before))
        if not takers or is_description or found[2] == " points":
            continue
        # In "200 or 50 units", what follows the list names the setting of all its numbers.
        end = found.end() + len(next(re.finditer(_REST_OF_A_LIST, sentence.text[found.end() :]))[0])
        named = [s for s in takers if s.start == end + 1 and s.value[1] is None]
        near = min(named or takers, key=lambda s: max(s.start - found.end(), found.start() - s.end))
        setting = near.value[0]
        if setting == "train_fraction" and not is_share and number > 1:
            setting = "train_rows"
        number = number / 100 if is_share else number
        value = int(number) if number.is_integer() else number
        sentence.strike(*found.span(), "§")
        sentence.steps.append(Mention(found.start(), found.end(), (setting, value)))


def _amount(sentence: GoalSentence, *patterns: str) -> Amount | None:
    for pattern in patterns:
        if found := re.search(pattern, sentence.rest):
            sentence.strike(*found.span(), "#")
            return Amount(float(found[1]), found[2] or "", found[0])
    return None
