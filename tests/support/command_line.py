"""A project with scripted agents, and the `mco` command run on it."""

import json
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pytest

from mco.cli.entry import main
from tests.support.agents import ScriptedAgent, finding, install_agents
from tests.support.command import Ran
from tests.support.repository import Repository

CODE = "def mean(values):\n    count = len(values)\n    return sum(values) / count\n"


def division(**fields):
    """The defect in `CODE`."""
    return finding(**{"line": 3, "snippet": "return sum(values) / count"} | fields)


@dataclass
class Project:
    """A branch that adds `app.py` and `lib/util.py` to `main`. It is the current folder."""

    repo: Repository
    home: Path
    capture: pytest.CaptureFixture
    monkeypatch: pytest.MonkeyPatch
    agents: dict[str, ScriptedAgent] = field(default_factory=dict)

    def agent(self, name, *steps):
        if name in self.agents:
            self.agents[name].script(*steps)
        else:
            self.agents[name] = ScriptedAgent.create(self.home, name, *steps)
            install_agents(self.home, *self.agents.values())
        return self.agents[name]

    def configure(self, settings, name=".mcorc.json"):
        self.repo.write({name: json.dumps(settings)})

    @property
    def calls(self):
        return [call for agent in self.agents.values() for call in agent.calls]

    def mco(self, line, *more, stdin=b""):
        """Runs the command in this process, which saves an interpreter's start for each case."""
        (self.home / "stdin").write_bytes(stdin)
        with (self.home / "stdin").open() as file, self.monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", file)
            exit_code = main([*shlex.split(line), *map(str, more)])
        printed = self.capture.readouterr()
        assert "Traceback (most recent call last)" not in printed.err, printed.err
        return Ran(exit_code, printed.out, printed.err)


@contextmanager
def started(line, **options):
    """The command as a process of its own, for what only a process has: signals, pipes and terminals."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "mco", *shlex.split(line)], text=True, **streams | options) as process:
        try:
            yield process
        finally:
            process.terminate()


def events(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def field_paths(value, path, providers):
    """The dotted path of each field in a JSON value, with NAME for a key that is one of `providers`."""
    if isinstance(value, list):
        for item in value:
            yield from field_paths(item, f"{path}[]", providers)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'NAME' if key in providers else key}"
            yield inner
            yield from field_paths(item, inner, providers)
