"""Hides secrets in what is recorded of a cell. What the cell itself made is never changed."""

import base64
import json
import os
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from evigraph_sandbox.credential_files import secrets_in
from evigraph_sandbox.scanner import credentials_in
from evigraph_sandbox.secret_values import is_ordinary, may_be_secret, secrets_of


class Secret(NamedTuple):
    name: str
    form: bytes
    pattern: re.Pattern[bytes]
    is_ordinary: bool
    """Honest output can hold it by chance."""

    @classmethod
    def of(cls, name: str, form: bytes) -> "Secret":
        pattern = text = re.escape(form)
        # Only as a whole: 4821 is not in 0.4821. The literal comes first, which is much faster.
        if (by_chance := is_ordinary(os.fsdecode(form))) and form.isdigit():
            pattern += rb"(?<!\d%b)(?<!\d\.%b)(?!\.?\d)" % (text, text)
        elif by_chance and form.isalpha():
            pattern += rb"(?<!(?<!\\)[A-Za-z]%b)(?![A-Za-z])" % text
        return cls(name, form, re.compile(pattern), by_chance)

    def hide(self, data: bytes) -> bytes:
        return self.pattern.sub(lambda _: os.fsencode(f"[{self.name}]"), data)


class Redaction:
    def __init__(self, variables: Mapping[str, str], shared: Mapping[str, str]) -> None:
        """`shared` has the paths of the inputs that are read in place, by name."""
        values = [(name, one) for name in variables for one in secrets_of(name, variables[name])]
        values += [(name, one) for name in shared for one in secrets_in(Path(shared[name]))]
        self._secrets = _longest_first(values)
        self.has_secrets = bool(values)
        # Hiding a value in text loses nothing, so doubt is enough for that.
        doubtful = [(name, value) for name, value in variables.items() if may_be_secret(value)]
        self._hidden = _longest_first(values + doubtful)

    def data(self, data: bytes) -> bytes:
        for secret in self._hidden:
            data = secret.hide(data)
        for value in sorted({found.value for found in credentials_in(data)}, key=len, reverse=True):
            data = Secret.of("hidden", value).hide(data)
        return data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode(errors="replace")

    def name(self, name: str) -> str:
        """A metric keeps its name, unless that holds a secret beyond doubt."""
        found = self.found_in(name.encode(errors="replace"))
        return name if all(secret.is_ordinary for secret in found) else self.text(name)

    def found_in(self, data: bytes) -> list[Secret]:
        return [secret for secret in self._secrets if secret.pattern.search(data)]


def _longest_first(values: list[tuple[str, str]]) -> list[Secret]:
    names = {form: name for name, value in values for form in _forms(value)}
    return [Secret.of(names[form], form) for form in sorted(names, key=lambda f: (-len(f), f))]


def _forms(value: str) -> Iterator[bytes]:
    raw = os.fsencode(value)
    yield raw
    for quoted in (json.dumps(value)[1:-1], repr(value)[1:-1], urllib.parse.quote(raw, "")):
        yield quoted.encode()
    if len(raw) < 12 or is_ordinary(value):
        return
    yield value.encode("utf-32-le", "replace")  # As in numpy's arrays.
    # Base64 spells a value in one of three ways, by where in a longer text it begins.
    for start in range(3):
        yield base64.b64encode(raw[start : len(raw) - (len(raw) - start) % 3])
