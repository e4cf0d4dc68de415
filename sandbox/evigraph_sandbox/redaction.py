"""Keeps the values of granted variables out of all that a cell leaves behind."""

import json
import mmap
import os
import urllib.parse
from collections.abc import Mapping
from pathlib import Path

SHORTEST = 6
"""A shorter value is a setting, not a key, and would be found by chance in honest output."""


class Redaction:
    def __init__(self, secrets: Mapping[str, str]) -> None:
        forms = {
            os.fsencode(form): f"[{name}]".encode()
            for name, value in secrets.items()
            for form in (value.strip(), json.dumps(value)[1:-1], urllib.parse.quote(value, ""))
            if len(value.strip()) >= SHORTEST
        }
        self._forms = dict(sorted(forms.items(), key=lambda item: -len(item[0])))

    def data(self, data: bytes) -> bytes:
        for form, mark in self._forms.items():
            data = data.replace(form, mark)
        return data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode()

    def stream(self, data: bytes) -> tuple[bytes, bytes]:
        """What is safe to show now, and an end that may prove to be the start of a value."""
        data = self.data(data)
        starts = (n for form in self._forms for n in range(len(form)) if data.endswith(form[:n]))
        safe = len(data) - max(starts, default=0)
        return data[:safe], data[safe:]

    def folder(self, folder: Path) -> None:
        """Overwrites in place with as many stars, so that a checkpoint keeps its layout."""
        if not self._forms:
            return
        for path in sorted(folder.rglob("*"), reverse=True):
            if not path.is_symlink() and path.is_file() and path.stat().st_size:
                path.chmod(path.stat().st_mode | 0o600)
                with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
                    for form in self._forms:
                        at = 0
                        while (at := content.find(form, at)) >= 0:
                            content[at : at + len(form)] = b"*" * len(form)
                            at += len(form)
            if (name := self.text(path.name)) != path.name:
                path.replace(path.with_name(name))
