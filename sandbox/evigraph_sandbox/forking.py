"""The warm process: it imports the libraries once, and forks for each cell.

It is handed descriptors and nothing else, so no key, label or result is ever in the memory that
a cell inherits. When its worker goes away, for whatever cause, it ends the cell and itself,
and takes the files that may hold a secret out of the run.
"""

import contextlib
import functools
import json
import os
import pickle
import resource
import select
import shutil
import signal
import socket
import struct
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, get_args

import msgspec

from evigraph_sandbox import calling
from evigraph_sandbox.cell import Setup, Watch
from evigraph_sandbox.exiting import exit_as_python, exit_at_once
from evigraph_sandbox.private_files import set_aside
from evigraph_sandbox.startup.evigraph_splitters import watch_splitters
from evigraph_sandbox.startup.evigraph_variables import watch_variables
from evigraph_sandbox.startup.sitecustomize import watch
from evigraph_sandbox.warming import warm_up

UNCHECKED = "unchecked"
"""Names a folder that may hold a secret, until the worker has looked through it."""
STARTED = struct.Struct("q")
ENDED = struct.Struct("qqd")
"""The exit code, the peak of memory in bytes, and the CPU seconds."""


class Launch(msgspec.Struct, frozen=True):
    """Goes from the worker straight to the forked child."""

    folder: str
    report: str
    variables: dict[str, str]
    largest_file: int
    watch: Watch
    feigns_room: bool = False
    """Whether the cell is told that the disk is all but empty."""
    argv: list[str] | None = None
    call: str | None = None
    """The arguments of `calling.call_each`, as JSON."""
    questions: tuple[bytes, ...] = ()


def _reseed() -> None:
    """Unseeded code must differ from cell to cell, as it does in a loop."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(int.from_bytes(os.urandom(4)))
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def _fit(questions: tuple[bytes, ...]) -> bytes:
    from evigraph_sandbox.tables.fitting import fit_predict

    return [fit_predict(question) for question in questions][-1]


def _run(launch: Launch) -> None:
    if launch.argv:
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        try:
            os.execvp(launch.argv[0], launch.argv)
        except OSError as error:
            Path(launch.report, calling.ERROR).write_text(
                f"{launch.argv[0]} cannot be run: {error.strerror}"
            )
            return
    _reseed()
    # A forked Python has not read its PYTHONPATH, of which the first entry is our own.
    sys.path[:0] = launch.variables["PYTHONPATH"].split(os.pathsep)[1:] if launch.call else []
    watch(watch_variables)
    if call := launch.call:
        watch_splitters(str(Path(launch.report, calling.FOLDS)))
        calling.report(launch.report, lambda: calling.call_each(*json.loads(call)))
    else:
        calling.report(launch.report, lambda: _fit(launch.questions))


def _become_cell(descriptors: list[int], confine: dict[Watch, Callable[[int], int]]) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setsid()
        channel, stdout, stderr, *rules = descriptors
        for target, source in enumerate((os.open(os.devnull, os.O_RDONLY), stdout, stderr)):
            os.dup2(source, target)
        with socket.socket(fileno=channel) as worker:
            with worker.makefile("rb") as stream:
                launch: Launch = pickle.load(stream)
            os.chdir(launch.folder)
            os.environ.update(launch.variables)
            _lower(resource.RLIMIT_CORE, 0)
            _lower(resource.RLIMIT_FSIZE, launch.largest_file)
            with contextlib.suppress(OSError):
                Path("/proc/self/oom_score_adj").write_text("1000")
            socket.send_fds(worker, [b"!"], [confine[launch.watch](*rules)] if confine else [])
        os.closerange(3, 256)
        _run(launch)
        if launch.call:
            exit_as_python()
        exit_at_once()
    except BaseException:  # noqa: BLE001  A child must never return into its parent's loop.
        traceback.print_exc()
    finally:
        os._exit(1)


def _lower(limit: int, value: int) -> None:
    _, hard = resource.getrlimit(limit)
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(limit, (value, value))


def _kill(cell: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(cell, signal.SIGKILL)


def _wait(cell: int, control: socket.socket, wakeup: int) -> bytes:
    """Any word from the worker, or its end, stops the cell."""
    while True:
        ended, status, usage = os.wait4(cell, os.WNOHANG)
        if ended:
            _kill(cell)
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            return ENDED.pack(
                os.waitstatus_to_exitcode(status), peak, usage.ru_utime + usage.ru_stime
            )
        if wakeup in select.select([control.fileno(), wakeup], [], [])[0]:
            os.read(wakeup, 64)
        else:
            with contextlib.suppress(ConnectionError):
                control.recv(1)
            os.kill(cell, signal.SIGKILL)
            _kill(cell)


def serve(root: Path) -> None:
    setup = msgspec.json.decode((root / "setup").read_bytes(), type=Setup)
    confine: dict[Watch, Callable[[int], int]] = {}
    if setup.landlock:
        from evigraph_sandbox import confinement

        for level in get_args(Watch):
            calls = confinement.syscall_filter(setup.landlock, setup.grants, level)
            confine[level] = functools.partial(
                confinement.confine, calls=confinement.compiled(calls)
            )
    is_installed = warm_up(setup)
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    control = socket.socket(fileno=0)
    with contextlib.suppress(ConnectionError):
        control.sendall(bytes([is_installed]))
        while (request := socket.recv_fds(control, 1, 4))[0]:
            if not (descriptors := request[1]):
                continue  # The word to stop a cell that had just ended.
            if not (cell := os.fork()):
                _become_cell(descriptors, confine)
            for descriptor in descriptors:
                os.close(descriptor)
            with contextlib.suppress(ConnectionError):
                control.sendall(STARTED.pack(cell))
            control.sendall(_wait(cell, control, wakeup))
    with contextlib.suppress(OSError):
        set_aside(Path(os.fsdecode((root / UNCHECKED).read_bytes())), Path(setup.withheld))
    shutil.rmtree(root, ignore_errors=True)
    os._exit(0)
