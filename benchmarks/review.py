"""What `mco review` adds to its agents' own time, on small and on huge changes."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from review_bench import MCO, NOTHING_FOUND, changed_repository, install_agents, measure, medians, report, source

REVIEW = [MCO, "review", "--diff", "--json"]


def one_finding():
    evidence = {"file": "package_0/module_0.py", "line": 1, "snippet": source(0, 1, 2).strip()}
    finding = {"severity": "medium", "category": "bug", "title": "The total is computed twice", "evidence": evidence}
    return f"echo '{json.dumps({'findings': [finding]})}'"


def beside_bare(repo, home, script, rounds):
    bare = install_agents(home, script)
    ours, theirs = medians(*(partial(measure, each, cwd=repo, home=home) for each in (REVIEW, bare)), rounds=rounds)
    assert json.loads(ours.stdout)["findings"][0]["consensus_level"] == "confirmed"
    return ours.seconds, theirs.seconds


def overhead(folder, home):
    repo = changed_repository(folder / "small", files=20, changed_lines=1000)
    ours, bare = beside_bare(repo, home, one_finding(), rounds=11)
    figure = f"{ours:.2f} s against {bare:.2f} s bare"
    yield report("three instant agents, 20 files", figure, "at most 0.5 s more", ours - bare <= 0.5)

    ours, bare = beside_bare(repo, home, f"sleep 10; {one_finding()}", rounds=3)
    yield report("three 10 s agents, 20 files", f"{ours / bare:.3f} times bare", "1.05", ours / bare <= 1.05)

    install_agents(home, "yes | head -c 1000000000", count=1)
    flood = measure(REVIEW, cwd=repo, home=home)
    assert json.loads(flood.stdout)["provider_failure_count"] == 1
    figure = f"stopped after {flood.seconds:.1f} s, {flood.megabytes:.0f} MB"
    yield report("an agent that prints 1 GB", figure, "under 250 MB", flood.megabytes < 250)


def scale(folder, home):
    install_agents(home, NOTHING_FOUND)
    repos = [changed_repository(folder / str(n), files=n, changed_lines=50 * n) for n in (200, 2000)]
    tenth, whole = medians(*(partial(measure, REVIEW, cwd=repo, home=home) for repo in repos), rounds=5)
    assert json.loads(whole.stdout)["provider_success_count"] == 3
    figure = f"{whole.seconds:.2f} s, {whole.megabytes:.0f} MB"
    yield report(
        "2,000 files, 100,000 changed lines", figure, "4 s, 250 MB", whole.seconds < 4 and whole.megabytes < 250
    )
    growth = whole.seconds / tenth.seconds
    yield report("ten times a 200-file change", f"{growth:.1f} times its time", "12", growth <= 12)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        places = Path(scratch), Path(scratch, "home")
        sys.exit(not all([*overhead(*places), *scale(*places)]))
