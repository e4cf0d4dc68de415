"""Keeps credentials out of a run: out of what a user gives, and what a service sends back."""

import io
import os
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from evigraph_events.errors import InputError
from evigraph_sandbox.archives import pieces
from evigraph_sandbox.credential_files import credentials_of, holds_logins
from evigraph_sandbox.redaction import Redaction
from evigraph_sandbox.scanner import ALLOW
from evigraph_sandbox.secret_values import SECRET_NAME, is_ordinary

# A login in a URL, and the half-masked key with which providers answer a wrong one.
_SHAPE = re.compile(r"(?<=://)[^/\s@]+(?=@)|\bsk-[\w*.-]{8,}")
_HIDDEN = "[hidden]"
_IGNORE = ".gitleaksignore"


class SecretError(InputError):
    def __init__(self, where: str, advice: str = "") -> None:
        super().__init__(
            f"{where}, which the run would store. Take it out; code can read it from a variable"
            f" that the task grants with `env: [NAME]`.{advice}"
        )
        self.where = where


@lru_cache(1)
def _secret_names(names: tuple[str, ...]) -> list[str]:
    """This is asked for each file, and a folder of results may have a hundred thousand."""
    return list(filter(SECRET_NAME.search, names))


def _keys(shortest: int = 12) -> dict[str, str]:
    """The environment's. Shorter values are placeholders, such as `none` or `EMPTY`."""
    named = {name: os.environ.get(name, "").strip() for name in _secret_names(tuple(os.environ))}
    return {name: key for name, key in named.items() if len(key) >= shortest}


def secret_in(data: bytes, name: str = "") -> tuple[int, str] | None:
    """The line of a secret and what kind it is, in words that do not give it away."""
    return next(_secrets_in(data, name), None)


def _secrets_in(data: bytes, name: str) -> Iterator[tuple[int, str]]:
    for variable, key in _keys().items():
        # Some such variables hold the path of a key, or words that stand for one.
        is_key = any(map(str.isdigit, key)) and not (key.startswith("/") or is_ordinary(key))
        if is_key and (value := os.fsencode(key)) in data:
            for number, line in enumerate(data.split(b"\n"), 1):
                if value in line and ALLOW.encode() not in line:
                    yield number, f"the value of {variable}"
    yield from ((found.line, found.kind) for found in credentials_of(name, data))


def check_no_secret(text: str, what: str) -> None:
    if found := secret_in(text.encode(errors="replace")):
        raise SecretError(
            f"{what} holds a secret ({found[1]})",
            f" If it is no secret, end its line with `{ALLOW}`.",
        )


def way_past(path: Path, entry: str) -> str | None:
    """How to mark a false alarm in a file of any format, or None if this one is marked."""
    marks = path.with_name(_IGNORE)
    if marks.is_file() and entry in map(
        str.strip, marks.read_text("utf-8-sig", "replace").splitlines()
    ):
        return None
    return f" If it is no secret, add the line `{entry}` to {marks}."


def check_file(data: bytes, path: Path | str, advice: str = "") -> None:
    for piece in pieces(io.BytesIO(data), str(path)):
        where = "!".join(piece.names)
        inside = (part for member in piece.names[1:] for part in Path(member).parts)
        if any(holds_logins(part, partial(bytes, piece.data)) for part in inside):
            raise SecretError(f"{where} holds credentials", advice)
        for number, kind in _secrets_in(piece.data, piece.names[-1]):
            line = piece.line + number - 1
            name = "!".join([Path(path).name, *piece.names[1:]])
            if mark := way_past(Path(path), f"{name}:{kind}:{line}"):
                raise SecretError(f"{where}:{line} holds a secret ({kind})", advice + mark)


def without_keys(text: str, shortest: int = 12) -> str:
    for key in sorted(_keys(shortest).values(), key=len, reverse=True):
        text = text.replace(key, _HIDDEN)
    return text


def without_secrets(text: str) -> str:
    """For a prompt that is made of what no run has checked."""
    return Redaction({}, {}).text(without_keys(text))


def quoted(message: str) -> str:
    """A service's message as one short line that is safe to show and to record."""
    line = " ".join(_SHAPE.sub(_HIDDEN, without_keys(message, shortest=6)).split())
    line = "".join(filter(str.isprintable, line))
    return line if len(line) <= 400 else line[:399] + "…"
