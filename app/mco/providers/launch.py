"""The one way in which a provider starts a program."""

import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mco.process.run import Outcome, run_program
from mco.providers.protocol import Task

_BASICS = ("PATH", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")


@dataclass(frozen=True)
class Vendor:
    key_variables: tuple[str, ...]
    base_url_variable: str
    default_base_url: str


@dataclass(frozen=True)
class Place:
    task: Task
    environment: Mapping[str, str]
    cwd: Path
    scratch: Path  # private and writable
    home: Path | None = None  # None when the user's own is kept
    key: str | None = None
    base_url: str | None = None

    async def run(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        stdin: bytes = b"",
        on_line: Callable[[bytes], None] | None = None,
    ) -> Outcome:
        """Raises FileNotFoundError if there is no such program."""
        return await run_program(
            argv,
            cwd=cwd or self.cwd,
            env={**self.environment, **(env or {})},
            stdin=stdin,
            stall_timeout=self.task.stall_timeout,
            on_line=on_line,
            on_growth=lambda size: self.task.on_progress(size, ""),
        )


@asynccontextmanager
async def launch(
    task: Task, *, pass_env: Sequence[str] = (), vendor: Vendor | None = None, from_repository: bool = False
) -> AsyncIterator[Place]:
    with TemporaryDirectory(prefix="mco-agent-", ignore_cleanup_errors=True) as folder:
        scratch, isolation = Path(folder).resolve(), task.isolation
        if isolation is None:
            yield Place(task, {k: v for k, v in os.environ.items() if k != "CLAUDECODE"}, task.workspace, scratch)
            return
        home = None if isolation.keep_home else scratch / "home"
        if home:
            home.mkdir()
        environment = {name: os.environ[name] for name in (*_BASICS, *pass_env) if name in os.environ}
        environment |= {"HOME": str(home or Path.home()), "MCO_CHECKOUT": str(task.workspace)}
        cwd = isolation.base_checkout if from_repository and isolation.base_checkout else task.workspace
        key = next(filter(None, map(os.environ.get, vendor.key_variables)), None) if vendor else None
        base_url = os.environ.get(vendor.base_url_variable) or vendor.default_base_url if vendor and key else None
        yield Place(task, environment, cwd, scratch, home, key, base_url)
