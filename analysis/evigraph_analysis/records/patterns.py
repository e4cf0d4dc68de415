"""The records that a regular expression finds in what a program printed."""

import re
from collections.abc import Collection, Mapping

from evigraph_analysis.records.record import Record
from evigraph_events.errors import InputError

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
PUNCTUATION = ",;.|)]}'\""
LINE = "line of output"
"""The key of a match's line number. No group can have this name."""

_CONTROLS = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\x08")
_NO_DIGITS = re.compile(r"(?i)(?<![a-z])(?:nan|inf)(?![a-z])|(?<![\w-])-(?=\.?\d)")
_WHOLE = re.compile(rf"(?:\d{{1,3}}(?:,\d{{3}})+(?![.\d])|{NUMBER})")


def as_shown(printed: bytes) -> str:
    """Without colours, and with a line for each time that a progress bar was drawn."""
    return re.sub(r"\r\n?", "\n", _CONTROLS.sub("", printed.decode(errors="replace")))


def value_group(pattern: str, keys: Collection[str]) -> int:
    """The one group that is not named for one of `keys`, such as the step."""
    try:
        compiled = re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"`pattern` is no regular expression: {error}") from None
    keyed = {compiled.groupindex.get(key) for key in keys}
    groups = [group for group in range(1, compiled.groups + 1) if group not in keyed]
    if not groups:
        raise InputError(r"`pattern` has no group for the value; mark it, as in 'acc: (\S+)'")
    if len(groups) > 1:
        raise InputError(
            f"`pattern` has {len(groups)} groups that could be the value; write the others as"
            r" (?:…) or \(…\), or name one for the step, as in (?P<epoch>\d+) with `step: epoch`"
        )
    return groups[0]


def matched_records(
    text: str, pattern: str, name: str, keys: Collection[str], words: Mapping[str, float]
) -> list[Record]:
    """One for each match, with its value under `name`, and its named groups."""
    group, compiled = value_group(pattern, keys), re.compile(pattern, re.MULTILINE)
    found = {match.span(group): match for match in compiled.finditer(text) if match[group]}
    # A pattern of digits would pass over `nan` and `-0.1`, and take an earlier step for the last.
    digits = _NO_DIGITS.sub(lambda word: "0" if word[0] == "-" else "0.0", text)
    starts = {start for start, _ in found}
    for match in compiled.finditer(digits) if digits != text else ():
        start = match.start(group)
        if match[group] and _NO_DIGITS.match(text, start) and starts.isdisjoint((start, start + 1)):
            found[match.span(group)] = match
    records: list[Record] = []
    line, counted = 1, 0
    for (start, end), match in sorted(found.items()):
        line, counted = line + text.count("\n", counted, start), start
        named: Record = {key: match[key] for key in keys if match.groupdict().get(key)}
        record = named | {LINE: line}
        if records and records[-1].items() >= record.items():
            raise InputError(
                f'the `pattern` of {name} matches twice in "{_line_at(text, start)}"; add the'
                r" words before the value, or \b"
            )
        records.append(record | {name: _value(text, start, end, name, words)})
    return records


def _line_at(text: str, place: int) -> str:
    end = text.find("\n", place)
    return text[text.rfind("\n", 0, place) + 1 : end if end >= 0 else None][:300]


def _value(text: str, start: int, end: int, name: str, words: Mapping[str, float]) -> float:
    written = text[start:end].strip()
    bare = written.rstrip(PUNCTUATION)
    for word in filter(words.__contains__, (written, bare)):
        return words[word]
    took = f'the `pattern` of {name} takes "{written[:60]}" from "{_line_at(text, start)}"'
    if bare.endswith("%"):
        raise InputError(
            rf"{took}, which may be meant as a share or in per cent; end it with (\S+)% to read"
            " the number as it is printed, and give the metric `unit: '%'`"
        )
    try:
        value = float(bare)
    except ValueError:
        raise InputError(
            f"{took}, which is not a number; put only the number in its group, or say what a word"
            " stands for in `values`"
        ) from None
    whole = _WHOLE.match(text, start)
    before = text[max(start - 2, 0) : start]
    is_tail = text[start].isdigit() and re.search(r"(\d\.?|(?<![\w-])-)\Z", before)
    if is_tail or (whole and whole[0].rstrip(".") != bare):
        raise InputError(rf"{took}, which is only a part of that number; use (\S+) for the value")
    return value
