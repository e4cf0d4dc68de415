"""EviGraph: a goal goes in, and a paper comes out only if its every claim traces to an execution.

Each verb of the command line is a function here. Each is imported on first use, so that a
command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evigraph import records as records
    from evigraph.auditing import audit as audit
    from evigraph.doctor_checks import doctor as doctor
    from evigraph.exports import export as export
    from evigraph.runs.answer import answer as answer
    from evigraph.runs.answer import pending as pending
    from evigraph.runs.confirmation import UnconfirmedError as UnconfirmedError
    from evigraph.runs.estimate import estimate as estimate
    from evigraph.runs.fork import fork as fork
    from evigraph.runs.replay import replay as replay
    from evigraph.runs.reproduce import reproduce as reproduce
    from evigraph.runs.resume import resume as resume
    from evigraph.runs.run import Run as Run
    from evigraph.runs.run import graph as graph
    from evigraph.runs.run import log as log
    from evigraph.runs.run import open as open
    from evigraph.runs.run import status as status
    from evigraph.runs.sql import sql as sql
    from evigraph.runs.start import adapt as adapt
    from evigraph.runs.start import run as run
    from evigraph.runs.verify import verify as verify
    from evigraph.tasks.first_run import init as init
    from evigraph.viewer.server import view as view
    from evigraph_events.errors import DamageError as DamageError
    from evigraph_events.errors import EviGraphError as EviGraphError
    from evigraph_events.errors import InputError as InputError

__version__ = "0.4.0"

_HOMES = {
    "evigraph.auditing": ["audit"],
    "evigraph.doctor_checks": ["doctor"],
    "evigraph.runs.answer": ["answer", "pending"],
    "evigraph.exports": ["export"],
    "evigraph.viewer.server": ["view"],
    "evigraph.runs.confirmation": ["UnconfirmedError"],
    "evigraph.runs.estimate": ["estimate"],
    "evigraph.runs.fork": ["fork"],
    "evigraph.runs.sql": ["sql"],
    "evigraph.runs.run": ["Run", "graph", "log", "open", "status"],
    "evigraph.runs.replay": ["replay"],
    "evigraph.runs.reproduce": ["reproduce"],
    "evigraph.runs.resume": ["resume"],
    "evigraph.runs.start": ["adapt", "run"],
    "evigraph.runs.verify": ["verify"],
    "evigraph.tasks.first_run": ["init"],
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
