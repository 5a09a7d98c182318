"""Prompts, the fan-out, the ways to cooperate, and the decision."""
