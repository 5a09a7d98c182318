"""`mco findings`, which MCO 0.10 answered from a third-party memory service."""

from mco.cli.retired import retired_command

command = retired_command(
    "findings",
    "A pull request keeps its own findings: see its summary comment, and dismiss one with `/mco dismiss ID`. "
    "To keep those of a local review, use `mco review --save-artifacts`.",
)
