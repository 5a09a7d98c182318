"""The built-in agent CLIs, one file each."""
