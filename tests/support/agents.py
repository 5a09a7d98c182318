"""The one scripted agent that every test shares: a custom shim, run as a real process."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(__file__).with_name("scripted_agent.py")


def finding(title="Division by zero when count is 0", *, file="app.py", line=1, snippet="", **fields):
    """A finding as a reviewer writes it."""
    evidence = {"file": file, "line": line, "symbol": fields.pop("symbol", None), "snippet": snippet}
    if "end_line" in fields:
        evidence["end_line"] = fields.pop("end_line")
    defaults = {"finding_id": "1", "severity": "high", "category": "bug", "confidence": 0.9, "fingerprint": ""}
    return defaults | {"title": title, "evidence": evidence, "recommendation": ""} | fields


def says(text="", *, stderr="", exit_code=0, sleep=0, when=None, code=""):
    """One reply. `when` picks it for prompts holding that text; `code` is Python that runs first."""
    return {"text": text, "stderr": stderr, "exit_code": exit_code, "sleep": sleep, "when": when, "code": code}


def reports(*findings, **options):
    return says(json.dumps({"findings": findings}), **options)


@dataclass
class ScriptedAgent:
    name: str
    folder: Path

    @classmethod
    def create(cls, parent, name, *steps):
        agent = cls(name, parent / f"agent-{name}")
        agent.folder.mkdir(parents=True)
        agent.script(*steps or [reports()])
        return agent

    def script(self, *steps):
        """Replies in turn, the last one for good. Forgets earlier calls."""
        (self.folder / "script.json").write_text(json.dumps(steps))
        (self.folder / "calls.jsonl").write_text("")

    @property
    def entry(self):
        """Its entry in an `agents:` list."""
        command = shlex.join([sys.executable, "-I", "-S", str(PROGRAM), str(self.folder)])
        return {"name": self.name, "command": command, "prompt": "stdin"}

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls.jsonl").read_text().splitlines()]

    @property
    def prompts(self):
        return [call["prompt"] for call in self.calls]


def install_agents(home, *agents):
    """Defines the agents as the user's, or the operator's, own."""
    (home / ".mco").mkdir(exist_ok=True)
    (home / ".mco/agents.yaml").write_text(json.dumps({"agents": [agent.entry for agent in agents]}))
