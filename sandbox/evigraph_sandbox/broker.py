"""Answers the system calls that a filter cannot judge from their numbers alone.

A cell may signal its own processes, and connect to Unix sockets in its own folder.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import re
import socket
import struct
from pathlib import Path

import pyseccomp

# From linux/seccomp.h. pyseccomp can listen only in the process that loaded the filter.
_QUESTION, _RECEIVE = struct.Struct("QIIiIQ6Q"), 0xC0502100
_ANSWER, _SEND = struct.Struct("QqiI"), 0xC0182101
_DESCRIPTOR, _GIVE = struct.Struct("QIIII"), 0x40182103
_CONTINUE = 1
_CONNECT, _OPEN = (
    pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) for name in ("connect", "openat")
)
_THREAD_NAME = re.compile(rb"/proc/\w+/task/\d+/comm\0")
_LONGEST_ADDRESS = 110


def answer(listener: int, group: int, scratch: Path) -> None:
    # The caller may die at any point, and its question with it.
    with contextlib.suppress(FileNotFoundError):
        question = bytearray(_QUESTION.size)
        fcntl.ioctl(listener, _RECEIVE, question)
        number, caller, _, call, _, _, first, second, third, *_ = _QUESTION.unpack(question)
        value = error = 0
        if call == _OPEN:
            # CUDA does not start unless it can name its threads, and /proc must stay read-only.
            if _THREAD_NAME.match(_memory(caller, second, _LONGEST_ADDRESS)):
                value = _give_null(listener, number)
        elif call == _CONNECT:
            address = _memory(caller, second, min(third, _LONGEST_ADDRESS))
            error = 0 if _may_connect(address, scratch) else errno.ECONNREFUSED
        else:
            error = _refusal_to_aim(ctypes.c_int(first).value, group)
        flags = 0 if value or error else _CONTINUE
        fcntl.ioctl(listener, _SEND, _ANSWER.pack(number, value, -error, flags))


def _memory(caller: int, pointer: int, size: int) -> bytes:
    with (
        contextlib.suppress(OSError, OverflowError),
        Path(f"/proc/{caller}/mem").open("rb") as file,
    ):
        return os.pread(file.fileno(), size, pointer)
    return b""


def _give_null(listener: int, number: int) -> int:
    with Path(os.devnull).open("r+b") as null:
        gift = bytearray(_DESCRIPTOR.pack(number, 0, null.fileno(), 0, os.O_CLOEXEC))
        return int(fcntl.ioctl(listener, _GIVE, gift))


def _may_connect(address: bytes, scratch: Path) -> bool:
    if address[:2] != struct.pack("H", socket.AF_UNIX):
        return bool(address)
    path = os.fsdecode(address[2:].partition(b"\0")[0])
    return path.startswith("/") and Path(os.path.realpath(path)).is_relative_to(scratch)


def _refusal_to_aim(target: int, group: int) -> int:
    try:
        return 0 if (os.getpgid(target) if target > 0 else -target) == group else errno.EPERM
    except ProcessLookupError:
        return errno.ESRCH
