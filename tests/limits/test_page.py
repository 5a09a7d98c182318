"""docs/limits.md gives the code's numbers. A comment in each row names them: a module, then names in it."""

import re
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
ROWS = [line.split(" | ") for line in PAGE.splitlines() if line.startswith("| ") and not line.startswith("| Limit |")]
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "MB": 10**6, "min": 60, "h": 3600}

# They tune the inside, and no input or result meets them as a limit.
UNLISTED = {
    ("findings.candidates", "MAX_LOOKUPS"),
    ("findings.places", "MAX_LINES_APART"),
    ("service.reviewing", "MAX_HANDOVER_SECONDS"),
    ("service.running", "MAX_GREETING_SECONDS"),
}


def sources(text):
    for word in " ".join(re.findall("<!-- (.*?) -->", text)).split():
        if word[0].islower():
            module = word
        else:
            yield module, word


def part(owner, name):
    """An attribute, a key, a model's field, or a field's constraint."""
    if isinstance(owner, dict):
        return owner[name]
    if name in getattr(owner, "model_fields", ()):
        return owner.model_fields[name]
    owner = get_args(owner)[1] if get_args(owner) else owner
    found = next(getattr(each, name) for each in (owner, *getattr(owner, "metadata", ())) if hasattr(each, name))
    # A name's pattern is one character and a counted rest.
    return 1 + int(re.search(r"\{0,(\d+)\}", found)[1]) if isinstance(found, str) else found


@pytest.mark.slow  # it imports nearly every module
def test_every_value_is_that_of_the_code():
    stated, real = {}, {}
    for limit, value, rest in ROWS:
        numbers = re.findall(r"(\d[\d,.]*)(?: ([KMG]iB|MB|min|h)\b)?", value)
        stated[limit, value] = [float(number.replace(",", "")) * UNITS[unit] for number, unit in numbers]
        real[limit, value] = [
            reduce(part, name.split("."), import_module(f"mco.{module}")) for module, name in sources(rest)
        ]

    assert stated == real


def test_every_maximum_in_the_code_is_listed():
    package = ROOT / "app/mco"
    defined = {
        (".".join(path.relative_to(package).with_suffix("").parts), name)
        for path in package.rglob("*.py")
        for name in re.findall(r"^(MAX_\w+)[ :]", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    listed = {(module, name.partition(".")[0]) for module, name in sources(PAGE)}

    assert defined - listed == UNLISTED, "Give each limit a row in docs/limits.md."
