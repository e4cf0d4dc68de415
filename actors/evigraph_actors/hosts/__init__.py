"""Where roles and cells run: on Ray, or in this process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from evigraph_actors.hosts.host import Host
from evigraph_actors.hosts.in_process import InProcess
from evigraph_actors.hosts.on_ray import OnRay
from evigraph_sandbox.status import SandboxStatus, sandbox_status

__all__ = ["Host", "SandboxStatus", "open_host", "sandbox_status"]


@contextmanager
def open_host(ray: str) -> Iterator[Host]:
    """`ray` is "off", "local", "auto" or an address. Ray starts in the background."""
    host: Host = InProcess() if ray == "off" else OnRay(ray)
    with closing(host):
        yield host
