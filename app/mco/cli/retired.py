"""What replaces MCO 0.10's front ends to a third-party memory service."""

import click

from mco.model.errors import InvalidConfig

LEARNINGS = "Write what reviewers should remember in `.mco/learnings.md`, which goes into every review's prompt."
FINDINGS = (
    "A pull request keeps its own findings: see its summary comment, and dismiss one with `/mco dismiss ID`. "
    "To keep those of a local review, use `mco review --save-artifacts`."
)


def retired(what: str, replacement: str) -> InvalidConfig:
    return InvalidConfig(f"{what} belongs to MCO 0.10's memory service, which is gone.", replacement)


def retired_command(name: str, replacement: str) -> click.Command:
    """Accepts whatever arguments the old command took, and names its replacement."""

    @click.command(name, help=f"Retired. {replacement}", hidden=True, context_settings={"ignore_unknown_options": True})
    @click.argument("ignored", nargs=-1, type=click.UNPROCESSED, metavar="")
    @click.pass_context
    def command(context: click.Context, ignored: tuple[str, ...]) -> None:
        raise retired(f"`{context.command_path}`", replacement)

    return command
