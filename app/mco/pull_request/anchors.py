"""Where GitHub lets an inline comment go: on the head's lines, within one hunk of its own diff."""

import re
from dataclasses import dataclass

from mco.model.finding import Evidence

_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Anchor:
    first: int
    last: int
    exact: bool  # it covers the finding's lines, no more and no fewer, so a suggestion fits

    @property
    def fields(self) -> dict[str, int | str]:
        start: dict[str, int | str] = {"start_line": self.first, "start_side": "RIGHT"}
        return {"line": self.last, "side": "RIGHT", **(start if self.first < self.last else {})}


def anchor_of(evidence: Evidence, patch: str) -> Anchor | None:
    if evidence.line is None:
        return None
    first, last = evidence.line, max(evidence.end_line or 0, evidence.line)
    for start, count in _HUNK.findall(patch):
        top, bottom = max(first, int(start)), min(last, int(start) + int(count or 1) - 1)
        if top <= bottom:
            return Anchor(top, bottom, exact=(top, bottom) == (first, last))
    return None
