"""Each output of a review, as a pure function of it. No I/O."""
