"""A small pull request in a large, old repository: our checkout beside a bare depth-1 clone."""

import asyncio
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from review_bench import git, report, source

from mco.change.checkout import fetch_checkout

FILES, COMMITS, ROUNDS = 50_000, 5_000, 3


def commit(branch, changes, parent=""):
    header = f"commit refs/heads/{branch}\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 1\n.\n{parent}"
    files = (
        f"M 100644 inline src/p{number % 500}/m{number}.py\ndata {len(text)}\n{text}\n"
        for number, version in changes
        if (text := source(number, 20, version))
    )
    return header + "".join(files)


def large_repository(repo):
    repo.mkdir()
    git(repo, "init", "--quiet", "--bare", "--initial-branch=main")
    git(repo, "config", "uploadpack.allowAnySHA1InWant", "true")
    history = [commit("main", [(number, 0) for number in range(FILES)])]
    history += [commit("main", [(number * 7, 1)]) for number in range(COMMITS)]
    history.append(commit("change", [(number, 2) for number in range(3)], "from refs/heads/main\n"))
    history += [commit("main", [(number * 11 + 5, 3)]) for number in range(20)]
    git(repo, "fast-import", "--quiet", stdin="".join(history).encode())
    git(repo, "gc", "--quiet")


async def ours(repo, scratch):
    """All that happens before the first provider: three commits fetched, the diff, and the agents' copy."""
    head, base = git(repo, "rev-parse", "change"), git(repo, "merge-base", "main", "change")
    started = time.perf_counter()
    extra = ["+refs/heads/main:refs/mco/base"]
    async with fetch_checkout(repo.as_uri(), "", head=head, merge_base=base, extra=extra, parent=scratch) as checkout:
        assert len((await checkout.change(base, head)).files) == 3
        await checkout.export(head)
        return time.perf_counter() - started


def clone(repo, scratch):
    started = time.perf_counter()
    git(scratch, "clone", "--quiet", "--depth=1", "--branch=change", repo.as_uri(), "clone")
    seconds = time.perf_counter() - started
    shutil.rmtree(scratch / "clone")
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch, repo = Path(folder), Path(folder, "origin")
        large_repository(repo)
        rounds = [(asyncio.run(ours(repo, scratch)), clone(repo, scratch)) for _ in range(ROUNDS)]
    mine, bare = (statistics.median(times) for times in zip(*rounds, strict=True))
    figure = f"{mine:.1f} s against {bare:.1f} s, {mine / bare:.2f} times"
    sys.exit(
        not report(f"checkout of {FILES:,} files and {COMMITS:,} commits", figure, "1.5 times", mine / bare <= 1.5)
    )
