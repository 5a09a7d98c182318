"""Runs programs: environment, timeouts, killing, the sandbox."""
