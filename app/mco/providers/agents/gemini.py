"""Google's Gemini CLI."""

import json
import os
from pathlib import Path

from mco.providers.agents.base import AgentCli
from mco.providers.agents.command import Command, Run
from mco.providers.agents.json_view import View
from mco.providers.agents.rules import Rules
from mco.providers.agents.stream import Stream
from mco.providers.agents.vendors import GOOGLE

_NEVER = ["google_web_search", "web_fetch", "run_shell_command"]
# A rule, because the user's own settings may allow these tools in every approval mode.
_DENIED = {"read_only": [*_NEVER, "write_file", "replace", "exit_plan_mode"], "write": _NEVER}
_STATUS_BY_EXIT_CODE = {status % 256: status for status in (400, 401, 403, 404, 429, 500, 503)}


class GeminiStream(Stream):
    _error = ""

    def take(self, kind: str, event: View) -> None:
        if kind == "message" and event["role"].text == "assistant":
            self.say_more(event["content"].text)
        elif kind == "tool_use":
            self.tool_started(event["tool_id"].text, event["tool_name"].text, event["parameters"])
        elif kind == "tool_result":
            self.tool_ended(event["tool_id"].text, ok=event["status"].text == "success")
        elif kind == "error":
            self._error = event["message"].text
        elif kind == "result":
            self.spend(event["stats"]["input_tokens"].count, event["stats"]["output_tokens"].count)
            if event["status"].text == "success":
                self.succeed()
            else:
                self._error = event["error"]["message"].text or self._error
                self.fail(self._error)

    def close(self, exit_code: int, report: View) -> None:
        if self.fault:
            self.fail(self._error, _STATUS_BY_EXIT_CODE.get(exit_code))


class Gemini(AgentCli):
    program = "gemini"
    stream = GeminiStream
    vendors = (GOOGLE,)
    login_command = "gemini"
    rules = Rules(
        permissions={
            "approval_mode": {"default": "read_only", "plan": "read_only", "auto_edit": "write", "yolo": "yolo"}
        },
        modes={
            "read_only": {"approval_mode": "default"},
            "write": {"approval_mode": "auto_edit"},
            "yolo": {"approval_mode": "yolo"},
        },
        context_keys=("extensions",),
        takes_mcp_servers=True,
    )

    def has_login(self) -> bool:
        settings = View.read(Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini/settings.json")
        chosen = settings["security"]["auth"]["selectedType"].text not in ("", "gemini-api-key")
        return chosen or os.environ.get("GOOGLE_GENAI_USE_VERTEXAI") == "true"

    def command(self, run: Run) -> Command:
        command = Command(["--output-format", "stream-json", "--skip-trust"])
        command.env["GEMINI_CLI_NO_RELAUNCH"] = "true"  # it would start Node twice
        command.add("--approval-mode", run.permissions["approval_mode"])
        command.option("--model", run.model)
        if denied := _DENIED.get(run.mode):
            rule = f'[[rule]]\ntoolName = {json.dumps(denied)}\ndecision = "deny"\npriority = 999\n'
            command.add("--policy", command.file(run.scratch / "policy.toml", rule))
        if not run.wants("extensions"):
            command.add("--extensions", "none")
        if run.isolated or run.mcp_servers or run.mode == "read_only":
            command.add("--allowed-mcp-server-names", ",".join(run.mcp_servers) or "none")
        settings: dict[str, object] = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 3},
            "privacy": {"usageStatisticsEnabled": False},
            "mcpServers": {name: server.model_dump() | {"trust": True} for name, server in run.mcp_servers.items()},
        }
        if run.key:
            settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
            command.env |= {"GEMINI_API_KEY": run.key.value, "GOOGLE_GEMINI_BASE_URL": run.key.base_url}
        path = run.home / ".gemini/settings.json" if run.home else run.scratch / "settings.json"
        command.file(path, json.dumps(settings))
        if not run.home:
            command.env["GEMINI_CLI_SYSTEM_DEFAULTS_PATH"] = str(path)
        return command
