"""How far a program is kept from this machine and its secrets."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Isolation:
    """Always an allow-listed environment; the fields say what else."""

    sandbox: bool = False
    keep_home: bool = False  # for subscription logins
    hidden: tuple[Path, ...] = ()  # our data folder and key files
    base_checkout: Path | None = None  # where an agent that the repository defines starts
