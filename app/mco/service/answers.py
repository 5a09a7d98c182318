"""Providers' finished answers, so that a run that is resumed does not pay for them again."""

import logging
from dataclasses import dataclass

from sqlalchemy import Engine

from mco.model.answer import Answer
from mco.service import runs
from mco.service.database import UNAVAILABLE

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredAnswers:
    """While the database is down, the review goes on without it."""

    database: Engine
    run_id: str

    async def get(self, key: str) -> Answer | None:
        try:
            kept = await runs.load_document(self.database, self.run_id, f"answer:{key}")
        except UNAVAILABLE:
            _log.warning("Kept answers were not read: the database is unavailable.")
            return None
        return None if kept is None else Answer.model_validate(kept)

    async def put(self, key: str, answer: Answer) -> None:
        try:
            await runs.save_document(self.database, self.run_id, f"answer:{key}", answer)
        except UNAVAILABLE:
            _log.warning("An answer was not kept: the database is unavailable.")
