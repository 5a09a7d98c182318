"""`mco memory`."""

import click

from mco.cli.retired import LEARNINGS, retired_command

_STATS = "`mco stats OWNER/REPO` shows how each provider's findings fare."


@click.group("memory")
def command() -> None:
    """Show and search what the built-in team remembers."""


command.add_command(retired_command("agent-stats", _STATS))
command.add_command(retired_command("priors", _STATS))
command.add_command(retired_command("status", LEARNINGS))
