"""Runs a cell by calling `run` in the experiment's entry file."""

import json
import sys

from evigraph.exports.standalone.plan import Cell, Row
from evigraph_sandbox.arguments import arguments
from evigraph_sandbox.calling import call


def run(program: Row, cell: Cell, out: str) -> object:
    """What the function returned. It gets `seed` and `out` only if it takes them."""
    given = arguments(program.get("settings", {}), cell.condition)
    optional = {name: level for name, level in cell.key.items() if name not in given}
    import_path = list(sys.path)
    try:
        return json.loads(call(program["entry"], given, {"out": out, **optional}))
    finally:
        sys.path[:] = import_path
