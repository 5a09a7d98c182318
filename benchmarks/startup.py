"""How long `mco` takes to answer when it has nothing to do, beside a bare Python start."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 30
MAX_VERSION_RATIO = 5
MAX_HELP_SECONDS = 0.3

MCO = str(Path(sys.executable).with_name("mco"))
COMMANDS = {
    "python -c pass": [sys.executable, "-c", "pass"],
    "mco --version": [MCO, "--version"],
    "mco --help": [MCO, "--help"],
    "mco review --help": [MCO, "review", "--help"],
}


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> int:
    # The commands take turns, so that a busy moment slows them all alike. The first round fills the caches.
    rounds = [{name: seconds(command) for name, command in COMMANDS.items()} for _ in range(ROUNDS + 1)][1:]
    medians = {name: statistics.median(times[name] for times in rounds) for name in COMMANDS}
    bare = medians["python -c pass"]
    targets = {"mco --version": MAX_VERSION_RATIO * bare, "mco review --help": MAX_HELP_SECONDS}

    print(f"{'command':20}{'median':>10}{'x python':>10}{'target':>10}")
    for name, median in medians.items():
        target = f"{targets[name] * 1000:.0f} ms" if name in targets else ""
        print(f"{name:20}{median * 1000:7.0f} ms{median / bare:10.1f}{target:>10}")
    return int(any(medians[name] > target for name, target in targets.items()))


if __name__ == "__main__":
    sys.exit(main())
