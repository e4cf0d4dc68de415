"""Small studies, and ways to run their cells."""

import textwrap
import time

import psutil

from evigraph_events.blobs import Blobs
from evigraph_events.effects import CellsRequested
from evigraph_events.study import Code, Command, Design, Metric, Runtime, Study
from evigraph_events.task import Budget, Settings


class Grid:
    """One factor `x` and one metric `y`, unless a design is given."""

    def __init__(
        self,
        code=None,
        *,
        command=None,
        metrics_file=None,
        files=None,
        levels=(1,),
        seeds=1,
        design=None,
        overrides=None,
        author="user",
        timing=False,
        **runtime,
    ):
        self.blobs = Blobs()
        texts = {"experiment.py": code} if code else {}
        stored = {
            name: self.blobs.put(textwrap.dedent(text).encode())
            for name, text in (texts | (files or {})).items()
        }
        if command:
            programs = tuple(name for name in stored if name.endswith(".sh"))
            source = Command(command, stored, programs, metrics_file)
        else:
            source = Code("experiment.py", stored, author)
        metrics = {"y": Metric("maximize", timing)}
        design = design or Design({"x": tuple(levels)}, metrics, tuple(range(seeds)))
        study = Study(design, source, Runtime(**runtime))
        self.request = CellsRequested(
            "r1.cells", "full", study, design.conditions(), design.seeds, overrides or {}
        )

    def start(self, host, *, work=None, cache=False, seconds=60, **settings):
        settings = Settings("none", Budget(cell_seconds=seconds), **settings)
        indices = range(self.request.size)
        return host.cells(
            self.request, indices, self.blobs, settings=settings, work=work, cache=cache
        )

    def run(self, host, **options):
        """The records, in the order of the grid."""
        finished = [cell for group in self.start(host, **options) for cell in group]
        return sorted(finished, key=lambda cell: cell.index)

    def values(self, host, **options):
        """Each cell's `y`, or its error."""
        outcomes = (cell.outcome for cell in self.run(host, **options))
        return [one.rows[0]["y"] if hasattr(one, "rows") else one.error for one in outcomes]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
