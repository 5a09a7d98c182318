"""Runs a child process that the system ends if it takes too much memory or processor time."""

import os
import resource
import subprocess
import sys

from tests.support.command import Ran

MEMORY_BYTES = 2**30
CPU_SECONDS = 30  # unlike the clock, this does not depend on how busy the machine is
FILE_BYTES = 2**28


def _cap():
    caps = {resource.RLIMIT_DATA: MEMORY_BYTES, resource.RLIMIT_CPU: CPU_SECONDS, resource.RLIMIT_FSIZE: FILE_BYTES}
    for kind, most in (caps | {resource.RLIMIT_CORE: 0}).items():
        resource.setrlimit(kind, (most, most))


def python(*args, stdin=os.devnull):
    """`stdin` names a file, so that it can be endless."""
    with open(stdin, "rb") as source:  # noqa: PTH123
        done = subprocess.run(
            [sys.executable, *map(str, args)], stdin=source, capture_output=True, preexec_fn=_cap, timeout=240
        )
    ran = Ran(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert ran.exit_code >= 0, f"ended by signal {-ran.exit_code}"
    assert "Traceback (most recent call last)" not in ran.stderr, ran.stderr[-2000:]
    assert "MemoryError" not in ran.stdout
    return ran


def mco(line, *more, **options):
    return python("-m", "mco", *line.split(), *more, **options)


def refused(ran, cause):
    """With a short message: one that repeats the input would bury its cause."""
    return ran.exit_code == 2 and cause in ran.stderr and len(ran.stderr) < 2_000
