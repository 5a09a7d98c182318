"""Git, diffs and checkouts."""
