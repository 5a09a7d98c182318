import pytest

from mco.model.secrets import remember_secret
from mco.providers.failures import MAX_MESSAGE_CHARS, classify


@pytest.mark.parametrize(
    ("message", "status", "kind"),
    [
        ("You exceeded your current quota, please check your plan", 429, "quota"),
        ("Your credit balance is too low", 400, "quota"),
        ("You've hit your usage limit", None, "quota"),
        ("API key not valid. Please pass a valid API key.", 400, "auth"),
        ("Not logged in · Please run /login", None, "auth"),
        ("Forbidden", 403, "auth"),
        ("Rate limit reached. To increase your limits, request a quota increase", None, "rate_limit"),
        ("HTTP 429", None, "rate_limit"),
        ("Overloaded", 529, "network"),
        ("connect ECONNREFUSED 127.0.0.1:401", None, "network"),
        ("prompt is too long: 250000 tokens", None, "invalid_input"),
        ("The model `gpt-9` does not exist", None, "invalid_input"),
        ('File "bot.py", line 429, in main\nKeyError: 1', None, "crashed"),
        ("TypeError at cli.js:503:401", None, "crashed"),
    ],
)
def test_an_error_is_sorted_by_its_cause(message, status, kind):
    assert classify(message, status=status).kind == kind


def test_a_long_error_keeps_both_ends_and_no_part_of_a_key():
    remember_secret("secret-value-" + "x" * 200)

    failure = classify("401 for secret-value-" + "x" * 200 + " filler\n" * 5000 + "the end")

    assert failure.kind == "auth"
    assert failure.message.endswith("the end")
    assert "secret-value" not in failure.message
    assert len(failure.message) < MAX_MESSAGE_CHARS + 50
