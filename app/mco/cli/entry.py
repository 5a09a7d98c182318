"""Where the `mco` command starts."""

import atexit
import gc
import sys

from mco.version import __version__

# Collecting while modules load, and at exit, frees almost nothing and takes a quarter of a small review's time.
gc.set_threshold(50_000)
atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> int:
    """Runs one command and returns its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # Scripts probe the version often, and importing click would triple its time.
    if arguments == ["--version"]:
        print(f"mco {__version__}")
        return 0

    from mco.cli.main import execute

    return execute(arguments)
