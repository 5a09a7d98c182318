"""The reviewers: agent CLIs, model endpoints, custom agents and linters."""
