"""The failures that are not defects of ours. Each message names the thing, cause and next step."""

import errno


class EviGraphError(Exception):
    """Shown to the user as a message, with no traceback."""


class InputError(EviGraphError):
    """What the user gave cannot be used."""


class DamageError(EviGraphError):
    """A run folder is not what its log says it is."""


class UnavailableError(EviGraphError):
    """An effect cannot be performed now. It stays open in the log, so `resume` tries it again."""


def full_disk(error: OSError) -> str | None:
    """What to tell the user, if this error means that there is no room to write."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"the disk is full ({error.strerror}); free some space, then resume"
    return None
