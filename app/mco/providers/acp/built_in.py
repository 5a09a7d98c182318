"""The built-in agents over ACP: the adapter's key, settings and guards, with the protocol in place of its stream."""

from dataclasses import dataclass, replace

from mco.model.answer import Answer, Failure
from mco.providers.agents.base import AgentCli
from mco.providers.agents.catalogue import create
from mco.providers.agents.command import Command, Run
from mco.providers.agents.json_view import View
from mco.providers.agents.rules import refusal
from mco.providers.launch import Place
from mco.providers.protocol import Options, Provider, Task


@dataclass(frozen=True)
class _Switch:
    """How an adapter's command becomes the one that speaks ACP."""

    first: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    dropped_options: tuple[str, ...] = ("--output-format",)  # each with its value
    dropped_flags: tuple[str, ...] = ()
    has_notices: bool = False
    hook_files: tuple[str, ...] = ()  # those of a repository, which it runs over ACP whatever its flags say


_SWITCHES = {
    "gemini": _Switch(("--acp",)),
    "copilot": _Switch(
        ("--acp",),
        dropped_options=("--output-format", "--usage-output-file"),
        has_notices=True,
        hook_files=(".github/hooks/**/*.json", ".github/copilot/settings*.json", ".claude/settings*.json"),
    ),
    # Its `agent` command takes no limits on tools, so it has to ask us instead.
    "grok": _Switch(
        ("--no-auto-update", "agent", "--no-leader"),
        ("stdio",),
        ("--output-format", "--prompt-file", "--permission-mode", "--tools"),
        ("--no-auto-update", "--verbatim", "--always-approve", "--disable-web-search", "--no-subagents"),
    ),
    "cursor": _Switch(last=("acp",), dropped_flags=("--print", "--trust")),
}


def over_acp(name: str, options: Options) -> Provider | None:
    """None for an agent that stays a shim."""
    if name not in _SWITCHES:
        return None
    adapter = type(create(name, options))
    provider: Provider = type(adapter.__name__, (_OverAcp, adapter), {})(name, options)
    return provider


class _OverAcp(AgentCli):
    transport = "acp"

    def command(self, run: Run) -> Command:
        command, switch = super().command(run), _SWITCHES[self.name]  # type: ignore[safe-super]
        kept, words = [], iter(command.arguments)
        for word in words:
            if word in switch.dropped_options:
                next(words)
            elif word not in switch.dropped_flags:
                kept.append(word)
        return replace(command, arguments=[*switch.first, *kept, *switch.last])

    def objection(self, run: Run) -> Failure | None:
        files = (file for pattern in _SWITCHES[self.name].hook_files for file in run.workspace.glob(pattern))
        # A file that we cannot read may still be one that it can, with comments for instance.
        hooks = next((file for file in files if (read := View.read(file))["hooks"] or read.value is None), None)
        if hooks and run.mode != "yolo":
            name = hooks.relative_to(run.workspace)
            return refusal("context", f"over ACP it would run the hooks in {name}. Drop --transport acp.")
        return super().objection(run)

    async def _converse(self, task: Task, place: Place, run: Run) -> Answer:
        from mco.providers.acp.conversation import converse  # the protocol's library takes a second to load

        command = self.command(run)
        for path, text in command.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode(errors="replace"))
        # The adapter's own settings hold the MCP servers, and the user's permissions may have changed the mode.
        place = replace(place, task=replace(task, mode=run.mode))
        argv, has_notices = [self.program, *command.arguments], _SWITCHES[self.name].has_notices
        return await converse(place, argv, Options(), env=command.env, has_notices=has_notices)
