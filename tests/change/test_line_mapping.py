import asyncio
import subprocess
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mco.change.diff import diff_commits
from mco.change.git import Git
from mco.change.patch import parse_diff
from mco.model.errors import GitError
from mco.review.batches import diff_batches

LINES = st.lists(st.sampled_from(["a", "b", "", "+x", "-- y", "@@ -1 +1 @@", "é\x0c", "\\ No"]), max_size=30)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(old=LINES, new=LINES)
def test_a_line_that_moved_is_the_same_line(repo, old, new):
    def store(lines):
        text = "".join(f"{line}\n" for line in lines).encode()
        blob = subprocess.check_output(["git", "hash-object", "-w", "--stdin"], cwd=repo.path, input=text).strip()
        return subprocess.check_output(["git", "mktree"], cwd=repo.path, input=b"100644 blob %s\tf" % blob).decode()

    for file in asyncio.run(diff_commits(Git(repo.path), store(old).strip(), store(new).strip())):
        kept = {number: file.moved_line(number) for number in range(1, len(old) + 1) if file.moved_line(number)}

        assert all(old[before - 1] == new[after - 1] for before, after in kept.items())
        assert sorted([*kept.values(), *file.added_lines]) == list(range(1, len(new) + 1))


@given(st.lists(st.sampled_from([b"\n@@ -1,2 +1 @@", b"\n@@ x", b"\n+a", b"\n", b"\ndiff --git ", b"\xff", b"\0"])))
def test_a_damaged_diff_is_read_or_refused(pieces):
    with suppress(GitError):
        files = parse_diff(b":100644 100644 a b M\0f\0\0diff --git a/f b/f" + b"".join(pieces))

        assert [batch.paths for batch in diff_batches(files, 100_000)] == [("f",)]
