"""Shuts a process in for good: Landlock for files, seccomp for the rest. Linux only."""

import ctypes
import errno
import fcntl
import os
import signal
import socket
import stat
import struct
from collections.abc import Iterable

import py_landlock as landlock
import pyseccomp as seccomp
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs, get_supported_scope
from py_landlock.prctl import set_no_new_privs
from pyseccomp import EQ, MASKED_EQ, NE, Arg

from evigraph_sandbox.cell import Grants, Watch

READ = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
DEVICE = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
WRITE = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV)
UNLISTED = DEVICE | AccessFs.MAKE_REG | AccessFs.REMOVE_FILE
"""Files can be made and opened by name, but the folder cannot be listed."""

_REFUSED = """
    ptrace process_vm_readv process_vm_writev process_madvise pidfd_getfd kcmp
    unshare setns mount umount2 pivot_root chroot open_by_handle_at bpf perf_event_open
    userfaultfd keyctl add_key request_key syslog ioprio_set
    shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl
    mq_open mq_unlink
"""
# Callers fall back from these to older calls that the filter can read.
_ABSENT = "io_uring_setup openat2 pidfd_send_signal"
# Landlock does not guard a file's attributes, and refusing these breaks `shutil.copy2`. A process
# that stays in its group can always be found and ended.
_IGNORED = """
    chown fchown lchown fchownat utime utimes futimesat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr setsid setpgid
"""
# fchmodat2, setxattrat, removexattrat and file_setattr, which an older libseccomp cannot name.
_ABSENT_BY_NUMBER = (452, 463, 466, 469)
# The first argument of each is a process, and the broker decides.
_AIMED = """
    kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo prlimit64
    sched_setaffinity sched_setscheduler sched_setparam sched_setattr
"""
LOOKUPS = ("stat", "lstat", "access", "chdir")
LOOKUPS_AT = ("newfstatat", "statx", "faccessat", "faccessat2")
_FREEING = "unlink unlinkat rename renameat renameat2 truncate ftruncate fallocate"
_ROUTINE_SIGNALS = (
    *(signal.SIGALRM, signal.SIGVTALRM, signal.SIGPROF, signal.SIGIO),
    *(signal.SIGUSR1, signal.SIGUSR2, *range(signal.SIGRTMIN, signal.SIGRTMAX + 1)),
)
"""Those that a program sends itself in the course of its work."""
_SECCOMP = seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE_RECV = 1, 1 << 3, 1 << 5
_F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP = 15, 0x8901, 0x8902
_PR_SET_PDEATHSIG = 1
_CAPABILITIES_V3, _CAP_DAC_OVERRIDE = 0x20080522, 1 << 1
_INT = 0xFFFFFFFF
AT_FDCWD = -100

_libc = ctypes.CDLL(None, use_errno=True)


def landlock_version() -> int:
    return int(landlock.get_abi_version())


def ruleset(version: int, rules: Iterable[tuple[str, AccessFs]]) -> int:
    """A descriptor for `confine`. What the rules do not grant is denied."""
    abi = landlock.ABIVersion(version)
    handled = get_supported_fs(abi)
    attributes = landlock.RulesetAttr(handled_access_fs=handled, scoped=get_supported_scope(abi))
    descriptor = landlock.create_ruleset(attributes)
    for path, access in rules:
        opened = os.open(path, os.O_PATH)
        try:
            allowed = int(access) & int(handled)
            if not stat.S_ISDIR(os.fstat(opened).st_mode):
                allowed &= DEVICE | AccessFs.EXECUTE
            rule = landlock.PathBeneathAttr(allowed_access=allowed, parent_fd=opened)
            landlock.add_rule(descriptor, rule)
        finally:
            os.close(opened)
    return descriptor


