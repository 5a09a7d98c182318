"""Runs the programs that set the runner up."""

import os
from collections.abc import Sequence
from pathlib import Path

from mco.process.environment import PROXY_VARIABLES, allowed_environment
from mco.process.run import run_program

MAX_SETUP_SECONDS = 600

_SHOWN_CHARACTERS = 600


async def run_setup(argv: Sequence[str], cwd: Path) -> str | None:
    """Returns why it failed, if it did. Packages run install scripts, so they get no key and no token."""
    mirrors = [name for name in os.environ if name.upper().startswith("NPM_CONFIG_")]
    environment = allowed_environment(["HOME", "TMPDIR", *PROXY_VARIABLES, *mirrors])
    try:
        outcome = await run_program(argv, cwd=cwd, env=environment, timeout=MAX_SETUP_SECONDS)
    except FileNotFoundError:
        return f"this runner has no `{argv[0]}`."
    if outcome.ended_by:
        return f"`{argv[0]}` did not finish in {MAX_SETUP_SECONDS} s."
    said = (outcome.stderr.strip() or outcome.stdout.strip()).decode(errors="replace")
    return (said[-_SHOWN_CHARACTERS:] or f"exit status {outcome.exit_code}") if outcome.exit_code else None
