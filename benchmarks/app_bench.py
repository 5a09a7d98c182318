"""What the App's benchmarks share: the real server, the GitHub stand-in, and agents that only sleep."""

import json
import os
import statistics
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.app_server import AppServer, eventually
from tests.support.github import Event, FakeGitHub
from tests.support.postgres import Postgres

__all__ = ["Event", "Postgres", "bench", "eventually", "percentile", "report"]

CODE = "def mean(values):\n    return sum(values) / len(values)\n"
FINDING = {
    "severity": "high",
    "category": "bug",
    "title": "Division by zero when values is empty",
    "confidence": 0.9,
    "evidence": {"file": "app.py", "line": 2, "snippet": "return sum(values) / len(values)"},
}


class Bench:
    def __init__(self, github, folder):
        self.github, self.folder = github, folder
        github.app.install("acme")
        self.repo = github.create_repo("acme/shop", {".mcorc.yaml": "providers: [ada, bob]\n"})

    def agents_sleep(self, seconds):
        answer = json.dumps({"findings": [FINDING]})
        script = self.folder / "agent.sh"
        script.write_text(f"cat > /dev/null; sleep {seconds}; echo '{answer}'\n")
        agents = [{"name": name, "command": f"sh {script}", "prompt": "stdin"} for name in ("ada", "bob")]
        (self.folder / ".mco").mkdir(exist_ok=True)
        (self.folder / ".mco/agents.yaml").write_text(json.dumps({"agents": agents}))

    def open_pulls(self, count):
        return [self.repo.open_pull({"app.py": CODE}) for _ in range(count)]

    def server(self, command="serve", **env):
        return AppServer(self.github, self.folder / "app", command, HOME=self.folder, MCO_SANDBOX="off", **env)


@contextmanager
def bench():
    for name in [name for name in os.environ if name.startswith(("MCO_", "GITHUB_")) and name != "MCO_TEST_TOOLS"]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder, "github")) as github:
        yield Bench(github, Path(folder))


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def report(*targets):
    """Prints each (description, met) pair, and gives the exit code."""
    for description, met in targets:
        print(f"{'met   ' if met else 'MISSED'} {description}")
    return 0 if all(met for _, met in targets) else 1
