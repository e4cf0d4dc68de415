"""The worker's handle on its warm process."""

import contextlib
import os
import pickle
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from evigraph_sandbox import access
from evigraph_sandbox.cell import SandboxError, Setup
from evigraph_sandbox.forking import STARTED, UNCHECKED, Launch
from evigraph_sandbox.lookups import Lookups, Places
from evigraph_sandbox.room import Room
from evigraph_sandbox.scratch import Scratch, remove
from evigraph_sandbox.stand_ins import StandIns
from evigraph_sandbox.supervision import Running, StoppedError, receive

_SERVE = "import sys, pathlib, evigraph_sandbox.forking as f; f.serve(pathlib.Path(sys.argv[1]))"
_THREADS = """
    OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS VECLIB_MAXIMUM_THREADS
    NUMEXPR_NUM_THREADS NUMBA_NUM_THREADS RAYON_NUM_THREADS LOKY_MAX_CPU_COUNT
"""


class WarmProcess:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._root = Path(tempfile.mkdtemp(prefix="evigraph-")).resolve()
        self.scratch = Scratch(self._root / "s", setup)
        self.scratch.home.mkdir(parents=True)
        self.scratch.temporary.mkdir()
        self.stand_ins = StandIns(self.scratch.root, self.scratch.folder, setup.stand_ins)
        self.shared_memory = self._root / "shm"
        self.shared_memory.mkdir()
        self.unchanged_since = time.time_ns() if setup.landlock else 0
        """As in a `Record`."""
        self.unchecked = self._root / UNCHECKED
        self.readable = access.readable(setup)
        self._places = Places.of(setup, self.scratch, self.readable)
        self._devices = access.devices(setup)
        needed = msgspec.structs.replace(setup, stand_ins={}, variables={}, unset=())
        (self._root / "setup").write_bytes(msgspec.json.encode(needed))
        self._control, theirs = socket.socketpair()
        self._is_ready = False
        with theirs, (self._root / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _SERVE, self._root],
                stdin=theirs.fileno(),
                stdout=log,
                stderr=log,
                cwd=self._root,
                env=self._variables(),
                start_new_session=True,
            )

    def _variables(self) -> dict[str, str]:
        grants, scratch, own = self._setup.grants, self.scratch, self._setup.variables
        places = {
            **dict.fromkeys(("TMP", "TEMP", "XDG_RUNTIME_DIR"), scratch.temporary),
            "XDG_CACHE_HOME": scratch.cache,
            "XDG_CONFIG_HOME": scratch.home / ".config",
            "XDG_DATA_HOME": scratch.home / ".local/share",
            "XDG_STATE_HOME": scratch.home / ".local/state",
        }
        # The path only finds this package. The warm process drops it before any cell runs.
        path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        return {
            "USER": "cell",
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
            **{name: str(places.get(name, value)) for name, value in own.items()},
            **self._setup.installation.variables,
            **dict.fromkeys(_THREADS.split(), str(grants.cpus)),
            "HOME": str(scratch.home),
            "TMPDIR": str(scratch.temporary),
            "PWD": str(scratch.folder),
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in path),
            "CUDA_VISIBLE_DEVICES": ",".join(grants.gpus),
            # Git gives up if /etc/gitconfig exists and cannot be read.
            "GIT_CONFIG_NOSYSTEM": "1",
            "MPLBACKEND": "Agg",
            "PYTHONUNBUFFERED": "1",
        }

    def wait_until_ready(self, stop: threading.Event) -> None:
        poll = select.poll()
        poll.register(self._control, select.POLLIN)
        while not self._is_ready:
            if stop.is_set():
                raise StoppedError
            if poll.poll(100):
                if not (is_installed := self._control.recv(1)):
                    said = (self._root / "log").read_text(errors="replace").strip()
                    raise SandboxError(f"the sandbox did not start: {said[-500:]}")
                self._is_ready = True
                if not ord(is_installed):
                    self.unchanged_since = 0

    def lay_out(self) -> None:
        """The folders of the next cell, with nothing in them that the last one left."""
        for left in self.shared_memory.iterdir():
            remove(left)
        self.stand_ins.restore()
        self.scratch.lay_out()
        self.stand_ins.forget_listings()

    def _ruleset(self, out: Path, programs: list[str]) -> int:
        from evigraph_sandbox.confinement import DEVICE, READ, UNLISTED, WRITE, ruleset

        rules = [(path, READ) for path in (*self.readable, *programs)]
        rules += [(path, DEVICE) for path in self._devices]
        rules += [(str(folder), WRITE) for folder in (self.scratch.root, out)]
        if self._setup.grants.shared_memory and Path("/dev/shm").is_dir():
            rules.append(("/dev/shm", UNLISTED))
        return ruleset(self._setup.landlock, rules)

    @contextlib.contextmanager
    def fork(self, launch: Launch, out: Path, programs: list[str]) -> Iterator[Running]:
        with contextlib.ExitStack() as ours:
            with contextlib.ExitStack() as given:
                channel, theirs = socket.socketpair()
                ours.enter_context(channel)
                pipes, ends = zip(os.pipe(), os.pipe(), strict=True)
                descriptors = [theirs.detach(), *ends]
                for pipe in pipes:
                    ours.callback(os.close, pipe)
                if self._setup.landlock:
                    descriptors.append(self._ruleset(out, programs))
                for descriptor in descriptors:
                    given.callback(os.close, descriptor)
                socket.send_fds(self._control, [b"!"], descriptors)
                # macOS can lose a socket that is closed before its receiver has it.
                (pid,) = STARTED.unpack(receive(self._control, STARTED.size))
            channel.sendall(pickle.dumps(launch))
            confined, listeners, *_ = socket.recv_fds(channel, 1, 1)
            if not confined:
                said = os.read(pipes[1], 2**16).decode(errors="replace").strip()
                raise SandboxError(f"a cell could not be confined: {said.rpartition(chr(10))[2]}")
            own, broker = (self.scratch.root, out), None
            folders = (*own, self.shared_memory)
            room = Room(folders, launch.largest_file, launch.feigns_room)
            ours.callback(room.release, everything=True)
            for listener in listeners:
                from evigraph_sandbox.broker import Broker

                ours.callback(os.close, listener)
                watched = launch.watch == "lookups"
                lookups = Lookups(self._places, self.scratch, out) if watched else None
                grants = self._setup.grants
                broker = Broker(listener, pid, grants, own, self.shared_memory, room, lookups)
            yield Running(pid, self._control, list(pipes), broker, self.stand_ins, room)

    def close(self) -> None:
        """Ends the running cell too."""
        self._control.close()
        if not self._is_ready:
            self._process.kill()
        self._process.wait()
        self.stand_ins.close()
        shutil.rmtree(self._root, ignore_errors=True)
