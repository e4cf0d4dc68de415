"""A Ray cluster of several nodes on loopback, each with a home of its own and no shared files."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil

from evigraph_actors.hosts import ray_settings

QUICK_TO_NOTICE = {
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_failure_threshold": "6",
    "RAY_health_check_timeout_ms": "5000",
    "RAY_health_check_initial_delay_ms": "0",
}


@dataclass
class Loopback:
    address: str
    raylets: list[int]
    homes: list[Path]

    def kill(self, node):
        """As a power cut would: the node, its workers and their cells."""
        kill_all([raylet := psutil.Process(self.raylets[node]), *raylet.children(recursive=True)])


def kill_all(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)


@contextmanager
def cluster(*nodes, hidden=None):
    """Each node is `{"cpus": n}`, with any `"env"`. The first is the head.

    `hidden` is a folder that no node can see.
    """
    with tempfile.TemporaryDirectory(prefix="c", dir="/tmp", ignore_cleanup_errors=True) as folder:
        variables = ray_settings.private_variables(Path(folder)) | QUICK_TO_NOTICE
        command = [sys.executable, "-P", __file__, json.dumps(nodes)]
        if hidden:
            hide = 'mount -t tmpfs none "$0" && exec "$@"'
            command = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, hidden, *command]
        token = {name: value for name, value in variables.items() if name.startswith("RAY_AUTH")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with (
            subprocess.Popen(command, cwd=folder, env=variables, **pipes) as process,
            mock.patch.dict(os.environ, token),
        ):
            try:
                address, raylets = json.loads(process.stdout.readline())
                yield Loopback(address, raylets, [Path(folder, f"n{n}") for n in range(len(nodes))])
            finally:
                keeper = psutil.Process(process.pid)
                kill_all([*keeper.children(recursive=True), keeper])


def keep(nodes):
    from ray.cluster_utils import Cluster

    started, raylets = Cluster(), []
    for number, node in enumerate(nodes):
        own = {"EVIGRAPH_HOME": str(Path(f"n{number}").absolute()), **node.get("env", {})}
        with mock.patch.dict(os.environ, own):
            added = started.add_node(
                num_cpus=node["cpus"],
                node_name=f"n{number}",
                node_ip_address=ray_settings.LOOPBACK,
                resources=ray_settings.NO_TPU,
                include_dashboard=False,
            )
        raylets.append(added.all_processes["raylet"][0].process.pid)
    print(json.dumps([started.address, raylets]), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    keep(json.loads(sys.argv[1]))
