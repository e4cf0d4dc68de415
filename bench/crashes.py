"""SIGKILL a real run at random moments, and check that nothing acknowledged is lost.

The driver is also the log's writer. It prints the hash of each event once its append has returned;
after a kill, each of those must be in the log, and the resumed run must reach the same state.

    python -m bench.crashes [--kills 100]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

import evigraph
from tests.support.folders import write_task
from tests.support.processes import role_actors, survivors

DRIVER = """import sys, evigraph
def acknowledge(state, events):
    print(*(event.hash for event in events), sep="\\n", flush=True)
task, out, ray = sys.argv[1:]
if task:
    evigraph.run(task, out=out, ray=ray, listener=acknowledge)
else:
    evigraph.resume(out, ray=ray, listener=acknowledge)
"""


def kill_once(task, out, ray, victim, rng):
    """Whether a process was killed, and the processes that the run had then."""
    arguments = [sys.executable, "-c", DRIVER, "" if out.exists() else task, out, ray]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as driver:
        acknowledged = [driver.stdout.readline() for _ in range(rng.randint(1, 14))]
        time.sleep(rng.random() * rng.choice([0.001, 0.01, 0.1]))
        family = psutil.Process(driver.pid).children(recursive=True)
        actors = role_actors(family)
        target = rng.choice(actors) if victim == "actor" and actors else driver
        is_hit = driver.poll() is None and (victim == "driver" or target is not driver)
        target.kill()
        acknowledged += driver.stdout.readlines()
    assert target is driver or driver.returncode == 0, "the run did not outlive its actor"
    lost = {line.strip() for line in acknowledged if len(line) == 65}
    assert not lost - {event.hash for event in evigraph.log(out)}, "an acknowledged event was lost"
    return is_hit, family


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    wanted, rng, kills, runs, seen = parser.parse_args().kills, random.Random(0), Counter(), 0, []
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        task, os.environ["EVIGRAPH_HOME"] = write_task(root / "task", seeds=8, sleep=0.03), name
        expected = evigraph.run(task, out=root / "undisturbed", ray="off").state.state_hash
        while kills.total() < wanted:
            runs += 1
            out, os.environ["EVIGRAPH_HOME"] = root / f"run{runs}", str(root / f"home{runs}")
            while kills.total() < wanted and not (out.exists() and evigraph.open(out).state.ended):
                kinds = [("off", "driver"), ("local", "driver"), ("local", "actor")]
                (kind,) = rng.choices(kinds, [6, 2, 2])
                is_hit, family = kill_once(task, out, *kind, rng)
                kills[kind] += is_hit
                seen += family
            run = evigraph.resume(out, ray="off")
            assert run.state.state_hash == expected and run.state.spent.cells == 16
            assert evigraph.verify(out).ok
        left = survivors(seen, within=90)
    for (ray, victim), count in sorted(kills.items()):
        print(f"--ray {ray:<6} {victim:<7} {count:>3} kills")
    print(f"{runs} runs reached the undisturbed state_hash; no acknowledged event was lost")
    print(f"{len(left)} of {len(seen)} child processes are left")


if __name__ == "__main__":
    main()
