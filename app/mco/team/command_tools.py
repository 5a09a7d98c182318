"""The tools that run something: Python, Node, and the programs that the config allows."""

import shlex
import shutil
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from mco.config.load import user_folder
from mco.model.secrets import redact
from mco.process.enclosure import run_isolated
from mco.process.isolation import choose_isolation
from mco.providers.endpoint.tools import Arguments, Tool, ToolError

MAX_SECONDS = 600
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
MAX_CODE_CHARS = 100_000

_SHOWN_CHARS = 12_000  # of each stream
_SHELL_WORDS = ("|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1", "&")

# Asks the person at the terminal. Gets what would run, and how it would be confined.
Approve = Callable[[str, str], Awaitable[bool]]


class _Code(Arguments):
    code: str = Field(min_length=1, max_length=MAX_CODE_CHARS)
    seconds: int = Field(60, ge=1, le=MAX_SECONDS, description="It is ended after this long; 60 by default.")


class _Command(Arguments):
    command: str = Field(max_length=MAX_CODE_CHARS, description="A program and its arguments. There is no shell.")
    seconds: int = Field(60, ge=1, le=MAX_SECONDS, description="It is ended after this long; 60 by default.")


def command_tools(root: Path, allowed: Sequence[str], *, network: bool, approve: Approve | None) -> list[Tool[Any]]:
    """With no `approve`, nobody is asked."""

    async def run(argv: list[str], code: str, seconds: int) -> str:
        isolation = await choose_isolation(outsider=False, keys_present=True, hidden=[user_folder()])
        if approve and not await approve(f"{shlex.join(argv)}\n{code}".strip(), isolation.describe()):
            raise ToolError("The user said no.", "Do not try it another way.")
        try:
            outcome = await run_isolated(
                argv,
                isolation,
                cwd=root,
                writable=True,
                network=network,
                stdin=code.encode(),
                timeout=seconds,
                max_output=MAX_OUTPUT_BYTES,
            )
        except FileNotFoundError:
            raise ToolError(f"`{argv[0]}` is not installed.") from None
        printed = f"{_shown('stdout', outcome.stdout)}{_shown('stderr', outcome.stderr)}"
        if outcome.ended_by:
            cause = f"after {seconds} s" if outcome.ended_by == "deadline" else "for printing too much"
            raise ToolError(f"It was ended {cause}.{printed}")
        if outcome.exit_code:
            raise ToolError(f"Exit code {outcome.exit_code}.{printed}")
        return f"Exit code 0.{printed}"

    async def python(given: _Code) -> str:
        return await run(["python3" if shutil.which("python3") else sys.executable, "-"], given.code, given.seconds)

    async def node(given: _Code) -> str:
        return await run(["node", "-"], given.code, given.seconds)

    async def command(given: _Command) -> str:
        return await run(_allowed_argv(given.command, allowed), "", given.seconds)

    tools: list[Tool[Any]] = [
        Tool("run_python", "Run Python code in the workspace, and get what it prints.", _Code, python),
        Tool("run_node", "Run JavaScript with Node in the workspace, and get what it prints.", _Code, node),
    ]
    if allowed:
        tools.append(Tool("run_command", f"Run a command that begins with: {', '.join(allowed)}.", _Command, command))
    return tools


def _allowed_argv(command: str, allowed: Sequence[str]) -> list[str]:
    try:
        argv = shlex.split(command)
    except ValueError as error:
        raise ToolError(f"The command cannot be read: {error}.") from None
    if "\0" in command or not any(argv[: len(start.split())] == start.split() for start in allowed):
        raise ToolError("That command is not allowed.", f"It must begin with one of: {', '.join(allowed)}.")
    if any(word in _SHELL_WORDS for word in argv):
        raise ToolError("There is no shell, so there are no pipes or redirections.", "Run one program at a time.")
    return argv


def _shown(name: str, data: bytes) -> str:
    """Its end too, where tests and compilers give their verdict."""
    text, half = redact(data.decode(errors="replace")).strip(), _SHOWN_CHARS // 2
    if len(text) > _SHOWN_CHARS:
        text = f"{text[:half]}\n[{len(text) - _SHOWN_CHARS:,} characters left out]\n{text[-half:]}"
    return f"\n{name}:\n{text}" if text else ""
