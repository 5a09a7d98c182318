"""Real git repositories for tests."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}


@dataclass
class Repository:
    path: Path

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repository = cls(path)
        repository.git("init", "--quiet", "--initial-branch=main", "--template=")
        return repository

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, env=os.environ | IDENTITY, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """Each value is text, bytes, or None to delete the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head

    def branch(self, name="feature"):
        self.git("checkout", "--quiet", "-b", name)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")


def numbered_lines(count, changed=None):
    """A file of `count` distinct lines; `changed` maps line numbers to other text."""
    return "".join((changed or {}).get(n, f"value_{n} = {n}") + "\n" for n in range(1, count + 1))
