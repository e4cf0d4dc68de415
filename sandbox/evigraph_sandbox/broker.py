"""Answers the system calls that a filter cannot judge from their numbers alone.

A cell may signal its own processes, change the modes and times of its own files, connect to Unix
sockets in its own folders, and keep semaphores and shared memory in a /dev/shm of its own. The
broker does such work itself, on what it has checked, since the cell could change a path afterwards.
It is also told of calls that it only observes: those that free disk space, and look up a path.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import re
import signal
import socket
import stat
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyseccomp

from evigraph_sandbox.cell import Grants
from evigraph_sandbox.confinement import AT_FDCWD, LOOKUPS, LOOKUPS_AT
from evigraph_sandbox.lookups import Lookups
from evigraph_sandbox.room import Room
from evigraph_sandbox.stand_ins import LONG_AGO, StandIns

# From linux/seccomp.h. pyseccomp can listen only in the process that loaded the filter.
_QUESTION, _RECEIVE = struct.Struct("QIIiIQ6Q"), 0xC0502100
_ANSWER, _SEND = struct.Struct("QqiI"), 0xC0182101
_DESCRIPTOR, _GIVE = struct.Struct("QIIII"), 0x40182103
_CONTINUE = 1
_SET_FLAGS, _SAME_CPU = 0x40082104, 1
_CALLS = """
    connect execve open openat link linkat unlink unlinkat chmod fchmod fchmodat
    rename renameat renameat2 truncate ftruncate fallocate rt_sigaction utimensat statfs
"""
_NAMES = {
    pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name): name
    for name in (*_CALLS.split(), *LOOKUPS, *LOOKUPS_AT)
}
_ACTION, _SA_RESTART = struct.Struct("QQ"), 0x10000000
"""The handler and the flags, with which the kernel's `struct sigaction` begins."""
_TIMES, _AT_SYMLINK_NOFOLLOW = struct.Struct("4q"), 0x100
_STATFS_SIZE, _BLOCKS_AT, _PLENTY = 120, 16, struct.pack("3Q", *[2**38] * 3)
"""The counts of all, free and available blocks in a `struct statfs`."""
_THREAD_NAME = re.compile(r"/proc/\w+/task/\d+/comm")
_SHARED_MEMORY = re.compile(r"/dev/shm/+([^/]+)")
_LONGEST_ADDRESS, _LONGEST_PATH = 110, 4096
_MOST_PROGRAMS = 1000
_PATIENCE = struct.pack("ll", 5, 0)
"""How long a connection waits for a busy server."""

_libc = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class _Question:
    listener: int
    number: int
    caller: int

    def memory(self, pointer: int, size: int) -> bytes:
        try:
            file = os.open(f"/proc/{self.caller}/mem", os.O_RDONLY)
            try:
                return os.pread(file, size, pointer)
            finally:
                os.close(file)
        except (OSError, OverflowError):
            return b""

    def restart_calls(self, action: int) -> None:
        """A call that waits for the broker must not fail just because a child has ended.

        By hand `stat` cannot be interrupted, so dash would take that for a missing file.
        """
        with contextlib.suppress(OSError, OverflowError, struct.error):
            handler, flags = _ACTION.unpack(self.memory(action, _ACTION.size))
            self.write(action, _ACTION.pack(handler, flags | _SA_RESTART))

    def interrupts_calls(self, action: int) -> bool:
        handler, flags = _ACTION.unpack(self.memory(action, _ACTION.size) or bytes(_ACTION.size))
        return bool(handler > signal.SIG_IGN and not flags & _SA_RESTART)

    def write(self, pointer: int, data: bytes) -> None:
        with Path(f"/proc/{self.caller}/mem").open("r+b", 0) as file:
            os.pwrite(file.fileno(), data, pointer)

    def text(self, pointer: int) -> str:
        return os.fsdecode(self.memory(pointer, _LONGEST_PATH).partition(b"\0")[0])

    def located(self, folder: int, path: str = "") -> Path:
        """A path of the caller's, as it is named from here."""
        folder = ctypes.c_int(folder).value
        return Path(f"/proc/{self.caller}", "cwd" if folder == AT_FDCWD else f"fd/{folder}", path)

    def give(self, descriptor: int, flags: int, in_place_of: int | None = None) -> int:
        place = (False, descriptor, 0) if in_place_of is None else (True, descriptor, in_place_of)
        gift = bytearray(_DESCRIPTOR.pack(self.number, *place, flags & os.O_CLOEXEC))
        return int(fcntl.ioctl(self.listener, _GIVE, gift))


