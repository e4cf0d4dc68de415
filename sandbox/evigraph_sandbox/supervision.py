"""Follows a running cell: reads its output, answers for the broker, and holds it to its limits."""

import contextlib
import os
import select
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import psutil

from evigraph_sandbox.forking import ENDED
from evigraph_sandbox.output import Output
from evigraph_sandbox.room import Room
from evigraph_sandbox.scratch import disk_used
from evigraph_sandbox.stand_ins import StandIns

if TYPE_CHECKING:
    from evigraph_sandbox.broker import Broker

_TICK = 0.2
_LONGEST_PAUSE = 1
_SHARE = 0.01
"""Of one CPU, the most that is spent on measuring a cell."""
FREE_SPACE = "free some space, then resume"
_MORE_TIME = "`resume --budget cell_seconds=N` gives it more"


class StoppedError(Exception):
    """The cell was stopped from outside, so there is no record of it."""


@dataclass
class Running:
    pid: int
    control: socket.socket
    pipes: list[int]
    broker: "Broker | None"
    stand_ins: StandIns
    room: Room
    cpu_seconds: float = 0.0
    """The kernel counts only children that were waited for, so the others are sampled."""


@dataclass(frozen=True)
class Bounds:
    seconds: float
    memory: int
    disk: int
    output: int
    processes: int
    rounds: int

    @property
    def out_of_memory(self) -> str:
        return "the cell ran out of memory; `resources: {memory: ...}` sets the limit"

    @property
    def out_of_disk(self) -> str:
        return (
            f"the disk is too full: a cell needs more than {self.disk / 1e6:,.1f} MB, which is half"
            f" of what was free for the run folder or TMPDIR; {FREE_SPACE}"
        )


def receive(connection: socket.socket, size: int) -> bytes:
    if len(data := connection.recv(size, socket.MSG_WAITALL)) < size:
        raise ConnectionResetError
    return data


def follow(cell: Running, bounds: Bounds, output: Output, stop: threading.Event) -> int | str:
    """Returns the cell's exit code, or the limit that it broke."""
    readers: dict[int, Callable[[], bool]] = {
        pipe: _reader(pipe, stream, output) for stream, pipe in enumerate(cell.pipes)
    }
    poll, stand_ins = select.poll(), cell.stand_ins
    listener = cell.broker.listener if cell.broker else None
    for source in (*readers, cell.control, listener, stand_ins.events):
        if source is not None:
            poll.register(source, select.POLLIN)
    deadline = time.monotonic() + bounds.seconds * bounds.rounds
    pause = _TICK
    next_look = time.monotonic() + pause
    broken, ended = None, None
    while readers or not ended:
        events = poll.poll(1000 * _TICK / 2)
        if ended and not events:
            break  # Without isolation, a process that left the group can hold a pipe open.
        for descriptor, event in events:
            if descriptor in readers:
                if not readers[descriptor]():
                    poll.unregister(descriptor)
                    del readers[descriptor]
            elif descriptor == cell.control.fileno():
                ended = ENDED.unpack(receive(cell.control, ENDED.size))
                poll.unregister(descriptor)
            elif descriptor != listener:
                stand_ins.notice()
            elif cell.broker and event & select.POLLIN:
                cell.broker.answer()
            else:
                poll.unregister(descriptor)
        if stop.is_set():
            raise StoppedError
        if broken:
            continue
        if output.size > bounds.output:
            broken = f"the cell printed more than {bounds.output:,} bytes"
        elif cell.room.has_run_out:
            broken = bounds.out_of_disk
        elif stand_ins.read:
            broken = "the cell read a stand-in"
        elif not ended and (now := time.monotonic()) > deadline:
            broken = f"the cell ran past {bounds.seconds:g} s; {_MORE_TIME}"
        elif not ended and now > next_look:
            spent = time.thread_time()
            broken = _excess(cell, bounds)
            pause = max(min(2 * pause, _LONGEST_PAUSE), (time.thread_time() - spent) / _SHARE)
            next_look = now + pause
        if broken:
            cell.control.sendall(b"x")
    code, peak, cpu_seconds = ended
    cell.cpu_seconds = max(cell.cpu_seconds, cpu_seconds)
    return broken or (bounds.out_of_memory if peak > bounds.memory else int(code))


def _reader(pipe: int, stream: int, output: Output) -> Callable[[], bool]:
    def read() -> bool:
        output.add(stream, chunk := os.read(pipe, 2**16))
        return bool(chunk)

    return read


def _excess(cell: Running, bounds: Bounds) -> str | None:
    members = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(pid) == cell.pid:
                members.append(psutil.Process(pid))
    cell.cpu_seconds = max(cell.cpu_seconds, _cpu_seconds(members))
    if len(members) > bounds.processes:
        return f"the cell started more than {bounds.processes} processes"
    # Forked workers share most pages. Apportioning them is slow, so it only confirms an excess.
    if all(_memory(members, exact) > bounds.memory for exact in (False, True)):
        return bounds.out_of_memory
    cell.stand_ins.notice()
    used = disk_used(*cell.room.folders)
    cell.stand_ins.forget_listings()
    cell.room.release()
    cell.room.look(used)
    return None


def _cpu_seconds(members: list[psutil.Process]) -> float:
    total = 0.0
    for member in members:
        with contextlib.suppress(psutil.Error):
            used = member.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total


def _memory(members: list[psutil.Process], exact: bool) -> int:
    total = 0
    for member in members:
        with contextlib.suppress(psutil.Error):
            used = member.memory_info().rss
            with contextlib.suppress(psutil.AccessDenied):  # As is usual on macOS.
                used = getattr(member.memory_full_info(), "pss", used) if exact else used
            total += used
    return total
