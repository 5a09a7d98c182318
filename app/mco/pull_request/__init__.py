"""Reviewing and publishing one pull request, its state and its commands."""
