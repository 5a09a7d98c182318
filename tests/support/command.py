"""Runs the real `mco` command."""

import json
import subprocess
import sys
from dataclasses import dataclass


@dataclass
class Ran:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def run_mco(*args, cwd=None, stdin="", env=None):
    command = [sys.executable, "-m", "mco", *map(str, args)]
    done = subprocess.run(command, cwd=cwd, input=stdin, env=env, capture_output=True, text=True, timeout=240)
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)
