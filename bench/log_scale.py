"""Time and memory to rebuild a run's state in a new process, up to a million events.

python -m bench.log_scale
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from evigraph_events import catalogue as c
from evigraph_events.effects import CellFinished, CellsRequested, Measured
from evigraph_events.journal import Journal
from evigraph_events.log import LOG
from evigraph_events.study import Study
from evigraph_events.values import Blob
from tests.support.simulations import own_code

REBUILD = """import json, sys, time, evigraph
start = time.perf_counter()
events = evigraph.open(sys.argv[1]).state.events
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(json.dumps([events, time.perf_counter() - start, int(peak) / 1024]))
"""


def write(folder, cells):
    """A run in mid-grid, which is when the state holds most: every cell's record."""
    started = own_code().events[0].body
    study = Study(started.task.design, started.task.source)
    (folder / LOG).touch()
    journal = Journal(folder, started)
    journal.append(c.EvaluationRequested())
    journal.append(
        CellsRequested("r1.cells", "full", study, ({"method": "plain"},), tuple(range(cells)))
    )
    for start in range(0, cells, 100):
        rows = {n: Measured(({"score": 1 / (n + 1)},)) for n in range(start, start + 100)}
        journal.append(
            *(CellFinished("r1.cells", n, m, 0.1, Blob.of(b"")) for n, m in rows.items())
        )
    journal.close()


if __name__ == "__main__":
    print(f"{'events':>10}{'log MB':>9}{'seconds':>9}{'peak MB':>9}")
    for cells in (10_000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            write(Path(name), cells)
            events, seconds, peak = json.loads(
                subprocess.check_output([sys.executable, "-c", REBUILD, name])
            )
            size = Path(name, LOG).stat().st_size / 1e6
            print(f"{events:>10,}{size:>9.0f}{seconds:>9.2f}{peak:>9.0f}")
