"""Checks our diff and line mapping on a repository's commits, with git as the oracle.

python -m tests.change.git_oracle REPOSITORY...
"""

import asyncio
import subprocess
import sys
from collections import Counter
from pathlib import Path

from mco.change.diff import diff_commits
from mco.change.git import Git, display_path
from mco.change.snapshot import GitSnapshot


def git(repo, *args):
    return subprocess.run(["git", *args], cwd=repo, capture_output=True, check=True).stdout


def numstat(repo, base, head):
    """Added and removed lines by new name, or None for a binary file."""
    fields, counts = iter(git(repo, "diff", "--numstat", "-z", "--find-renames", base, head).split(b"\0")[:-1]), {}
    for field in fields:
        added, removed, path = field.split(b"\t", 2)
        path = path or (next(fields), next(fields))[1]
        counts[display_path(path)] = None if added == b"-" else (int(added), int(removed))
    return counts


def lines_of(text):
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def check_lines(file, old, new):
    for hunk in file.hunks:
        for old_number, new_number, line in hunk.numbered():
            assert old_number is None or old[old_number - 1] == line[1:]
            assert new_number is None or new[new_number - 1] == line[1:]
    added, removed = set(file.added_lines), {at for hunk in file.hunks for at, to, _ in hunk.numbered() if to is None}
    kept = [number for number in range(1, len(old) + 1) if number not in removed]
    moved = dict(zip(kept, (number for number in range(1, len(new) + 1) if number not in added), strict=True))
    assert all(old[number - 1] == new[to - 1] for number, to in moved.items())
    # Each question reads its hunk, so a file of over 2,000 lines is sampled.
    for number in range(1, len(old) + 1, 1 if len(old) <= 2000 else len(old) // 200):
        assert file.moved_line(number) == moved.get(number)


async def check_history(repo, limit=10_000):
    seen, ours = Counter(), Git(repo)
    for line in git(repo, "rev-list", "--parents", "--min-parents=1", f"--max-count={limit}", "HEAD").splitlines():
        head, base = line.decode().split()[:2]
        files, expected = await diff_commits(ours, base, head), numstat(repo, base, head)
        assert {file.path for file in files} == set(expected), head
        before = await GitSnapshot(ours, base).read(file.old_path or file.path for file in files)
        after = await GitSnapshot(ours, head).read(file.path for file in files)
        for file in files:
            if file.old_path and not (file.hunks or file.binary):  # of a pure rename, a patch does not tell the kind
                assert before.get(file.old_path) == after.get(file.path), (head, file.path)
            else:
                assert file.binary == (expected[file.path] is None), (head, file.path)
            if expected[file.path] and file.kind == "file":
                added = len(file.added_lines)
                assert (added, file.changed_line_count - added) == expected[file.path], (head, file.path)
                check_lines(
                    file, lines_of(before.get(file.old_path or file.path, "")), lines_of(after.get(file.path, ""))
                )
            seen.update(files=1, lines=file.changed_line_count)
        seen.update(commits=1)
    return seen


if __name__ == "__main__":
    print(dict(sum((asyncio.run(check_history(Path(name))) for name in sys.argv[1:]), Counter())))
