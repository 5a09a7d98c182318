"""Roles at work in their own worktrees: governed changes and fair comparisons."""
