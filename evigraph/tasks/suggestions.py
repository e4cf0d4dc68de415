"""The second half of a message about a name that is not there."""

import difflib
from collections.abc import Iterable

_SHOWN = 12


def listed(names: Iterable[object]) -> str:
    every = [str(name) for name in names]
    more = f" and {len(every) - _SHOWN:,} more" if len(every) > _SHOWN else ""
    return ", ".join(every[:_SHOWN]) + more


def did_you_mean(name: str, known: Iterable[str]) -> str:
    folded = {other.casefold(): other for other in known}
    near = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.7)
    return f' (did you mean "{folded[near[0]]}"?)' if near else ""
