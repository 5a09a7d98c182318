"""Reads the located merging cases, and counts the pairs that merging gets right."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import mco

FOLDER = Path(__file__).parents[2] / "fixtures" / "consensus"
PLACE = re.compile(
    r"(?P<file>[^: ]+)(?::(?P<line>\d+)(?:-(?P<end_line>\d+))?)?(?: (?P<symbol>[^`]+?))?(?: `(?P<snippet>.*)`)?"
)


@dataclass
class Case:
    name: str
    reports: dict = field(default_factory=lambda: defaultdict(list))
    defects: dict = field(default_factory=dict)

    def add(self, row):
        defect, reviewer, place, kind, title, *advice = row.split(" | ")
        category, _, rule = kind.partition(" ")
        number = len(self.defects) + 1
        self.defects[number] = defect
        self.reports[reviewer].append(
            {
                "finding_id": number,
                "severity": "medium",
                "category": category,
                "rule": rule,
                "title": title,
                "recommendation": " ".join(advice),
                "evidence": PLACE.fullmatch(place).groupdict(),
                "confidence": 0.8,
            }
        )

    @property
    def true_pairs(self):
        return {
            (one, other) for one, other in combinations(self.defects, 2) if self.defects[one] == self.defects[other]
        }

    def merged_pairs(self):
        groups = [sorted(int(source.finding_id) for source in each.sources) for each in mco.merge(self.reports)]
        return {pair for members in groups for pair in combinations(members, 2)}


def load_cases(name):
    cases = []
    for row in (FOLDER / name).read_text(encoding="utf-8").splitlines():
        if row.startswith("== "):
            cases.append(Case(row.removeprefix("== ")))
        elif row and not row.startswith("#"):
            cases[-1].add(row)
    return cases


def precision_and_recall(cases):
    outcomes = [(case.true_pairs, case.merged_pairs()) for case in cases]
    right = sum(len(true & merged) for true, merged in outcomes)
    return right / sum(len(merged) for _, merged in outcomes), right / sum(len(true) for true, _ in outcomes)
