"""Recognises the findings of an earlier review in a later one."""

from collections.abc import Sequence

from mco.findings.grouping import alike
from mco.model.finding import Finding


def match_findings(earlier: Sequence[Finding], later: Sequence[Finding]) -> dict[int, int]:
    """One to one, from the index in `later` to the index in `earlier`."""
    matches: dict[int, int] = {}
    for new, finding in enumerate(later):
        for old, known in enumerate(earlier):
            if new not in matches and old not in matches.values() and alike(known, finding):
                matches[new] = old
    return matches
