"""The bare git repository behind each repository, and the diffs that GitHub derives from it."""

import functools
import os
import re
import shutil
import subprocess
import time

from tests.support.repository import IDENTITY

GIT = shutil.which("git")
ENVIRONMENT = IDENTITY | {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
SETTINGS = """\
[uploadpack]
  allowAnySHA1InWant = true
  allowFilter = true
[http]
  receivepack = true
[receive]
  hideRefs = refs/pull
  autogc = false
[gc]
  auto = 0
"""
STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
MAX_PATCH_BYTES = 1_000_000


class Symlink(str):
    """As a file's content: a symbolic link to this target."""


class Executable(str):
    """As a file's content: this text, with the mode 100755."""


class Submodule(str):
    """As a file's content: a submodule at this commit."""


def hunks(patch):
    """Each hunk's lines, as (old range, new range)."""
    return [
        (range(int(old), int(old) + int(old_count or 1)), range(int(new), int(new) + int(new_count or 1)))
        for old, old_count, new, new_count in HUNK.findall(patch)
    ]


def quoted(path):
    return b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) + b'"'


def sized(content):
    data = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(data), data)


def entry(name, content):
    if content is None:
        return b"D %s\n" % quoted(name)
    if isinstance(content, Submodule):
        return b"M 160000 %s %s\n" % (content.encode(), quoted(name))
    mode = {Symlink: b"120000", Executable: b"100755"}.get(type(content), b"100644")
    return b"M %s inline %s\n%s" % (mode, quoted(name), sized(content))


class GitStore:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.run("init", "--quiet", "--bare", "--initial-branch=main", "--template=")
        with (path / "config").open("a") as config:
            config.write(SETTINGS)
        self.changed_files = functools.cache(self.changed_files)
        self.merge_base = functools.cache(self.merge_base)

    def run(self, *args, stdin=b"", check=True):
        done = subprocess.run([GIT, *args], cwd=self.path, env=ENVIRONMENT, input=stdin, capture_output=True)
        assert not (check and done.returncode), (args, done.stdout.decode(), done.stderr.decode())
        return None if done.returncode else done.stdout

    def text(self, *args, **options):
        output = self.run(*args, **options)
        return None if output is None else output.decode(errors="replace").strip()

    def resolve(self, revision):
        loose = self.path / "refs/heads" / revision
        if ".." not in revision and loose.is_file():
            return loose.read_text().strip()
        return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", check=False)

    def commit(self, ref, parent, files, message="Change"):
        """Each value of `files` is text, bytes, a Symlink, an Executable, a Submodule, or None to delete the file."""
        parts = [b"commit %s\nmark :1\ncommitter Test <test@example.com> %d +0000\n" % (ref.encode(), time.time())]
        parts += [sized(message), f"from {parent}\n".encode() if parent else b""]
        parts += [entry(name, content) for name, content in files.items()]
        return self.text("fast-import", "--quiet", "--force", stdin=b"".join([*parts, b"\nget-mark :1\n"]))

    def merge(self, first, second, *, ours=False):
        tree = f"{first}^{{tree}}" if ours else self.text("merge-tree", "--write-tree", first, second)
        return self.text("commit-tree", tree, "-p", first, "-p", second, "-m", "Merge")

    def merge_base(self, first, second):
        return self.text("merge-base", first, second, check=False)

    def read(self, revision, path):
        return self.run("cat-file", "blob", f"{revision}:{path}", check=False)

    def changed_files(self, old, new, context=3):
        fields = iter(
            self.run("diff", "-M", "--raw", "--no-abbrev", "-z", old, new).decode(errors="replace").split("\0")
        )
        text = self.run("diff", "-M", f"-U{context}", old, new).decode(errors="replace")
        patches, files = iter(re.split(r"(?:\A|(?<=\n))diff --git ", text)[1:]), []
        while record := next(fields):
            blob, status = record.split()[3:]
            names = {"previous_filename": next(fields)} if status[0] == "R" else {}
            section = next(patches)
            if status == "T":  # shown as a deletion and an addition
                section = next(patches)
            patch = section[section.find("\n@@ ") + 1 :].rstrip("\n") if "\n@@ " in section else ""
            added, removed = patch.count("\n+"), patch.count("\n-")
            counts = {"additions": added, "deletions": removed, "changes": added + removed}
            shown = {"patch": patch} if 0 < len(patch) <= MAX_PATCH_BYTES else {}
            files.append(
                {"sha": blob, "filename": next(fields), "status": STATUSES[status[0]]} | names | counts | shown
            )
        return files

    def follow(self, path, line, old, new):
        """Where a line of `old` is in `new`: None once it was edited, or its file removed or renamed."""
        for file in self.changed_files(old, new, 0):
            if file.get("previous_filename", file["filename"]) != path:
                continue
            if file["status"] != "modified":
                return None
            edits = hunks(file.get("patch", ""))
            if any(line in before for before, _ in edits):
                return None
            return line + sum(len(after) - len(before) for before, after in edits if before.start < line)
        return line
