"""The numbers that a program logged, each with the keys that would read it.

They are offered to the user, and never read unasked.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evigraph_analysis.records.cell_logs import CellLogs, file_records, printed_records
from evigraph_analysis.records.files import JSON, is_event_file
from evigraph_analysis.records.patterns import NUMBER, PUNCTUATION
from evigraph_analysis.records.record import Record
from evigraph_events.errors import InputError

_NUMBER = re.compile(rf"(?<![\w.@])(?<![A-Za-z]-)(?<!\.py:)(?<!\.cpp:)(?:{NUMBER}|nan\b)")
_TABLES = (*JSON, ".csv", ".tsv")
_LINES, _WIDTH, _PLACES, _FILES = 2000, 500, 60, 30


class Candidate(NamedTuple):
    name: str
    keys: dict[str, str]
    values: list[str]
    line: str = ""
    """The last that printed it."""

    def entry(self, name: str, **first: str) -> str:
        """As a task file has it."""
        keys = [f"{key}: {value}" for key, value in first.items()]
        keys += [
            f"{key}: {quoted(x)}" for key, x in self.keys.items() if (key, x) != ("name", name)
        ]
        return f"{name}: {{{', '.join(keys)}}}"

    @property
    def seen(self) -> str:
        count = len(self.values)
        last = self.values[-1] + (f", the last of {count:,}" if count > 1 else "")
        return last + (f', in "{self.line[:80]}"' if self.line else "")


def quoted(text: str) -> str:
    """For YAML, where a backslash is plain only between single quotes."""
    return "'{}'".format(text.replace("'", "''"))


def candidates(logs: CellLogs) -> list[Candidate]:
    """Those of files come first, as they have more digits."""
    found: list[Candidate] = []
    names = [name for name in logs.files if name.endswith(_TABLES) or is_event_file(name)]
    for name in sorted(names, key=len)[:_FILES]:
        with contextlib.suppress(InputError):
            for place, records in file_records(logs.files, [name]).items():
                found += _columns(records, {"file": _lasting(place, logs)})
    found += _columns(printed_records(logs.printed), {})
    return [*found, *_printed(logs.printed)]


def _lasting(place: str, logs: CellLogs) -> str:
    """Digits in a path may be a time, a seed or a level, which the next cell has otherwise."""
    general = re.sub(r"[^/]*\d[^/]*?(\.[a-z]+)?(?=/|$)", r"*\1", place)
    alike = re.compile(re.escape(general).replace(r"\*", "[^/]*") + "(/|$)")
    others = (name for name in logs.files if not f"{name}/".startswith(f"{place}/"))
    return place if any(map(alike.match, others)) else general


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower())).lstrip("0123456789_") or "value"


def _columns(records: Sequence[Record], keys: dict[str, str]) -> Iterator[Candidate]:
    columns = defaultdict(list)
    for record in records:
        for name, value in record.items():
            columns[name].append(str(value))
    for name, values in columns.items():
        if all(map(_NUMBER.fullmatch, values)):
            yield Candidate(_identifier(name), keys | {"name": name}, values)


def _printed(printed: str) -> Iterator[Candidate]:
    """A place is known by the words of its line up to there, whatever numbers lie between."""
    lines = [x[:_WIDTH] for x in printed.split("\n")[-_LINES:] if not x.startswith('{"')]
    text, offset = "\n".join(lines), 0
    places: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    for line in lines:
        before, end = list[str](), 0
        for number in _NUMBER.finditer(line):
            before.append(" ".join(line[end : number.start()].split()))
            if re.search("[A-Za-z]", before[-1]):
                places[*before].append((offset + number.start(), offset + number.end()))
            end = number.end()
        offset += len(line) + 1
    # Results come at the end of the output, and settings at its start.
    latest = sorted(places.items(), key=lambda place: -text.rfind("\n", 0, place[1][-1][0]))
    for words, spans in latest[:_PLACES]:
        after = text[spans[-1][1] :].partition("\n")[0].partition(" ")[0].rstrip(PUNCTUATION)
        value = rf"([^\s{re.escape(after[0])}]+)" if after else r"(\S+)"
        # Where a space always comes before the value, it keeps other labels from matching.
        gap = " +" if all(text[at - 1] == " " for at, _ in spans) else r"\s*"
        gap = gap if any(text[at - 1].isspace() for at, _ in spans) else ""
        for label, start in (x for space in (" ", r"\s+") for x in _openings(words, space)):
            matches = re.finditer(pattern := start + gap + value, text, re.MULTILINE)
            if [match.start(1) for match in matches] == [at for at, _ in spans]:
                line = lines[text.count("\n", 0, spans[-1][0])].strip()
                values = [text[slice(*span)] for span in spans]
                yield Candidate(_identifier(label), {"pattern": pattern}, values, line)
                break


def _openings(words: tuple[str, ...], space: str) -> Iterator[tuple[str, str]]:
    """Labels, each with a pattern for what precedes the value. The shortest comes first."""

    def literal(text: str) -> str:
        return re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", text).replace(" ", space)

    label = re.sub(r"^[^A-Za-z]+", "", words[-1])
    short = re.sub(r"^[^A-Za-z]+", "", re.split(r"[|,;]| - ", label)[-1]) or label
    head = re.sub(r"^[^A-Za-z]+", "", next(x for x in words if re.search("[A-Za-z]", x)))
    for each in (short, label):
        yield each, literal(each)
        yield each, rf"\b{literal(each)}"
    yield f"{head} {short}", rf"{literal(head)}.*\b{literal(short)}"
    yield f"{head} {short}", "^ *" + r" *\S+? *".join(map(literal, words))
