"""How far a program is kept from this machine and its secrets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Isolation:
    """Always an allow-listed environment; the fields say what else."""

    sandbox: bool = False
    keep_home: bool = False  # for subscription logins
    hidden: tuple[Path, ...] = ()  # our data folder and key files
    base_checkout: Path | None = None  # where an agent that the repository defines starts

    def describe(self) -> str:
        home = "the user's HOME" if self.keep_home else "a private HOME"
        return f"{'bubblewrap sandbox' if self.sandbox else 'no sandbox'}, an allow-listed environment, {home}"


async def choose_isolation(
    *,
    outsider: bool,
    keys_present: bool,
    keep_home: bool = False,
    hidden: Sequence[Path] = (),
    base_checkout: Path | None = None,
) -> Isolation:
    return Isolation(keep_home=keep_home, hidden=tuple(hidden), base_checkout=base_checkout)
