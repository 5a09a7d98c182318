"""Parse an answer, verify its evidence, merge and score. No I/O."""
