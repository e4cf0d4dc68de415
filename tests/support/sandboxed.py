"""Runs a few lines as one cell, straight on a sandbox worker."""

import sys
import tempfile
import textwrap
import threading
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from evigraph_sandbox.cell import Call, Cell, Grants, Limits, Setup
from evigraph_sandbox.installation import survey
from evigraph_sandbox.status import sandbox_status
from evigraph_sandbox.worker import Worker

needs_isolation = pytest.mark.skipif(not sandbox_status().isolated, reason="no isolation here")
_survey = cache(survey)


def run_cell(body, *, python=sys.executable, limits=None, landlock=None, preload=(), **grants):
    """`body` is that of `run`, and what it returns comes back. So does an error, as text."""
    indented = textwrap.indent(textwrap.dedent(body), "    ")
    code = f"import os\ndef body():\n{indented}\ndef run():\n    return {{'y': body()}}\n"
    with tempfile.TemporaryDirectory() as tree:
        Path(tree, "cell.py").write_text(code)
        setup = Setup(
            _survey(str(python)),
            tree,
            preload=preload,
            grants=Grants(**grants),
            limits=limits or Limits(seconds=120),
            landlock=landlock or sandbox_status().landlock,
        )
        with closing(Worker(setup, {})) as worker:
            result = worker.run(Cell("0", Call("cell.py", {})), None, threading.Event()).result
    return result if isinstance(result, str) else result[0]["y"]
