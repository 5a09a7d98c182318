"""Starts a program that outlives this process."""

import subprocess
from collections.abc import Sequence


def detach(argv: Sequence[str], *, pass_fds: Sequence[int] = ()) -> None:
    """It holds none of our standard streams, so a caller that reads our output is not kept waiting."""
    null = subprocess.DEVNULL
    subprocess.Popen(argv, stdin=null, stdout=null, stderr=null, start_new_session=True, pass_fds=pass_fds)
