"""Help pages with their options in sections, and examples."""

from typing import Any

import click


class SectionOption(click.Option):
    """An option that `SectionedCommand` lists under a heading."""

    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, rows in option_sections(self, ctx).items():
            with formatter.section(title):
                formatter.write_dl(rows)


def option_sections(command: click.Command, context: click.Context) -> dict[str, list[tuple[str, str]]]:
    """Each heading with its options' names and descriptions."""
    sections: dict[str, list[tuple[str, str]]] = {}
    for option in command.get_params(context):
        if isinstance(option, click.Option) and (row := option.get_help_record(context)):
            sections.setdefault(option.section if isinstance(option, SectionOption) else "Options", []).append(row)
    return sections


def examples(*pairs: tuple[str, str]) -> str:
    """An epilog made of (purpose, command line) pairs."""
    lines = [line for purpose, command in pairs for line in (f"  # {purpose}", f"  {command}")]
    return "\n".join(["\b", "Examples:", *lines])  # click does not rewrap a paragraph that opens with \b