def syscall_filter(version: int, grants: Grants, watch: Watch = "writes") -> seccomp.SyscallFilter:
    calls = seccomp.SyscallFilter(seccomp.ALLOW)
    refuse, ignore = seccomp.ERRNO(errno.EPERM), seccomp.ERRNO(0)
    for name in _REFUSED.split():
        calls.add_rule(refuse, name)
    for call in (*_ABSENT.split(), *_ABSENT_BY_NUMBER):
        calls.add_rule(seccomp.ERRNO(errno.ENOSYS), call)
    for name in _IGNORED.split():
        calls.add_rule(ignore, name)

    for name in _AIMED.split():
        calls.add_rule(seccomp.NOTIFY, name, Arg(0, NE, 0))
    calls.add_rule(refuse, "setpriority", Arg(0, NE, os.PRIO_PROCESS))
    calls.add_rule(refuse, "setpriority", Arg(1, NE, 0))
    # A descriptor's owner is sent a signal.
    for command in (fcntl.F_SETOWN, _F_SETOWN_EX):
        calls.add_rule(refuse, "fcntl", Arg(1, MASKED_EQ, _INT, command))
    for command in (_FIOSETOWN, _SIOCSPGRP):
        calls.add_rule(refuse, "ioctl", Arg(1, MASKED_EQ, _INT, command))

    _limit_sockets(calls, grants)
    guards_size = bool(get_supported_fs(landlock.ABIVersion(version)) & AccessFs.TRUNCATE)
    for name in ("chmod", "fchmod", "fchmodat", "utimensat"):
        calls.add_rule(seccomp.NOTIFY, name)
    if not guards_size:
        calls.add_rule(refuse, "truncate")
    for name, flags in (("open", 1), ("openat", 2)):
        for kind, action in _opens(grants, guards_size, watch).items():
            calls.add_rule(action, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, kind))
    for number in (signal.SIGCHLD, *_ROUTINE_SIGNALS):
        calls.add_rule(seccomp.NOTIFY, "rt_sigaction", Arg(0, EQ, number), Arg(1, NE, 0))
    if watch == "nothing":
        return calls
    for name in ("statfs", "execve", *_FREEING.split()):
        if guards_size or name != "truncate":
            calls.add_rule(seccomp.NOTIFY, name)
    if not grants.shared_memory:
        # With `open` and `unlink`, these are all that `sem_open` and `shm_open` ask of /dev/shm.
        calls.add_rule(seccomp.NOTIFY, "link")
        calls.add_rule(seccomp.NOTIFY, "linkat", Arg(0, MASKED_EQ, _INT, AT_FDCWD & _INT))
    if watch == "lookups":
        for name in LOOKUPS:
            calls.add_rule(seccomp.NOTIFY, name)
        for name in LOOKUPS_AT:
            calls.add_rule(seccomp.NOTIFY, name, Arg(0, MASKED_EQ, _INT, AT_FDCWD & _INT))
    return calls


def _opens(grants: Grants, guards_size: bool, watch: Watch) -> dict[int, int]:
    """What becomes of an `open`, by its mode and whether it empties the file."""
    writes = [os.O_RDWR, os.O_RDWR | os.O_TRUNC, os.O_WRONLY | os.O_TRUNC]
    brokered = [*writes, os.O_WRONLY] if grants.gpus else [] if watch == "nothing" else writes
    brokered += [os.O_RDONLY] if watch == "lookups" else []
    refused = () if guards_size else (os.O_RDONLY | os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC)
    return {
        **dict.fromkeys(brokered, seccomp.NOTIFY),
        **dict.fromkeys(refused, seccomp.ERRNO(errno.EPERM)),
    }


def _limit_sockets(calls: seccomp.SyscallFilter, grants: Grants) -> None:
    refuse = seccomp.ERRNO(errno.EACCES)
    families = {socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK} if grants.network else set()
    # The broker has to let a connection to the network through, and then its check can be raced.
    if grants.shared_memory or not grants.network:
        families.add(socket.AF_UNIX)
        calls.add_rule(seccomp.NOTIFY, "connect")
    highest = max(families, default=0)
    calls.add_rule(refuse, "socket", Arg(0, seccomp.GT, highest))
    for family in set(range(highest + 1)) - families:
        calls.add_rule(refuse, "socket", Arg(0, EQ, family))
    # A datagram reaches any Unix socket without `connect`.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        datagram = Arg(1, MASKED_EQ, 0xF, kind)
        calls.add_rule(refuse, "socketpair", datagram)
        if socket.AF_UNIX in families:
            calls.add_rule(refuse, "socket", Arg(0, EQ, socket.AF_UNIX), datagram)


def compiled(calls: seccomp.SyscallFilter) -> bytes:
    with os.fdopen(os.memfd_create("filter"), "r+b") as file:
        calls.export_bpf(file)
        file.seek(0)
        return file.read()


def confine(rules: int, calls: bytes) -> int:
    """Confine this process. Returns the descriptor on which the broker is asked."""
    # Root keeps only its way past file modes, which Landlock still bounds.
    kept = _CAP_DAC_OVERRIDE if os.geteuid() == 0 else 0
    header = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0)
    sets = (ctypes.c_uint32 * 6)()
    _libc.capget(header, sets)
    if _libc.capset(header, (ctypes.c_uint32 * 6)(sets[0] & kept, sets[1] & kept)):
        raise OSError(ctypes.get_errno(), "capabilities cannot be dropped")
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    set_no_new_privs()
    landlock.restrict_self(landlock.RulesetFd(rules), None)
    os.close(rules)
    code = ctypes.create_string_buffer(calls)
    program = struct.pack("HP", len(calls) // 8, ctypes.addressof(code))
    # From Linux 5.19, no signal interrupts a call once the broker has it. libseccomp 2.5 cannot
    # ask for that.
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE_RECV, _NEW_LISTENER):
        if (listener := _libc.syscall(_SECCOMP, _SET_MODE_FILTER, flags, program)) >= 0:
            return int(listener)
    raise OSError(ctypes.get_errno(), "the seccomp filter cannot be loaded")
