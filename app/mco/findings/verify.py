"""Checks a finding's evidence against the code."""

from mco.model.change import FileChange
from mco.model.finding import Finding


def verify(finding: Finding, *, text: str | None, change: FileChange | None) -> Finding | str:
    """The finding at its true place, or the reason for discarding it."""
    evidence = finding.evidence
    if not evidence.file or (text is None and change):
        return finding
    if text is None:
        return "the file does not exist"
    quote = evidence.snippet.strip().split("\n")[0].strip()
    if not quote or finding.rule:
        return finding
    found = [number for number, line in enumerate(text.split("\n"), 1) if quote in line]
    if not found:
        return "the quoted code is not in the file"
    line = min(found, key=lambda number: abs(number - (evidence.line or 0)))
    if line == evidence.line:
        return finding
    moved = evidence.model_copy(update={"line": line, "end_line": None})
    return finding.model_copy(update={"evidence": moved, "suggestion": None})
