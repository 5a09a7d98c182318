"""Exact replacements in a text, forgiving only indentation and line ends."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mco.providers.endpoint.tools import ToolError


def line_end_of(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def with_line_ends(text: str, end: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", end)


def replace_all(text: str, edits: Sequence[tuple[str, str]]) -> str:
    """Each old text is looked up in the original. What lies between them stays as it is, byte for byte."""
    found = sorted(
        _find(text, with_line_ends(old, "\n"), with_line_ends(new, "\n"), f"Edit {number}")
        for number, (old, new) in enumerate(edits, 1)
    )
    if any(first[1] > second[0] for first, second in pairwise(found)):
        raise ToolError("Two edits overlap, so none was made.", "Join them into one.")
    line_end = line_end_of(text)
    for start, end, new in reversed(found):
        text = text[:start] + with_line_ends(new, line_end) + text[end:]
    return text


def _find(text: str, old: str, new: str, label: str) -> tuple[int, int, str]:
    pattern = re.compile(r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, old.split("\n"))))
    exact = pattern.search(text)
    if exact and pattern.search(text, exact.start() + 1):
        raise _ambiguous(label)
    # Indented text that matches from inside a line's indentation is too shallow, and so would its new lines be.
    too_shallow = exact and _indentation(old) and text[text.rfind("\n", 0, exact.start()) + 1 : exact.start()].isspace()
    places = _by_lines(text, old, new) if old.strip() and (too_shallow or not exact) else []
    if exact and not places:
        return exact.start(), exact.end(), new
    if len(places) > 1:
        raise _ambiguous(label)
    if not places:
        raise ToolError(f"{label}: `old` is not in the file, so no edit was made.", "Read the file, and copy it.")
    return places[0]


def _by_lines(text: str, old: str, new: str) -> list[tuple[int, int, str]]:
    wanted = old.strip("\n").split("\n")
    bare = [line.strip() for line in wanted]
    lines = list(re.finditer(r"^[^\r\n]*", text, re.MULTILINE))
    stripped = [line[0].strip() for line in lines]
    places = []
    for first, line in enumerate(stripped):
        if line == bare[0] and stripped[first : first + len(bare)] == bare:
            block = lines[first : first + len(bare)]
            depths = {_indentation(a): _indentation(b[0]) for a, b in zip(wanted, block, strict=True) if a.strip()}
            places.append((block[0].start(), block[-1].end(), _indented(new.strip("\n"), depths)))
            if len(places) > 1:
                break
    return places


def _indented(new: str, depths: dict[str, str]) -> str:
    """`depths` maps the model's indentation to the file's."""

    def moved(line: str) -> str:
        own = _indentation(line)
        known = max((depth for depth in depths if own.startswith(depth)), key=len, default=None)
        if known is None:  # shallower than any line that it replaces
            given = min(depths, key=len)
            return depths[given][: max(len(depths[given]) - len(given) + len(own), 0)] + line.lstrip()
        deeper = own[len(known) :]
        return depths[known] + (deeper.replace("    ", "\t") if "\t" in depths[known] else deeper) + line.lstrip()

    return "\n".join(moved(line) if line.strip() else "" for line in new.split("\n"))


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _ambiguous(label: str) -> ToolError:
    return ToolError(f"{label}: `old` is in the file more than once, so no edit was made.", "Add lines around it.")
