"""What every part of a registered App works with."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Engine

from mco.github.app_auth import AppAuth
from mco.service.credentials import Credentials
from mco.service.engine import JobEngine
from mco.service.settings import Settings


@dataclass(frozen=True)
class App:
    settings: Settings
    credentials: Credentials
    auth: AppAuth
    database: Engine
    jobs: JobEngine
    work_folder: Path  # this process's own

    async def serves(self, owner: str) -> bool:
        """Whether this account may spend the operator's keys."""
        allowed = self.settings.allowed_owners or {((await self.auth.identity()).owner or "").lower()}
        return "*" in allowed or owner.lower() in allowed
