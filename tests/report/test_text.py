import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mco.model.secrets import remember_secret
from mco.report.text import escaped, inline, prose, terminal

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *(
        "`",
        "``",
        "```",
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "\\",
        "|",
        "*",
        "_",
        "~~~",
        "- ",
        "1. ",
        "> ",
        "# ",
        "===",
        "&#64;",
    ),
    *(
        "@octocat",
        "#12",
        "https://evil.example/x",
        "www.evil.example",
        "![a](b)",
        "[a]: b",
        "<img src=x>",
        "</details>",
    ),
    *("<!-- mco:state v1 AAAA -->", "::error::x", "##[error]x", "\x1b[2J", "\u202e", "suggestion", "word"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
HARMLESS = {
    "paragraph",
    "inline",
    "text",
    "softbreak",
    "code_inline",
    "fence",
    "bullet_list",
    "ordered_list",
    "list_item",
}


def tokens(markdown):
    return [each for block in GITHUB.parse(markdown) for each in (block, *(block.children or ()))]


@settings(max_examples=300)
@given(hostile)
@example("`a`https://evil.example/x`` ` @octocat")
def test_model_text_stays_text(text):
    for markdown in (prose(text), f"x {inline(text)}", f"x {escaped(text)}"):
        *parsed, _, ours, _, _ = tokens(f"{markdown}\n\nours")
        assert ours.content == "ours"
        assert {re.sub("_(open|close)$", "", token.type) for token in parsed} <= HARMLESS
        assert not any(token.info for token in parsed if token.type == "fence")
        assert not any(re.search(r"@\w|#\d|://|www\.", token.content) for token in parsed if token.type == "text")
        assert not re.search(r"^\s*::|##\[|<!-- mco|\x1b|\u202e", markdown, re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("`user_id` of a_b is None", "<code>user_id</code> of a_b is None"),
        ("__init__ when a < b && *p", "__init__ when a &lt; b &amp;&amp; *p"),
        ("`@property` on `<div>`", "<code>@property</code> on <code>&lt;div&gt;</code>"),
    ],
)
def test_ordinary_words_read_as_they_were_written(text, html):
    assert GITHUB.renderInline(inline(text)) == html


def test_a_secret_is_redacted_even_with_control_characters_inside():
    remember_secret("hunter2-hunter2")

    assert terminal("key=hunter2\x00-hunter2 ghs_1_" + "a.b-" * 100) == "key=[REDACTED] [REDACTED]"
