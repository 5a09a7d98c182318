"""A shell script under an agent CLI's name, for what needs no real one."""

import os
from dataclasses import dataclass
from pathlib import Path

from tests.agents.streams import RECORDINGS


@dataclass
class StandIns:
    folder: Path

    @classmethod
    def on_path(cls, folder, monkeypatch):
        folder.mkdir()
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        return cls(folder)

    def add(self, name, script):
        path = self.folder / name
        path.write_text(f'#!/bin/sh\nenv > "$0.env"\nprintf "%s\\n" "$@" > "$0.arguments"\n{script}\n')
        path.chmod(0o755)

    def replay(self, name, outcome, then=""):
        self.add(name, f"cat > /dev/null; cat '{RECORDINGS}/{name}-{outcome}.jsonl'\n{then}")

    def was_started(self, name):
        return (self.folder / f"{name}.env").exists()

    def seen(self, name):
        """Its environment and its arguments."""
        return "".join((self.folder / f"{name}.{part}").read_text() for part in ("env", "arguments"))
