"""Whether this machine can isolate a cell."""

import functools
import subprocess
import sys

import msgspec

_PROBE = """
from evigraph_sandbox import confinement as c
from evigraph_sandbox.cell import Grants
version = c.landlock_version()
c.confine(c.ruleset(version, []), c.compiled(c.syscall_filter(version, Grants())))
print(version)
"""


class SandboxStatus(msgspec.Struct, frozen=True):
    landlock: int
    """The kernel's version of Landlock, or 0 if cells cannot be isolated."""
    description: str

    @property
    def isolated(self) -> bool:
        return self.landlock > 0


@functools.cache
def sandbox_status() -> SandboxStatus:
    """Found by confining a process, since a container may refuse what its kernel offers."""
    if sys.platform != "linux":
        return SandboxStatus(0, "none (isolation needs Linux)")
    probe = subprocess.run([sys.executable, "-P", "-c", _PROBE], capture_output=True, text=True)
    if probe.returncode:
        cause = probe.stderr.strip().rpartition("\n")[2]
        return SandboxStatus(0, f"none (needs Landlock and libseccomp 2.5; {cause})")
    return SandboxStatus(int(probe.stdout), f"Landlock {int(probe.stdout)} and seccomp")
