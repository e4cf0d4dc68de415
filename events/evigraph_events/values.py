"""The kinds of value that events are made of."""

import hashlib
from typing import Annotated

import msgspec

Level = str | int | float | bool | None
"""One value of a factor."""

Condition = dict[str, Level]
"""One level of each factor."""


class Value(msgspec.Struct, frozen=True, omit_defaults=True):
    """Defaults are not written, so a new field with a default changes no recorded hash."""


class Tagged(Value, frozen=True, tag_field="type", tag=True):
    """A member of a union. Its class name is part of the stored format."""


class Blob(Value, frozen=True):
    """Points to bytes in the run's `blobs/` folder, by their SHA-256."""

    blob: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]

    @classmethod
    def of(cls, data: bytes) -> "Blob":
        return cls(hashlib.sha256(data).hexdigest())


def content_hash(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()
