import os
import signal
import time

import psutil
import pytest

from tests.support.agents import ScriptedAgent, says
from tests.support.chat_server import error


@pytest.fixture
def session(mco, server):
    assert mco("session", "start", "--provider", "model", "--name", "talk").exit_code == 0
    return lambda *arguments: mco("session", *arguments)


@pytest.fixture
def gated(configure, tmp_path, mco):
    """The agent of the session `slow`, which answers once its gate exists."""
    gate = tmp_path / "gate"
    agent = ScriptedAgent.create(
        tmp_path, "gated", says("Through.", code=f"while not os.path.exists({str(gate)!r}): time.sleep(0.02)")
    )
    configure(agents=[agent.entry])
    mco("session", "start", "--provider", "gated", "--name", "slow")
    agent.gate = gate
    yield agent
    mco("session", "stop", "slow")


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_session_carries_its_history_and_is_read_only(session, server):
    server.script("Hello, Ada.", "Ada.")

    assert session("send", "talk", "I am Ada").stdout == "Hello, Ada.\n"
    assert session("send", "Talk", "Who am I?", "--json").json == {
        "status": "ok",
        "response": "Ada.",
        "request_id": 2,
        "message": "",
    }

    assert "User: I am Ada\n\nAssistant: Hello, Ada." in server.prompts[1]
    assert server.tools_offered() == ["list", "read", "search"]
    assert [each["role"] for each in session("history", "talk", "--json").json] == ["user", "assistant"] * 2
    [listed] = session("list", "--json").json
    assert list(listed)[:7] == ["name", "provider", "status", "pid", "created_at", "last_active", "turn_count"]
    assert (listed["status"], listed["turn_count"]) == ("active", 2)


def test_a_long_history_keeps_its_latest_turns(session, server):
    server.script("y" * 20_000)

    for word in ("first", "second", "third", "fourth"):
        session("send", "talk", word)

    assert "[1 earlier turns are left out]\n\nUser: second" in server.prompts[-1]


def test_a_failed_turn_exits_with_2_and_stays_out_of_later_prompts(session, server):
    server.script(error(401, "Bad key"), "Fine.")

    failed = session("send", "talk", "lost words")
    session("send", "talk", "again")

    assert (failed.exit_code, failed.stdout) == (2, "")
    assert "Bad key" in failed.stderr
    assert server.prompts[1] == "again"


def test_a_stopped_session_takes_no_prompt_until_it_is_resumed(session):
    session("stop", "talk")
    assert "is stopped" in session("send", "talk", "Hi").stderr

    session("resume", "talk")
    assert session("send", "talk", "Hi").exit_code == 0


def test_ensure_is_repeatable_and_sessions_belong_to_their_repository(session, tmp_path):
    assert session("ensure", "--provider", "model", "--name", "talk").exit_code == 0
    assert len(session("list", "--json").json) == 1
    assert session("list", "--json", "--repo", tmp_path).json == []


def test_a_session_can_be_with_a_role(session, server, configure, repo):
    repo.write({".mco/roles/pirate.yaml": "version: 1\nprovider: model\nprompt: Talk like a pirate.\n"})
    session("start", "--provider", "role:pirate", "--name", "arr")

    assert session("send", "arr", "Hi").exit_code == 0
    assert "Talk like a pirate." in server.prompts[0]


def test_broadcast_reaches_every_active_session(session):
    for name in ("second", "stopped"):
        session("start", "--provider", "model", "--name", name)
    session("stop", "stopped")

    replies = session("broadcast", "Hi", "--json").json

    assert [(each["session_name"], each["response"]) for each in replies] == [("second", "OK"), ("talk", "OK")]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["start", "--provider", "model", "--name", "talk"], "already"),
        (["start", "--provider", "model", "--name", "../x"], "cannot name a session"),
        (["start", "--provider", "ruff"], "one agent"),
        (["start", "--provider", "modle"], "Did you mean `model`?"),
        (["ensure", "--provider", "model", "--name", "talk", "--execution-mode", "yolo"], "is with model"),
        (["send", "absent", "Hi"], "no session"),
        (["send", "talk", " "], "empty"),
        (["result", "talk", "9"], "no request #9"),
    ],
)
def test_bad_input_gets_one_line(session, arguments, told):
    ran = session(*arguments)

    assert (ran.exit_code, len(ran.stderr.splitlines())) == (2, 1)
    assert told in ran.stderr


@pytest.mark.slow
def test_prompts_sent_without_waiting_are_answered_in_order(mco, gated):
    first, second = (mco("session", "send", "slow", text, "--no-wait", "--json").json for text in ("one", "two"))
    until(lambda: gated.calls)

    assert mco("session", "result", "slow", first["request_id"]).exit_code == 1
    assert mco("session", "queue", "slow", "--json").json == {"status": "ok", "running": 1, "queued": 1}

    gated.gate.touch()
    until(lambda: mco("session", "result", "slow", second["request_id"]).exit_code != 1)
    assert mco("session", "result", "slow", second["request_id"]).stdout == "Through.\n"
    assert "User: one\n\nAssistant: Through." in gated.prompts[1]


@pytest.mark.slow
def test_cancel_ends_the_agent_and_drops_what_waits(mco, gated):
    for text in ("one", "two"):
        mco("session", "send", "slow", text, "--no-wait")
    until(lambda: gated.calls)

    assert mco("session", "cancel", "slow", "--json").json["cancelled"] == 2

    until(lambda: ended(gated.calls[0]["pid"]))
    assert mco("session", "result", "slow", 2, "--json").json["status"] == "cancelled"
    assert len(gated.calls) == 1


@pytest.mark.slow
def test_a_turn_whose_process_was_killed_fails_and_blocks_nothing(mco, gated):
    mco("session", "send", "slow", "one", "--no-wait")
    until(lambda: gated.calls)
    answerer = psutil.Process(gated.calls[0]["pid"]).parent()
    assert answerer.ppid() == os.getpid()

    answerer.send_signal(signal.SIGKILL)
    until(lambda: mco("session", "result", "slow", 1).exit_code != 1)

    assert "process that was answering it ended" in mco("session", "result", "slow", 1).stderr
    gated.gate.touch()
    assert mco("session", "send", "slow", "two").stdout == "Through.\n"
