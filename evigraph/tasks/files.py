"""A user's file as bytes or as text, with a message for each way in which that fails."""

import os
import stat
from pathlib import Path

from evigraph_analysis.records.text import decoded
from evigraph_events.errors import InputError
from evigraph_events.messages import suggestion

MEGABYTE = 1 << 20


def must_exist(path: Path) -> os.stat_result:
    try:
        return path.stat()
    except FileNotFoundError:
        beside = sorted(other.name for other in path.parent.glob("*"))
        raise InputError(f"{path}: no such file{suggestion(path.name, beside)}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    status = must_exist(path)
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'special'}; name a file")
    if (size := status.st_size) > limit:
        raise InputError(
            f"{path} has {size / MEGABYTE:,.1f} MB; the limit for such a file is"
            f" {limit // MEGABYTE:,} MB"
        )
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    """The file's text, with `\\n` at the end of each line."""
    return decoded(read_bytes(path, limit), path)
