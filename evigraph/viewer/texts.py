"""The long texts of a report (code, prompts, replies): each once, and few enough to mail."""

from typing import Literal

from evigraph_events.blobs import Blobs
from evigraph_events.values import Blob

LONGEST = 300_000
CODE_ROOM, CALLS_ROOM = 2_000_000, 3_000_000
"""Characters: of one text, of all code, and of all prompts and replies."""

Text = int | None
"""A place in `Texts.held`. None where there was no room."""


class Texts:
    def __init__(self, blobs: Blobs) -> None:
        self.blobs = blobs
        self.held: list[str] = []
        self._places: dict[Blob, Text] = {}
        self._room = {"code": CODE_ROOM, "calls": CALLS_ROOM}

    def add(self, blob: Blob, kind: Literal["code", "calls"]) -> Text:
        if self._room[kind] > 0 and blob not in self._places:
            text = self.blobs.text(blob)
            self._places[blob] = len(self.held) if len(text) <= LONGEST else None
            if len(text) <= LONGEST:
                self.held.append(text)
                self._room[kind] -= len(text)
        return self._places.get(blob)
