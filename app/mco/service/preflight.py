"""What a worker needs of its machine. A lack should show at the start, and not on somebody's pull request."""

import shutil

from mco.model.errors import ConfigError
from mco.process.isolation import choose_isolation, sandbox_choice
from mco.process.sandbox import sandbox_fault


async def check_worker() -> list[str]:
    """Raises if no review could run here. Returns warnings."""
    if shutil.which("git") is None:
        raise ConfigError("git is not on the PATH.", "Install it, or leave the reviews to others with --no-worker.")
    isolation = await choose_isolation(outsider=False, keys_present=False)
    if isolation.sandbox or sandbox_choice() == "off":
        return []
    return [
        f"There is no sandbox, since {await sandbox_fault()}. Agents can read all that this user can, the App's key "
        "included. `/mco fix` is refused, and so is an outsider's pull request where a model key is present."
    ]
