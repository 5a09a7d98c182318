"""Scores `mco.merge` on a consensus benchmark: a folder with `score.py` and its data.

usage: python benchmarks/consensus.py FOLDER [DATA.json]

Prints the figures over all pull requests, then for each repository alone.
"""

import json
import runpy
import sys
from collections import defaultdict
from pathlib import Path

import mco

COLUMNS = ("pair_f1", "pair_precision", "confirmed_precision", "confirmed_f1", "best_member_f1")


def by_repository(pulls):
    """A fork such as `sentry-greptile` counts with the repository that it copies."""
    parts = defaultdict(list)
    for pull in pulls:
        parts[pull["url"].split("/")[4].partition("-")[0]].append(pull)
    return parts


def main(folder, data="dev.json"):
    score = runpy.run_path(str(Path(folder, "score.py")))["score"]
    pulls = json.loads(Path(folder, data).read_text(encoding="utf-8"))
    print(f"{'panels of 3 / of 5':20}", *(f"{column:>20}" for column in COLUMNS))
    for name, part in {"all": pulls, **by_repository(pulls)}.items():
        three, five = score(mco.merge, part).values()
        cells = (f"{three[column]:.3f} / {five[column]:.3f}".rjust(20) for column in COLUMNS)
        print(f"{name} ({len(part)})".ljust(20), *cells)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not Path(sys.argv[1], "score.py").is_file():
        sys.exit(__doc__)
    main(*sys.argv[1:])
