"""Which of the processes that a test started are still there."""

import time
from contextlib import suppress

import psutil


def _is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors(processes, within=0):
    deadline = time.monotonic() + within
    while (left := list(filter(_is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return left


def role_actors(processes):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += [process] * ("ray::Role" in " ".join(process.cmdline()))
    return found
