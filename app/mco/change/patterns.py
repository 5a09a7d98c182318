"""Path patterns, as in `.gitignore`."""

from collections.abc import Callable, Sequence

from mco.model.errors import ConfigError


def path_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        # People write `./vendor/**`, which git's own rules would never match.
        return GitIgnoreSpec.from_lines(p[1:] if p.startswith("./") else p for p in patterns).match_file
    except ValueError as error:
        raise ConfigError(f"{error}.", "Patterns are written as in .gitignore.") from error
