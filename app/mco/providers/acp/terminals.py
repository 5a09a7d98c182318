"""Runs the commands that an agent asks for, under the same isolation as the agent."""

import asyncio
import errno
import signal
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from acp.schema import CreateTerminalRequest

from mco.process.enclosure import run_isolated
from mco.providers.acp.wire import Message
from mco.providers.protocol import Task

MAX_TERMINALS = 16
MAX_TERMINAL_BYTES = 1024 * 1024


@dataclass
class Terminal:
    limit: int
    output: bytearray = field(default_factory=bytearray)
    truncated: bool = False
    run: asyncio.Task[int] = field(init=False)

    def add(self, line: bytes) -> None:
        self.output += line + b"\n"
        if len(self.output) > self.limit:
            self.truncated = True
            del self.output[: len(self.output) - self.limit]

    def report(self) -> Message:
        ended = {"exitStatus": self._exit_status()} if self.run.done() else {}
        return {"output": self.output.decode(errors="ignore"), "truncated": self.truncated} | ended

    async def wait(self) -> Message:
        await asyncio.wait([self.run])
        return self._exit_status()

    async def kill(self) -> None:
        self.run.cancel()
        await self.wait()

    def _exit_status(self) -> Message:
        code = -signal.SIGKILL if self.run.cancelled() else self.run.result()
        names = {-number: number.name for number in signal.Signals}
        return {"exitCode": code} if code >= 0 else {"signal": names.get(code, str(-code))}


class Terminals:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._open: dict[str, Terminal] = {}
        self._numbers = count(1)

    def __getitem__(self, name: str) -> Terminal:
        if name not in self._open:
            raise OSError(errno.ENOENT, "there is no such terminal")
        return self._open[name]

    def create(self, request: CreateTerminalRequest) -> str:
        if len(self._open) >= MAX_TERMINALS:
            raise OSError(errno.EMFILE, f"{MAX_TERMINALS} terminals are open; release one")
        asked = request.output_byte_limit
        terminal = Terminal(MAX_TERMINAL_BYTES if asked is None else min(asked, MAX_TERMINAL_BYTES))
        terminal.run = asyncio.create_task(self._run(request, terminal))
        self._open[name := str(next(self._numbers))] = terminal
        return name

    async def release(self, name: str) -> None:
        await self[name].kill()
        self._open.pop(name, None)

    async def close(self) -> None:
        await asyncio.gather(*(terminal.kill() for terminal in self._open.values()))

    async def _run(self, request: CreateTerminalRequest, terminal: Terminal) -> int:
        # With no arguments, agents send a whole shell line as the command.
        command = [request.command, *request.args] if request.args else ["/bin/sh", "-c", request.command]
        # The folder and the variables are applied inside the sandbox: they must not bear on how it is set up.
        variables = [f"{variable.name}={variable.value}" for variable in request.env or ()]
        script = 'exec 2>&1; cd -- "$0" && exec /usr/bin/env -- "$@"'
        argv = ["/bin/sh", "-c", script, str(Path(request.cwd or ".")), *variables, *command]
        try:
            outcome = await run_isolated(
                argv, self._task.isolation, cwd=self._task.workspace, writable=True, on_line=terminal.add
            )
        except (OSError, ValueError) as error:
            terminal.add(str(error).encode(errors="replace"))
            return 126
        return outcome.exit_code
