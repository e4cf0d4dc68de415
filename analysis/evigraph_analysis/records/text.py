"""A file's bytes as text, and the separator of a delimited one."""

import re
from json import detect_encoding
from pathlib import Path

from evigraph_events.errors import InputError


def decoded(data: bytes, path: Path | str) -> str:
    """Unicode only. Nothing in a short file tells one code page from another."""
    try:
        text = data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError(
            f"{path}:{line}: the byte 0x{error.object[error.start]:02X} is not UTF-8, and the file"
            ' does not say which encoding it has; save it as UTF-8 (from Excel, as "CSV UTF-8")'
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def separator_of(head: list[str]) -> str:
    """From the first lines."""
    sample = "\n".join(head[:3] + [line for line in head[3:] if len(line) < 2000])
    if not re.search(r"[;\t|]", sample):
        return ","  # There is nothing to choose, and the detector takes 0.1 s to import.
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","
