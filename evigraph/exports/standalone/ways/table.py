"""Runs a cell by splitting a table, fitting the condition's recipe and scoring it."""

import json
from pathlib import Path

import msgspec

from evigraph.exports.standalone.plan import Cell, Row
from evigraph_sandbox.tables.fitting import fit_predict
from evigraph_sandbox.tables.layout import Layout
from evigraph_sandbox.tables.sealing import SealedTable


def run(program: Row, cell: Cell, _out: str) -> object:
    """The scores on the rows that this seed holds out."""
    layout = msgspec.convert(program["layout"], Layout)
    table = SealedTable(Path(program["data"]).read_bytes(), layout)
    recipe = json.dumps(program["recipes"][cell.condition["condition"]])
    sealed = table.cell(recipe, "full", cell.seed, cell.among)
    return sealed.score(fit_predict(sealed.question))
