"""EviGraph: a goal goes in, and a paper comes out only if its every claim traces to an execution.

Each verb of the command line is a function here. Each is imported on first use, so that a
command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evigraph import records as records
    from evigraph.auditing import audit as audit
    from evigraph.checkup import doctor as doctor
    from evigraph.exports import export as export
    from evigraph.runs.answering import answer as answer
    from evigraph.runs.answering import pending as pending
    from evigraph.runs.estimating import estimate as estimate
    from evigraph.runs.forking import fork as fork
    from evigraph.runs.querying import sql as sql
    from evigraph.runs.reading import Run as Run
    from evigraph.runs.reading import graph as graph
    from evigraph.runs.reading import log as log
    from evigraph.runs.reading import open as open
    from evigraph.runs.reading import status as status
    from evigraph.runs.replaying import replay as replay
    from evigraph.runs.reproducing import reproduce as reproduce
    from evigraph.runs.resuming import resume as resume
    from evigraph.runs.starting import adapt as adapt
    from evigraph.runs.starting import run as run
    from evigraph.runs.verifying import verify as verify
    from evigraph.viewer.serving import view as view
    from evigraph_events.errors import DamageError as DamageError
    from evigraph_events.errors import EviGraphError as EviGraphError
    from evigraph_events.errors import InputError as InputError

__version__ = "0.1.0"

_HOMES = {
    "evigraph.auditing": ["audit"],
    "evigraph.checkup": ["doctor"],
    "evigraph.runs.answering": ["answer", "pending"],
    "evigraph.exports": ["export"],
    "evigraph.viewer.serving": ["view"],
    "evigraph.runs.estimating": ["estimate"],
    "evigraph.runs.forking": ["fork"],
    "evigraph.runs.querying": ["sql"],
    "evigraph.runs.reading": ["Run", "graph", "log", "open", "status"],
    "evigraph.runs.replaying": ["replay"],
    "evigraph.runs.reproducing": ["reproduce"],
    "evigraph.runs.resuming": ["resume"],
    "evigraph.runs.starting": ["adapt", "run"],
    "evigraph.runs.verifying": ["verify"],
    "evigraph_events.errors": ["DamageError", "EviGraphError", "InputError"],
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}


def __dir__() -> list[str]:
    return [*_MODULES, "records"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "records":
            return import_module("evigraph.records")
        if name not in _MODULES:
            raise AttributeError(f"module 'evigraph' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
