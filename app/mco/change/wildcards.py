"""A `.gitignore` pattern that does not backtrack.

pathspec's expressions try every way to share a path among the wildcards, which takes exponential time. What stands
between two wildcards is best taken where it first fits, so each wildcard but the last can commit, as in `fnmatch`.
"""

import re
from typing import Any

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

# As pathspec writes them.
_ANY_START = "^(?:.+/)?"
_ANY_FOLDERS = "(?:/.+)?"
_STAR_BEFORE_A_STAR = re.compile(r"\[\^/\]\*((?:\[\^/\](?![*+])|[^/])*?)(?=\[\^/\]\*)")


class LinearPattern(GitIgnoreSpecPattern):
    @classmethod
    def pattern_to_regex(cls, pattern: Any) -> tuple[Any, bool | None]:
        regex, include = super().pattern_to_regex(pattern)
        return regex and _committed(regex), include


def _committed(regex: str) -> str:
    first, *rest = _STAR_BEFORE_A_STAR.sub(r"(?>[^/]*?\1)", regex).split(_ANY_FOLDERS)
    if not rest:
        return first
    if first.startswith(_ANY_START):
        first = f"^(?>(?:[^/]+/)*?{first.removeprefix(_ANY_START)}(?=/))"
    return "".join([first, *(f"(?>(?:/[^/]+)*?{names}(?=/))" for names in rest[:-1]), _ANY_FOLDERS, rest[-1]])
