"""The `mco` command, one file for each subcommand."""
