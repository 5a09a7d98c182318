"""The append-only record of every start and refusal of a role."""

import json
import logging
import os
from datetime import UTC, datetime
from pathlib import Path

from pydantic import JsonValue

from mco.change.git import Git
from mco.model.errors import GitError

VERSION = 1

_log = logging.getLogger(__name__)


async def state_folder(repo: Path) -> Path:
    """`.git/mco`, which all of a repository's worktrees share."""
    try:
        git_folder = await Git(repo).text("rev-parse", "--path-format=absolute", "--git-common-dir")
    except GitError as error:
        raise GitError(f"{repo} is not a git repository.", "Roles keep their records under .git/mco/.") from error
    return Path(git_folder, "mco")


async def record(repo: Path | None, entry: dict[str, JsonValue]) -> None:
    """A pull request's checkout does not last, so with no `repo` the entry goes to the log."""
    line = json.dumps({"version": VERSION, "time": datetime.now(UTC).isoformat(), **entry})
    if repo is None:
        _log.info("role journal: %s", line)
        return
    folder = await state_folder(repo)
    folder.mkdir(exist_ok=True)
    # One write in append mode, so that the lines of two runs never mix.
    descriptor = os.open(folder / "journal.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    with os.fdopen(descriptor, "wb", buffering=0) as journal:
        journal.write(f"{line}\n".encode())
