"""Times `mco.merge` against its targets, and against merging by exact fingerprint, which is the floor."""

import random
import time
from collections import defaultdict

import mco
from mco.findings.merge import read_findings

FAULTS = [
    "is not checked for None before use",
    "is concatenated into the SQL query",
    "is never closed on the error path",
    "is updated without holding the lock",
    "is compared with the wrong bound",
    "is read before it has been initialised",
    "is written to the log in clear text",
    "is fetched once per row of the loop",
]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def reports(reviewers, each, files, *, located=True):
    """Reviewers draw from twice as many defects as each reports, and word and place them in their own way."""
    draw = random.Random(1)
    words = ["".join(draw.choices(SYLLABLES, k=3)) for _ in range(3000)]
    zipf = [1 / rank for rank in range(1, len(words) + 1)]
    defects = [
        (f"src/file{draw.randrange(files)}.py", draw.randrange(5, 600), draw.choice(FAULTS), draw.sample(words, 12))
        for _ in range(2 * each)
    ]

    def finding(file, line, fault, own):
        advice = draw.sample(own, 8) + draw.choices(words, zipf, k=32)
        draw.shuffle(advice)
        place = {"file": file, "line": line + draw.randint(-1, 1), "symbol": f"step{line // 40}"}
        return {
            "severity": draw.choice(["high", "medium", "low"]),
            "category": "bug",
            "title": f"{own[0]}_{own[1]} {fault}",
            "recommendation": " ".join(advice),
            "evidence": place | {"snippet": f"{own[2]} = {own[3]}({own[0]}_{own[1]})"} if located else {},
            "confidence": 0.8,
        }

    return {f"reviewer{n}": [finding(*defect) for defect in draw.sample(defects, each)] for n in range(reviewers)}


def by_fingerprint(given):
    groups = defaultdict(list)
    for name, items in given.items():
        for finding in read_findings(items, name, name):
            groups[finding.fingerprint].append(finding)
    return groups


def best_of(runs, work, given):
    times = []
    for _ in range(runs):
        started = time.process_time()
        result = work(given)
        times.append(time.process_time() - started)
    return min(times), len(result)


if __name__ == "__main__":
    for label, given, target, runs in [
        ("5 x 50 findings, 20 files", reports(5, 50, 20), 0.1, 7),
        ("5 x 50 findings, 1 file", reports(5, 50, 1), 0.1, 7),
        ("5 x 50 findings, no places", reports(5, 50, 1, located=False), 0.1, 7),
        ("10,000 findings, 1,000 files", reports(5, 2000, 1000), 5, 2),
    ]:
        seconds, groups = best_of(runs, mco.merge, given)
        floor, _ = best_of(runs, by_fingerprint, given)
        print(
            f"{label:30} {seconds * 1000:6.0f} ms of CPU (target {target * 1000:.0f}), {groups} groups, "
            f"{seconds / floor:.1f} x reading and exact fingerprints"
        )
