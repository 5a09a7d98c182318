"""The real agent CLIs, as `.ci/install/agents.sh` installs them."""

import os
from pathlib import Path

TOOLS = Path(os.environ.get("MCO_TEST_TOOLS") or Path(__file__).parents[2] / ".tools")
BIN = TOOLS / "agents/bin"


def put_on_path(monkeypatch):
    """Only our own installation: the tests' PATH holds no other agent CLI."""
    assert (BIN.parent / "installed").exists(), "The agent CLIs are missing. Run .ci/install/agents.sh."
    monkeypatch.setenv("PATH", os.pathsep.join([str(BIN), os.environ["PATH"]]))
