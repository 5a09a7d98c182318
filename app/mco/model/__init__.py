"""The values that move through a review. No I/O."""
