"""Keep credentials out of text that a service sends back."""

import os
import re

_NAME = re.compile(r"(KEY|KEY_ID|TOKEN|SECRET|PASSWORD|CREDENTIALS)$", re.IGNORECASE)
# A login in a URL, and the half-masked key with which providers answer a wrong one.
_SHAPE = re.compile(r"(?<=://)[^/\s@]+(?=@)|\bsk-[\w*.-]{8,}")
_HIDDEN = "[hidden]"


def without_keys(text: str, shortest: int = 12) -> str:
    """Hide the environment's keys. Shorter values are placeholders, such as `none` or `EMPTY`."""
    keys = [value.strip() for name, value in os.environ.items() if _NAME.search(name)]
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= shortest:
            text = text.replace(key, _HIDDEN)
    return text


def quoted(message: str) -> str:
    """A service's message as one short line that is safe to show and to record."""
    line = " ".join(_SHAPE.sub(_HIDDEN, without_keys(message, shortest=6)).split())
    line = "".join(filter(str.isprintable, line))
    return line if len(line) <= 400 else line[:399] + "…"
