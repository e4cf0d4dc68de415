"""The log beside eventsourcing, LangGraph and DBOS: durable updates to a graph, and a rebuild.

Each update replaces one node of a 200-node graph, and is on disk before the next begins (SQLite
with `synchronous=FULL`). A rebuild is a new process that ends with the whole graph in memory.
The peers are not dependencies:

    pip install eventsourcing langgraph langgraph-checkpoint-sqlite dbos
    python -m bench.log_peers [--peers PYTHON]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NODES, UPDATES = 200, 2000


def update(number):
    return f"H{number % NODES}", f"Version {number} of a hypothesis about scaling and accuracy."


def evigraph(folder):
    from evigraph_events import catalogue as c
    from evigraph_events.fold import fold
    from evigraph_events.graph.inspection import Issue, RepairGroup
    from evigraph_events.graph.nodes import Hypothesis
    from evigraph_events.journal import Journal
    from evigraph_events.log import LOG, Position, read_batches
    from evigraph_events.study import Design
    from evigraph_events.task import Budget, Settings, Task

    def write():
        (folder / LOG).touch()
        task, settings = Task("goal", Design({}, {}, ())), Settings("none", Budget())
        journal = Journal(folder, c.RunStarted(c.FORMAT, "", task, settings))
        journal.append(
            c.PlanRequested(RepairGroup(Issue("H0", "GAP_MISALIGNMENT", ""), 2, (), True, True))
        )
        for number in range(UPDATES):
            journal.append(c.NodeRepaired(Hypothesis(*update(number), "", "user", True), ()))

    def rebuild():
        state = fold(e for batch in read_batches(folder / LOG, Position()) for e in batch)
        return {node.id: node.statement for node in state.research.staged().nodes}

    return write, rebuild


def eventsourcing(folder):
    from uuid import UUID

    from eventsourcing.application import Application
    from eventsourcing.domain import Aggregate, event

    global Graph

    class Graph(Aggregate):
        def __init__(self):
            self.nodes = {}

        @event("Replaced")
        def replace(self, name, text):
            self.nodes[name] = text

    env = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(folder / "db")}

    def write():
        application, graph = Application(env=env), Graph()
        for number in range(UPDATES):
            graph.replace(*update(number))
            application.save(graph)
        (folder / "id").write_text(str(graph.id))

    def rebuild():
        application = Application(env=env)
        return application.repository.get(UUID((folder / "id").read_text())).nodes

    return write, rebuild


def langgraph(folder):
    import operator
    import sqlite3
    from typing import Annotated, TypedDict

    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    class State(TypedDict):
        nodes: Annotated[dict, operator.or_]
        done: int

    def compiled():
        builder = StateGraph(State)
        builder.add_node(
            "step", lambda s: {"nodes": dict([update(s["done"])]), "done": s["done"] + 1}
        )
        builder.add_edge(START, "step")
        builder.add_conditional_edges("step", lambda s: "step" if s["done"] < UPDATES else END)
        return builder.compile(SqliteSaver(sqlite3.connect(folder / "db", check_same_thread=False)))

    config = {"configurable": {"thread_id": "1"}, "recursion_limit": UPDATES + 10}
    return (
        lambda: compiled().invoke({"nodes": {}, "done": 0}, config, durability="sync"),
        lambda: compiled().get_state(config).values["nodes"],
    )


def dbos(folder):
    from dbos import DBOS, SetWorkflowID

    url = f"sqlite:///{folder / 'db'}"
    DBOS(config={"name": "bench", "system_database_url": url, "log_level": "ERROR"})
    step = DBOS.step()(update)

    @DBOS.workflow()
    def workflow():
        for number in range(UPDATES):
            step(number)

    def write():
        with SetWorkflowID("1"):
            workflow()

    DBOS.launch()
    return write, lambda: dict(done["output"] for done in DBOS.list_workflow_steps("1"))


SYSTEMS = {system.__name__: system for system in (evigraph, eventsourcing, langgraph, dbos)}


def child(name, verb, folder):
    write, rebuild = SYSTEMS[name](Path(folder))
    start = time.perf_counter()
    found = write() if verb == "write" else rebuild()
    seconds = time.perf_counter() - start
    assert verb == "write" or found == dict(map(update, range(UPDATES)))
    print(json.dumps(seconds))


def measure(python, name):
    """Seconds to write, to rebuild, and for the whole process that rebuilds."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        found = []
        for verb in ("write", "rebuild"):
            start = time.perf_counter()
            command = [python, "-m", "bench.log_peers", "--child", name, verb, folder]
            found.append(json.loads(subprocess.check_output(command).splitlines()[-1]))
        return (*found, time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="an interpreter that has the peers")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return child(*options.child)
    samples = {name: [] for name in SYSTEMS}
    for _ in range(options.repeats):
        for name, found in samples.items():
            found.append(measure(sys.executable if name == "evigraph" else options.peers, name))
    medians = {n: [statistics.median(c) for c in zip(*s, strict=True)] for n, s in samples.items()}
    print(f"{'median seconds':<16}{'write':>10}{'rebuild':>10}{'with start-up':>15}")
    for name, (write, rebuild, whole) in medians.items():
        print(f"{name:<16}{write:>10.3f}{rebuild:>10.4f}{whole:>15.3f}")
    ours = medians.pop("evigraph")
    ratios = [min(peer[i] for peer in medians.values()) / ours[i] for i in range(3)]
    print(f"{'best peer / ours':<16}{ratios[0]:>9.2f}x{ratios[1]:>9.2f}x{ratios[2]:>14.2f}x")
    return None


if __name__ == "__main__":
    main()
