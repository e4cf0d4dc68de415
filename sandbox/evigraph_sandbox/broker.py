"""Answers the system calls that a filter cannot judge from their numbers alone.

A cell may signal its own processes, and connect to Unix sockets in its own folder.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import socket
import struct
from pathlib import Path

import pyseccomp

# From linux/seccomp.h. pyseccomp can listen only in the process that loaded the filter.
_QUESTION, _RECEIVE = struct.Struct("QIIiIQ6Q"), 0xC0502100
_ANSWER, _SEND = struct.Struct("QqiI"), 0xC0182101
_CONTINUE = 1
_CONNECT = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "connect")
_LONGEST_ADDRESS = 110


def answer(listener: int, group: int, scratch: Path) -> None:
    # The caller may die at any point, and its question with it.
    with contextlib.suppress(FileNotFoundError):
        question = bytearray(_QUESTION.size)
        fcntl.ioctl(listener, _RECEIVE, question)
        number, caller, _, call, _, _, first, second, third, *_ = _QUESTION.unpack(question)
        try:
            if call == _CONNECT:
                allowed = _may_connect(caller, second, third, scratch)
            else:
                target = ctypes.c_int(first).value
                allowed = (os.getpgid(target) if target > 0 else -target) == group
            error = 0 if allowed else errno.EPERM
        except ProcessLookupError:
            error = errno.ESRCH
        except (OSError, ValueError, RuntimeError):
            error = errno.EPERM
        fcntl.ioctl(listener, _SEND, _ANSWER.pack(number, 0, -error, 0 if error else _CONTINUE))


def _may_connect(caller: int, pointer: int, size: int, scratch: Path) -> bool:
    with Path(f"/proc/{caller}/mem").open("rb", buffering=0) as memory:
        memory.seek(pointer)
        address = memory.read(min(size, _LONGEST_ADDRESS))
    if address[:2] != struct.pack("H", socket.AF_UNIX):
        return True
    path = Path(os.fsdecode(address[2:].partition(b"\0")[0]))
    return path.is_absolute() and path.resolve().is_relative_to(scratch)
