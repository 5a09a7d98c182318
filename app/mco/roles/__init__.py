"""Reviewers and workers kept like code. A plain review does not import this."""
