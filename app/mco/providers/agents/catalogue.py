"""The agent CLIs by name. Only the file of the one that is asked for is imported."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mco.providers.agents.base import AgentCli
    from mco.providers.protocol import Options

NAMES = ("claude", "codex", "gemini", "opencode", "qwen", "copilot", "hermes", "pi", "grok", "cursor")


def create(name: str, options: "Options | None" = None) -> "AgentCli":
    adapter: type[AgentCli] = getattr(import_module(f"mco.providers.agents.{name}"), name.capitalize())
    return adapter(name, options)
