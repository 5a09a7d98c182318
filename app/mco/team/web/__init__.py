"""The opt-in tools that reach the web."""
