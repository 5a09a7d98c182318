"""Reviews by several independent reviewers, checked against the code and merged by consensus."""
