"""The App's door to a pull request: its tokens, and what agents must not see."""

from pathlib import Path

from mco.config.load import user_folder
from mco.github.app_auth import Grant
from mco.github.client import GitHub
from mco.pull_request.door import Door
from mco.service.context import App
from mco.service.jobs import Source

READ_CODE = (("contents", "read"),)
# Each is lowered to what the installation granted. Writing contents resolves threads, and is opt-in.
PUBLISH = (("checks", "write"), ("contents", "write"), ("pull_requests", "write"), ("security_events", "write"))


async def open_door(app: App, source: Source, run_id: str | None = None) -> Door:
    async def token(purpose: str) -> str:
        repository = ".github" if purpose == "owner" else source.repository_id
        return await app.auth.token(Grant(source.installation, repository, PUBLISH if purpose == "api" else READ_CODE))

    public_url = app.credentials.public_url
    return Door(
        kind="app",
        api_url=app.settings.api_url,
        token=token,
        account=(await app.auth.identity()).account,
        hidden=_private_paths(app),
        work_folder=app.work_folder,
        details_url=f"{public_url}/runs/{run_id}" if public_url and run_id else None,
    )


def client(door: Door) -> GitHub:
    return GitHub(door.api_url, lambda: door.token("api"))


def _private_paths(app: App) -> tuple[Path, ...]:
    settings = app.settings
    paths = [settings.data_dir, user_folder()]
    if settings.private_key_file:
        paths.append(settings.private_key_file)
    if settings.database.get_backend_name() == "sqlite":
        paths += [Path(f"{settings.database.database}{suffix}") for suffix in ("", "-wal", "-shm")]
    return tuple(paths)
