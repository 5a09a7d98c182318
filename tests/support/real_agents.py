"""The real agent CLIs, as `.ci/install/agents.sh` installs them, and how to point each at a `ModelServer`."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(os.environ.get("MCO_TEST_TOOLS") or Path(__file__).parents[2] / ".tools")
BIN = TOOLS / "agents/bin"
MADE_UP_KEY = "made-up-key-0123456789abcdef"


def put_on_path(monkeypatch):
    """Only our own installation: the tests' PATH holds no other agent CLI."""
    assert (BIN.parent / "installed").exists(), "The agent CLIs are missing. Run .ci/install/agents.sh."
    monkeypatch.setenv("PATH", os.pathsep.join([str(BIN), os.environ["PATH"]]))


def keep_offline(monkeypatch, server):
    """Update checks and the like end at `server`, which refuses them."""
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setenv("HERMES_DISABLE_LAZY_INSTALLS", "1")


@dataclass(frozen=True)
class RealAgent:
    name: str
    key_variable: str
    url_variable: str
    url_path: str
    model: str
    reads: Callable  # a path -> the tool call that reads it
    writes: Callable  # a path -> the tool call that writes "written" there
    runs: Callable  # a command -> the tool call that runs it

    def point_at(self, server, monkeypatch):
        put_on_path(monkeypatch)
        keep_offline(monkeypatch, server)
        monkeypatch.setenv(self.key_variable, MADE_UP_KEY)
        monkeypatch.setenv(self.url_variable, server.url + self.url_path)

    @property
    def flags(self):
        return ["--providers", self.name, "--provider-models-json", json.dumps({self.name: self.model})]


def _tool(name, argument, **more):
    return lambda value: (name, {argument: str(value), **more})


def _codex_shell(command):
    return "exec_command", {"cmd": command, "login": False}


_ANTHROPIC = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "")
_OPENAI = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1")
_GEMINI_TOOLS = (
    _tool("read_file", "file_path"),
    _tool("write_file", "file_path", content="written"),
    _tool("run_shell_command", "command"),
)
AGENTS = {
    agent.name: agent
    for agent in (
        RealAgent(
            "claude",
            *_ANTHROPIC,
            "claude-sonnet-4-6",
            _tool("Read", "file_path"),
            _tool("Write", "file_path", content="written"),
            _tool("Bash", "command"),
        ),
        RealAgent(
            "codex",
            *_OPENAI,
            "gpt-5.5",
            lambda path: _codex_shell(f"cat {path}"),
            lambda path: _codex_shell(f"printf written > {path}"),
            _codex_shell,
        ),
        RealAgent("gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "", "gemini-2.5-pro", *_GEMINI_TOOLS),
        RealAgent(
            "opencode",
            *_ANTHROPIC,
            "anthropic/claude-sonnet-4-6",
            _tool("read", "filePath"),
            _tool("write", "filePath", content="written"),
            _tool("bash", "command", description="Run"),
        ),
        RealAgent("qwen", *_OPENAI, "qwen3-coder-plus", *_GEMINI_TOOLS),
        RealAgent(
            "copilot",
            "COPILOT_PROVIDER_API_KEY",
            "COPILOT_PROVIDER_BASE_URL",
            "/v1",
            "gpt-4.1",
            _tool("view", "path"),
            _tool("create", "path", file_text="written"),
            _tool("bash", "command", description="Run"),
        ),
        RealAgent(
            "hermes",
            *_OPENAI,
            "gpt-4.1",
            _tool("read_file", "path"),
            _tool("write_file", "path", content="written"),
            _tool("terminal", "command"),
        ),
        RealAgent(
            "pi",
            *_ANTHROPIC,
            "anthropic/claude-sonnet-4-6",
            _tool("read", "path"),
            _tool("write", "path", content="written"),
            _tool("bash", "command"),
        ),
        RealAgent(
            "grok",
            "XAI_API_KEY",
            "XAI_BASE_URL",
            "/v1",
            "grok-4",
            _tool("read_file", "target_file"),
            _tool("write", "file_path", content="written"),
            _tool("run_terminal_command", "command", description="Run"),
        ),
    )
}
