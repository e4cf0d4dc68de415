"""The long texts of a report (code, prompts, replies): each once, and few enough to mail."""

from evigraph_events.blobs import Blobs
from evigraph_events.values import Blob

LONGEST = 300_000
"""Characters of one text."""

Text = str
"""A blob's hash. Where the report does not hold the text, it points to the run's `blobs/`."""


class Texts:
    def __init__(self, blobs: Blobs, room: int) -> None:
        self.blobs, self.room = blobs, room
        self.held: dict[Text, str] = {}

    def add(self, blob: Blob) -> Text:
        if self.room > 0 and blob.blob not in self.held:
            text = self.blobs.text(blob)
            if len(text) <= LONGEST:
                self.held[blob.blob] = text
                self.room -= len(text)
        return blob.blob
