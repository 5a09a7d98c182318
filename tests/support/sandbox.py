"""Puts a real bubblewrap on the PATH of a test, which otherwise has none."""

import os
import shutil
from pathlib import Path


def add_bubblewrap(monkeypatch, folder):
    tools = Path(os.environ.get("MCO_TEST_TOOLS", Path(__file__).parents[2] / ".tools"))
    program = shutil.which("bwrap", path=f"{tools}/conda/bin:{os.defpath}")
    assert program, "These tests need bubblewrap; .ci/run installs it."
    folder.mkdir(exist_ok=True)
    (folder / "bwrap").symlink_to(program)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{folder}")
