import io

import pytest

from mco.team import memory
from tests.support.chat_server import error


@pytest.fixture
def chat(mco, server, monkeypatch):
    def run(typed, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return mco("chat", "--providers", "model", *flags)

    return run


def test_each_message_sees_the_history_until_it_is_cleared(chat, server):
    server.script("Hello, Ada.", "Ada.", "No idea.")

    ran = chat("I am \\\nAda\n\nWho am I?\r\n/history\n/CLEAR\nAnd now?\n/exit\nnever sent\n")

    assert ran.exit_code == 0
    assert "you: Who am I?\nteam: Ada." in ran.stdout
    assert ["Hello, Ada." in prompt for prompt in server.prompts] == [False, True, False]


def test_slash_commands_call_no_model(chat, server, mco):
    memory.add("user", "Uses vim")
    mco("session", "start", "--provider", "model", "--name", "design")

    printed = chat("/help\n/memory\n/sessions\n/nope\n").stdout

    assert all(text in printed for text in ("/clear", "- Uses vim", "design", "There is no command /nope"))
    assert server.requests == []


def test_a_failure_does_not_end_the_chat(chat, server):
    server.script(error(401, "Bad key"), "Better.")

    ran = chat("one\ntwo\n")

    assert ran.exit_code == 2
    assert ran.stdout.startswith("Not done.")
    assert ran.stdout.endswith("Better.\n\n")


def test_a_chat_can_be_resumed(chat, server, mco):
    chat("I am Ada\n")

    chat("Who am I?\n", "--resume", mco("memory", "sessions", "--json").json[0]["name"])

    assert "User: I am Ada" in server.prompts[1]
    assert "There is no chat" in chat("", "--resume", "absent").stderr
