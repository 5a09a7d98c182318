"""What the review benchmarks share: repositories, stand-in agents, and measuring a process."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

MCO = str(Path(sys.executable).with_name("mco"))
IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Bench"), ("EMAIL", "bench@example.com"))
}
NOTHING_FOUND = """echo '{"findings": []}'"""


@dataclass
class Measured:
    seconds: float
    megabytes: float  # the peak resident size of the largest process
    stdout: str


def git(repo, *args, stdin=None):
    done = subprocess.run(
        ["git", *args], cwd=repo, env=os.environ | IDENTITY, input=stdin, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def source(file, lines, version):
    return "".join(f"total_{n} = compute(order_{file}, {n}, version={version})\n" for n in range(lines))


def changed_repository(repo, *, files, changed_lines):
    """A branch that rewrites every line of each file, so that half the changed lines are removed and half added."""
    repo.mkdir()
    git(repo, "init", "--quiet", "--initial-branch=main")
    for version in (1, 2):
        for number in range(files):
            path = repo / f"package_{number % 40}/module_{number}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(source(number, changed_lines // files // 2, version))
        git(repo, "add", "--all")
        git(repo, "commit", "--quiet", "--message", f"Version {version}")
        if version == 1:
            git(repo, "checkout", "--quiet", "-b", "change")
    return repo


def install_agents(home, script, count=3):
    """Agents that read their prompt and then run `script`. Returns the command that runs them bare, side by side."""
    (home / ".mco").mkdir(parents=True, exist_ok=True)
    (agent := home / "agent.sh").write_text(f"cat > /dev/null\n{script}\n")
    agents = [{"name": f"agent{n}", "command": f"sh {agent}", "prompt": "stdin"} for n in range(count)]
    (home / ".mco/config.json").write_text(json.dumps({"agents": agents, "providers": [a["name"] for a in agents]}))
    return ["sh", "-c", f"sh {agent} & " * count + "wait"]


def measure(command, *, cwd, home, env=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env=environment | {"HOME": str(home)} | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    with process:
        stdout = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return Measured(time.perf_counter() - started, usage.ru_maxrss / 1024, stdout.decode())


def medians(*runs, rounds):
    """The runs take turns, so that a busy moment slows them all alike."""
    results = list(zip(*([run() for run in runs] for _ in range(rounds)), strict=True))
    return [
        Measured(statistics.median(m.seconds for m in each), max(m.megabytes for m in each), each[-1].stdout)
        for each in results
    ]


def report(name, figure, target, met):
    print(f"{name}: {figure} (target: {target}) {'ok' if met else 'MISSED'}", flush=True)
    return met
