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

NODES, SLOTS, SLEEP, WAVES = 4, 64, 4, 10
CODE = f"import time\ndef run(x, seed): time.sleep({SLEEP}); return {{'y': seed}}"


def main():
    patient = {"RAY_health_check_failure_threshold": "100"}
    node = {"cpus": SLOTS // NODES, "env": patient}
    with cluster(*[node] * NODES) as nodes, open_host(nodes.address) as host:
        # The first pass starts a worker for each slot, all on the cores of this one machine.
        for name in ("cold", "warm"):
            started = time.perf_counter()
            cells = Grid(CODE, seeds=SLOTS * WAVES).run(host)
            seconds = time.perf_counter() - started
            assert [cell.outcome.rows[0]["y"] for cell in cells] == list(range(SLOTS * WAVES))
            print(
                f"{name}: {len(cells)} cells of {SLEEP} s on {len({c.node for c in cells})} nodes"
                f" in {seconds:.1f} s; {SLOTS} slots {WAVES * SLEEP / seconds:.1%} busy"
            )


if __name__ == "__main__":
    main()
