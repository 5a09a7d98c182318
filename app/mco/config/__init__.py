"""The config files, as validated models."""
