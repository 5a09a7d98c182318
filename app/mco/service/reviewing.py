"""The review job: examine the pull request, keep the result, publish it."""

import asyncio
import logging
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from mco.pull_request.door import Door
from mco.pull_request.flow import Examined, Published, examine, publish
from mco.service import metrics, runs
from mco.service.answers import StoredAnswers
from mco.service.context import App
from mco.service.doors import open_door
from mco.service.jobs import Job
from mco.service.progress import for_history, recording
from mco.service.runs import Run, Status

# A cancelled run stops within a second or two, unless its worker has died.
MAX_HANDOVER_SECONDS = 15

_EXAMINED = "examined"
_STATUS: dict[str, Status] = {"success": "passed", "neutral": "skipped", "skipped": "skipped", "cancelled": "cancelled"}

_log = logging.getLogger(__name__)


async def review(app: App, job: Job) -> list[Job]:
    run = await runs.get(app.database, str(job.details["run"]))
    if run is None or not run.active:
        return []
    door = await open_door(app, job.source, run.id)
    async with _alone(app, run):
        kept = await runs.load_document(app.database, run.id, _EXAMINED)
        examined = Examined.model_validate(kept) if kept else await _examine(app, run, door)
        if examined is None or not await runs.advance(app.database, run.id, "publishing"):
            return []
        published = await publish(examined, door)
        await _record(app, run, published)
    # The delivery that announced the newer head may never come.
    return [job.followed_by("tidy", {}), job.followed_by("dispatch", {})] if published.stale else []


@asynccontextmanager
async def _alone(app: App, run: Run) -> AsyncIterator[None]:
    """Lets the run that this one replaced stop first."""
    deadline = time.monotonic() + MAX_HANDOVER_SECONDS
    while True:
        history = await runs.of_pull_request(app.database, run.repository_id, run.number)
        stopping = [other for other in history if other.busy and other.sequence < run.sequence]
        if not stopping or time.monotonic() > deadline:
            break
        await asyncio.sleep(0.1)
    for other in stopping:
        await runs.update(app.database, other.id, busy=False)
    try:
        await runs.update(app.database, run.id, busy=True)
        yield
    finally:
        await runs.update(app.database, run.id, busy=False)


async def _examine(app: App, run: Run, door: Door) -> Examined | None:
    began = time.time()
    if not await runs.advance(app.database, run.id, "running", started_at=run.started_at or began, outcome=""):
        return None
    if run.started_at is None:
        metrics.WAIT_SECONDS.observe(began - run.created_at)
    _log.info("Reviewing %s#%s at %s.", run.repository, run.number, run.head[:7])
    with tempfile.TemporaryDirectory(dir=app.work_folder, prefix=f"{run.id}-") as folder:
        async with recording(app.database, run.id) as listener:
            store = StoredAnswers(app.database, run.id)
            examined = await examine(
                run.ref, replace(door, work_folder=Path(folder), listener=listener, store=store), run.ask
            )
    metrics.REVIEW_SECONDS.observe(time.time() - began)
    await runs.save_document(app.database, run.id, _EXAMINED, examined)
    return examined


async def _record(app: App, run: Run, published: Published) -> None:
    figures = {}
    if result := published.review:
        await runs.save_document(app.database, run.id, runs.REVIEW, for_history(result))
        figures = {
            "findings": len(result.standing),
            "confirmed": len(result.confirmed),
            "cost_usd": result.usage.cost_usd,
        }
    status = "cancelled" if published.stale else _STATUS.get(published.conclusion, "failed")
    if await runs.advance(app.database, run.id, status, outcome=published.title, check_open=published.stale, **figures):
        metrics.REVIEWS.labels(status).inc()
        for provider in result.results if result else ():
            metrics.count_result(provider)
    for problem in published.problems:
        _log.warning("%s", problem)
    _log.info("The run ended as %s: %s", status, published.title)
