"""The environment that Ray runs in. By default Ray contacts outside addresses; with these, none."""

import os
import secrets
import site
import socket
from pathlib import Path

from evigraph_actors.effects.home import home
from evigraph_events.errors import InputError
from evigraph_sandbox.installation import INHERITED

LOOPBACK = "127.0.0.1"
NO_TPU = {"TPU": 0}
"""As a node's resources, this stops a look-up of cloud metadata."""

# No other variable reaches Ray, so no actor or worker holds a provider's key.
_PASSED = (*INHERITED, "LANG", "LC_ALL", "LC_CTYPE", "TZ", "CUDA_VISIBLE_DEVICES")
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def _common() -> dict[str, str]:
    path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {
        **{name: os.environ[name] for name in _PASSED if name in os.environ},
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in path),
        "PYTHONUSERBASE": site.getuserbase(),
        "EVIGRAPH_HOME": str(home()),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        **_QUIET,
    }


def private_variables(folder: Path) -> dict[str, str]:
    """For an instance of our own, which takes `folder` as its home."""
    # Where this file exists, Ray does not probe for a cloud provider.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        **_common(),
        **_ON_LOOPBACK,
        "HOME": str(folder),
        "TMPDIR": str(folder),
        # Ray would give its workers, and so the cells, less priority than a plain loop has.
        "RAY_worker_niceness": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


def cluster_variables(address: str) -> dict[str, str]:
    """For joining the user's cluster, with the user's own settings and token for it."""
    theirs = {
        k: v for k, v in os.environ.items() if k.startswith("RAY_") or k in ("HOME", "TMPDIR")
    }
    is_loopback = address.rpartition(":")[0] in (LOOPBACK, "localhost")
    return {**theirs, **_common(), **(_ON_LOOPBACK if is_loopback else {})}


def check_address(address: str) -> None:
    """Ray would go on trying for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if "://" in host:
        raise InputError(
            f"--ray {address}: Ray Client is not supported, as the roles read the run folder;"
            " start evigraph on a node of the cluster, with the head's HOST:PORT"
        )
    if not host or not port.isdecimal():
        raise InputError(f'--ray takes local, off, auto or HOST:PORT, not "{address}"')
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(
            f"no Ray cluster answers at {address} ({error}); check the address that `ray start`"
            " printed, or use --ray local"
        ) from error
