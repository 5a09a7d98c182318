"""The `/mco` commands, in comments and review threads."""

from mco.pull_request.commands.handle import handle_comment

__all__ = ["handle_comment"]
