"""How busy 64 slots on 4 nodes are kept, with sleeping cells. The nodes are all on loopback.

python bench/cluster.py
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from evigraph_actors.hosts import open_host
from tests.support.cells import Grid
from tests.support.cluster import cluster

NODES, SLOTS, SLEEP, WAVES = 4, 64, 5, 10
CODE = """
import time
def run(x, seed):
    time.sleep(x)
    return {"y": time.time()}
"""


def main():
    with cluster(*[{"cpus": SLOTS // NODES}] * NODES) as nodes, open_host(nodes.address) as host:
        # Here the workers of all four nodes start on the cores of one machine, which takes long.
        started = time.time()
        Grid(CODE, levels=(15,), seeds=2 * SLOTS).run(host)
        print(f"starting {SLOTS} workers: {time.time() - started - 30:.0f} s")

        started = time.time()
        cells = Grid(CODE, levels=(SLEEP,), seeds=SLOTS * WAVES).run(host)
        seconds = time.time() - started
    ends = sorted(cell.outcome.rows[0]["y"] - started for cell in cells)
    assert [cell.index for cell in cells] == list(range(SLOTS * WAVES))
    print(f"{len(cells)} cells of {SLEEP} s on {len({cell.node for cell in cells})} nodes")
    print("waves ended at", *(f"{end:.1f}" for end in ends[SLOTS - 1 :: SLOTS]), "s")
    print(f"{SLOTS} slots were {WAVES * SLEEP / seconds:.1%} busy over all {seconds:.1f} s")


if __name__ == "__main__":
    main()
