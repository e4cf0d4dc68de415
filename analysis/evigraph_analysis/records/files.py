"""One file's bytes as flat records."""

import csv
import io
import json
import re
from pathlib import PurePath

import yaml
from pydantic_core import from_json

from evigraph_analysis.records.record import Record, flat_records
from evigraph_analysis.records.text import decoded, separator_of
from evigraph_events.errors import InputError

JSON = (".json", ".jsonl", ".ndjson")
YAML = (".yaml", ".yml")


def is_event_file(name: str) -> bool:
    return "tfevents" in name.rpartition("/")[2]


def read_records(data: bytes, name: str) -> list[Record]:
    """In the file's order. The fields of a delimited file stay text, and empty ones are absent."""
    if is_event_file(name):
        from evigraph_analysis.records.tensorboard import event_records

        return event_records(data, name)[0]
    text, suffix = decoded(data, name), PurePath(name).suffix.lower()
    if suffix in YAML:
        return flat_records(yaml_value(text, name))
    if suffix in JSON or text.lstrip().startswith(("{", "[")):
        return flat_records(json_value(text, name))
    return _delimited(text, name)


def json_value(text: str, name: str) -> object:
    """JSON Lines are a list."""
    try:
        return from_json(text)
    except ValueError as error:
        if name.lower().endswith(".json") and "trailing characters" not in str(error):
            raise InputError(f"{name} is not valid JSON: {error}") from None
    lines = enumerate(text.split("\n"), 1)
    return [_line(line, name, number) for number, line in lines if line.strip()]


def _line(line: str, name: str, number: int) -> object:
    try:
        row = from_json(line)
    except ValueError as error:
        problem = str(error).replace("line 1 ", "")
        raise InputError(f"{name}:{number}: not valid JSON: {problem}") from None
    if not isinstance(row, dict):
        raise InputError(f'{name}: row {number} is not an object such as {{"seed": 0}}')
    return row


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Plain values as in JSON, so that `1e-4` is a number, and `no` and `007` are text."""

    yaml_implicit_resolvers: dict[str, object] = {}


for _kind, _pattern in {
    "null": "~|null|",
    "bool": "[Tt]rue|[Ff]alse",
    "int": r"-?(0|[1-9]\d*)",
    "float": r"-?(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d+)?|-?\.inf|\.nan",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(f"({_pattern})$"), None)
# Programs dump their own objects among their settings. Those are read as having no value.
_Loader.add_constructor(None, lambda *_: None)
_Loader.add_constructor("tag:yaml.org,2002:python/tuple", _Loader.construct_yaml_seq)


def yaml_value(text: str, name: str) -> object:
    """As JSON would hold it: with text for keys, and with no value that contains itself."""
    try:
        return from_json(json.dumps(yaml.load(text, _Loader), default=str))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None


def _delimited(text: str, name: str) -> list[Record]:
    separator = separator_of(text.split("\n", 50)[:50])
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [[field.strip() for field in row] for row in reader]
    except csv.Error as error:
        raise InputError(f"{name}:{reader.line_num}: {error}") from None
    header = next(filter(any, rows), [])
    if twice := [heading for heading in header if heading and header.count(heading) > 1]:
        raise InputError(f'{name} has more than one column "{twice[0]}"; rename one')
    for number, row in enumerate(rows, 1):
        if any(row[len(header) :]):
            raise InputError(f"{name}: row {number} has more fields than the header")
    return [
        {heading: field for heading, field in zip(header, row, strict=False) if field}
        for row in rows
        if any(row) and row != header
    ]
