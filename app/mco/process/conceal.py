"""Keeps this process's environment and memory from the programs that it starts."""

import ctypes
import functools
import os
import sys
from pathlib import Path

_PR_SET_DUMPABLE = 4
_ENVIRONMENT_BOUNDS = slice(47, 49)  # env_start and env_end in proc_pid_stat(5), counted from after the name


@functools.cache
def conceal_this_process() -> None:
    """Blanks /proc/PID/environ for everyone, and closes our memory to all but root. Only Linux allows either."""
    if sys.platform == "linux":
        _blank_first_environment()
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


def _blank_first_environment() -> None:
    """The kernel shows the block that we were started with, so the variables move out of it and it is wiped."""
    bounds = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[_ENVIRONMENT_BOUNDS]
    start, end = map(int, bounds or (0, 0))
    if 0 < start < end:  # gVisor reports no bounds
        for name, value in os.environb.items():
            if name:
                os.putenv(name, value)
        ctypes.memset(start, 0, end - start)
