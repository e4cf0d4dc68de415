"""The failures that are not defects of ours. Each message names the thing, cause and next step."""


class EviGraphError(Exception):
    """Shown to the user as a message, with no traceback."""


class InputError(EviGraphError):
    """What the user gave cannot be used."""


class DamageError(EviGraphError):
    """A run folder is not what its log says it is."""


class UnavailableError(EviGraphError):
    """An effect cannot be performed now. It stays open in the log, so `resume` tries it again."""
