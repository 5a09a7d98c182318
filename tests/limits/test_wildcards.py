import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from mco.change.patterns import path_matcher

pytestmark = pytest.mark.slow


def joined(parts, separator, most):
    return st.lists(parts, min_size=1, max_size=most).map(separator.join)


NAMES = st.sampled_from(["**", "*", "a", "b"]) | joined(st.sampled_from(["*", "*", "a", "b", "?", "[ab]"]), "", 5)
PATTERNS = st.tuples(st.sampled_from(["", "", "/", "!"]), joined(NAMES, "/", 6), st.sampled_from(["", "/"]))
PATHS = joined(joined(st.sampled_from("ab"), "", 3), "/", 7)


@settings(max_examples=100)
@given(st.lists(PATTERNS.map("".join), min_size=1, max_size=2), st.lists(PATHS, min_size=10, max_size=10))
@example(["**/a/**/b/**/*a*b"], ["ab/a/ba/b/aab", "a/b/ab/x", "b/a/ab", "a/b/ba"])
def test_patterns_match_what_pathspec_alone_would(patterns, paths):
    ours, theirs = path_matcher(patterns), GitIgnoreSpec.from_lines(patterns).match_file

    assert list(map(ours, paths)) == list(map(theirs, paths))
