"""Fills in the prompt templates."""

import json
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_MAX_LINE = 600


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.md.j2").render(values)


def clipped(text: str, limit: int) -> str:
    """At most about `limit` characters, saying what is missing."""
    return text if len(text) <= limit else f"{text[:limit]}\n[{len(text) - limit:,} more characters left out]"


def file_name(path: str) -> str:
    """A name with a line break in it must not start a line of the prompt."""
    return path if path.isprintable() else json.dumps(path)


def fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`{3,}", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_MAX_LINE]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("prompts")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(fenced=fenced, name=file_name, one_line=_one_line)
    return environment
