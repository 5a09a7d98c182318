"""The GitHub Action's entry: `python -m mco.action`."""
