"""Fills in the team's prompts."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.md.j2").render(values)


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("prompts"))
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