@dataclass
class Broker:
    listener: int
    group: int
    grants: Grants
    folders: tuple[Path, ...]
    """The cell's own."""
    shared_memory: Path
    """Stands for /dev/shm. The cell cannot reach it."""
    room: Room
    lookups: Lookups | None
    programs: set[str] = field(default_factory=set)
    """Those that the cell has tried to start."""
    uses_shared_memory: bool = False
    _is_interruptible: bool = False
    _has_lost_a_call: bool = False
    _last: int | None = None

    @property
    def has_disturbed(self) -> bool:
        """Whether a call may have failed with EINTR, which by hand it never does."""
        return self._is_interruptible and self._has_lost_a_call

    def __post_init__(self) -> None:
        # From Linux 6.6, a question and its answer then need no other CPU to wake up.
        with contextlib.suppress(OSError):
            fcntl.ioctl(self.listener, _SET_FLAGS, _SAME_CPU)

    def answer(self) -> None:
        # The caller may die at any point, and its question with it.
        with contextlib.suppress(FileNotFoundError, InterruptedError):
            asked = bytearray(_QUESTION.size)
            fcntl.ioctl(self.listener, _RECEIVE, asked)
            number, caller, _, call, _, _, *arguments = _QUESTION.unpack(asked)
            # Questions are numbered in turn, and a signal withdraws one that is still waiting.
            if self._is_interruptible and self._last != number - 1:
                self._has_lost_a_call = True
            self._last = None
            try:
                value = self._perform(_Question(self.listener, number, caller), call, arguments)
                reply = (0, 0, _CONTINUE) if value is None else (value, 0, 0)
            except OSError as error:
                reply = (0, -(error.errno or errno.EPERM), 0)
            fcntl.ioctl(self.listener, _SEND, _ANSWER.pack(number, *reply))
            self._last = number

    def _perform(self, question: _Question, call: int, arguments: list[int]) -> int | None:
        """What the call returns. None leaves it to the kernel, and so to Landlock."""
        match _NAMES.get(call), arguments:
            case (name, [path, *_]) if name in LOOKUPS:
                return self._look_up(question, question.text(path), opens=False)
            case (name, [_, path, *_]) if name in LOOKUPS_AT:
                return self._look_up(question, question.text(path), opens=False)
            case ("open", [path, flags, *_]):
                return self._open(question, AT_FDCWD, question.text(path), flags)
            case ("openat", [folder, path, flags, *_]):
                return self._open(question, folder, question.text(path), flags)
            case ("rename", [_, path, *_]) | ("truncate", [path, *_]):
                self.room.before_freeing(question.located(AT_FDCWD, question.text(path)))
                return None
            case ("renameat" | "renameat2", [_, _, folder, path, *_]):
                self.room.before_freeing(question.located(folder, question.text(path)))
                return None
            case ("ftruncate", [descriptor, size, *_]) | (
                "fallocate",
                [descriptor, _, _, size, *_],
            ):
                self.room.before_freeing(question.located(descriptor))
                self.room.look(size if size < 2**63 else 0)
                return None
            case ("rt_sigaction", [signal.SIGCHLD, action, *_]):
                question.restart_calls(action)
                return None
            case ("rt_sigaction", [_, action, *_]):
                # Restarting these would keep a timer from ending a `read` or a `wait`.
                self._is_interruptible |= question.interrupts_calls(action)
                return None
            case ("statfs", [path, answer, *_]):
                return self._statfs(question, question.text(path), answer)
            case ("utimensat", [folder, path, times, flags, *_]):
                file = question.located(folder, question.text(path) if path else "")
                given = question.memory(times, _TIMES.size) if times else None
                self._utime(
                    file, given, os.O_NOFOLLOW if path and flags & _AT_SYMLINK_NOFOLLOW else 0
                )
            case ("link", [old, new, *_]) | ("linkat", [_, old, _, new, *_]):
                source, target = (self._private(question.text(path)) for path in (old, new))
                if not (source and target):
                    return None
                target.hardlink_to(source)
            case ("unlink", [path, *_]):
                return self._unlink(question, AT_FDCWD, question.text(path))
            case ("unlinkat", [folder, path, *_]):
                return self._unlink(question, folder, question.text(path))
            case ("execve", [path, *_]):
                if len(self.programs) < _MOST_PROGRAMS:
                    self._note(question, question.text(path))
                if self.lookups:
                    self.lookups.starts(question.caller)
                return None
            case ("chmod", [path, mode, *_]):
                self._chmod(question.located(AT_FDCWD, question.text(path)), mode)
            case ("fchmodat", [folder, path, mode, *_]):
                self._chmod(question.located(folder, question.text(path)), mode)
            case ("fchmod", [descriptor, mode, *_]):
                self._chmod(question.located(descriptor), mode)
            case ("connect", [descriptor, pointer, size, *_]):
                address = question.memory(pointer, min(size, _LONGEST_ADDRESS))
                return self._connect(question, ctypes.c_int(descriptor).value, address)
            case _:
                target_id = ctypes.c_int(arguments[0]).value
                if (os.getpgid(target_id) if target_id > 0 else -target_id) != self.group:
                    raise PermissionError
                return None
        return 0

    def _note(self, question: _Question, program: str) -> None:
        # Such as /proc/self/exe, which names another file from here.
        if not program.startswith(("/proc/", "/dev/")):
            with contextlib.suppress(OSError):
                self.programs.add(os.path.realpath(question.located(AT_FDCWD, program)))

    def _private(self, path: str) -> Path | None:
        named = None if self.grants.shared_memory else _SHARED_MEMORY.fullmatch(path)
        self.uses_shared_memory |= bool(named)
        return self.shared_memory / named[1] if named else None

    def _unlink(self, question: _Question, folder: int, path: str) -> int | None:
        if private := self._private(path):
            private.unlink()
            return 0
        self.room.before_removing(question.located(folder, path))
        return None

    def _look_up(self, question: _Question, path: str, *, opens: bool) -> int | None:
        if self.lookups:
            self.lookups.note(question.caller, path, opens)
        return None

    def _open(self, question: _Question, folder: int, path: str, flags: int) -> int | None:
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            # Callers then make a file and remove its name, which `room` gets to see.
            raise OSError(errno.EOPNOTSUPP, path)
        if flags & os.O_TRUNC:
            self.room.before_freeing(question.located(folder, path))
        elif not flags & (os.O_CREAT | os.O_WRONLY) and ctypes.c_int(folder).value == AT_FDCWD:
            self._look_up(question, path, opens=not flags & os.O_PATH)
        # CUDA does not start unless it can name its threads, and /proc must stay read-only.
        is_thread_name = self.grants.gpus and _THREAD_NAME.fullmatch(path)
        private = self._private(path) if flags & os.O_ACCMODE == os.O_RDWR else None
        if not (file := os.devnull if is_thread_name and flags & os.O_ACCMODE else private):
            return None
        opened = os.open(file, os.O_RDWR | flags & (os.O_CREAT | os.O_EXCL | os.O_TRUNC), 0o600)
        try:
            return question.give(opened, flags)
        finally:
            os.close(opened)

    @contextlib.contextmanager
    def _own(self, path: Path, flags: int = 0) -> Iterator[Path | None]:
        """A name that stays on the file, if that is the cell's own."""
        descriptor = os.open(path, os.O_PATH | flags)
        try:
            pinned = Path(f"/proc/self/fd/{descriptor}")
            yield pinned if any(map(pinned.readlink().is_relative_to, self.folders)) else None
        finally:
            os.close(descriptor)

    def _chmod(self, path: Path, mode: int) -> None:
        """Refusing would break `shutil.copy`. The owner keeps its rights, for the worker's sake."""
        with contextlib.suppress(OSError), self._own(path) as file:
            if file:
                kept = stat.S_IRWXU if file.is_dir() else stat.S_IRUSR | stat.S_IWUSR
                file.chmod(mode & 0o777 | kept)

    def _utime(self, path: Path, times: bytes | None, flags: int) -> None:
        """For a file that is not its own, refusing would break `shutil.copy2`."""
        with self._own(path, flags) as file:
            if not file or (file.is_file() and StandIns.is_unwritten(file.stat())):
                if times is None:
                    raise PermissionError  # `Path.touch` then opens the file.
                return
            if times is not None:
                if len(times) < _TIMES.size:
                    raise OSError(errno.EFAULT, path)
                *read, seconds, nanoseconds = _TIMES.unpack(times)
                times = _TIMES.pack(*read, seconds + (seconds == LONG_AGO), nanoseconds)
            if _libc.utimensat(AT_FDCWD, bytes(file), times, 0):
                raise OSError(ctypes.get_errno(), path)

    def _statfs(self, question: _Question, path: str, answer: int) -> int | None:
        found = ctypes.create_string_buffer(_STATFS_SIZE)
        # Libraries ask about these to learn what kind of file system they are.
        is_kernels = path.startswith(("/proc", "/sys", "/dev"))
        if is_kernels or _libc.statfs(bytes(question.located(AT_FDCWD, path)), found):
            return None
        self.room.was_asked_for = True
        if not self.room.is_feigned or answer >= 2**62:
            return None
        question.write(answer, found.raw)
        question.write(answer + _BLOCKS_AT, _PLENTY)
        return 0

    def _connect(self, question: _Question, descriptor: int, address: bytes) -> int | None:
        is_unix = address[:2] == struct.pack("H", socket.AF_UNIX)
        if address and not is_unix and self.grants.network:
            return None
        path = os.fsdecode(address[2:].partition(b"\0")[0]) if is_unix else ""
        if not path:
            raise OSError(errno.ECONNREFUSED, "neither granted nor in the cell's folders")
        with self._own(question.located(AT_FDCWD, path)) as server:
            if not server:
                raise OSError(errno.ECONNREFUSED, path)
            details = Path(f"/proc/{question.caller}/fdinfo/{descriptor}").read_text().split()
            flags = int(details[details.index("flags:") + 1], 8)
            with socket.socket(socket.AF_UNIX) as connection:
                connection.setblocking(True)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, _PATIENCE)
                connection.connect(str(server))
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, bytes(len(_PATIENCE)))
                connection.setblocking(not flags & os.O_NONBLOCK)
                question.give(connection.fileno(), flags, in_place_of=descriptor)
        return 0
