"""The long texts of a report (code, prompts, replies): each once, and few enough to mail."""

from typing import Literal

from evigraph_events.blobs import Blobs
from evigraph_events.values import Blob

LONGEST = 300_000
CODE_ROOM, CALLS_ROOM = 2_000_000, 3_000_000
"""Characters: of one text, of all code, and of all prompts and replies."""

Kind = Literal["code", "calls"]
Text = int | None
"""A place in `Texts.held`. None where there was no room."""


class Texts:
    def __init__(self, blobs: Blobs) -> None:
        self.blobs = blobs
        self.held: list[str] = []
        self._places: dict[Blob, Text] = {}
        self._room = {"code": CODE_ROOM, "calls": CALLS_ROOM}

    def add(self, blob: Blob, kind: Kind) -> Text:
        if self._room[kind] > 0 and blob not in self._places:
            self._places[blob] = self.hold(self.blobs.text(blob), kind)
        return self._places.get(blob)

    def hold(self, text: str, kind: Kind) -> Text:
        """For a text that the run has no blob of."""
        if self._room[kind] <= 0 or len(text) > LONGEST:
            return None
        self.held.append(text)
        self._room[kind] -= len(text)
        return len(self.held) - 1
