"""Signals, pipes and terminals."""

import json
import os
import pty
import signal
import subprocess
import termios
from contextlib import suppress

import pytest

from tests.support.agents import says
from tests.support.command_line import is_running, started, wait_until


@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_every_agent_and_shows_what_had_finished(project, number, exit_code):
    slow = project.agent("b", says(sleep=600))

    with started("review --providers a,b --max-provider-parallelism 1 --json") as mco:
        wait_until(lambda: slow.calls)
        mco.send_signal(number)
        stdout, stderr = mco.communicate()

    result = json.loads(stdout)
    assert (mco.returncode, result["decision"], result["findings"][0]["detected_by"]) == (exit_code, "ESCALATE", ["a"])
    assert result["provider_results"]["b"]["success"] is False
    assert "Traceback" not in stderr
    assert not is_running(slow.calls[0]["pid"])


def test_a_review_does_not_wait_for_a_stdin_that_nobody_writes_to(project):
    with started("review --providers a --json", stdin=subprocess.PIPE) as mco:
        assert json.loads(mco.stdout.read())["decision"] == "ESCALATE"
        assert "--file -" in mco.stderr.read()


def test_a_reader_that_leaves_ends_the_agents_quietly(project):
    talker = project.agent("a", says(code="while True: print('.', flush=True); time.sleep(0.02)"))

    with started("review --providers a --stream jsonl --poll-interval 0.01") as mco:
        wait_until(lambda: talker.calls)
        mco.stdout.close()

        assert (mco.stderr.read(), mco.wait()) == ("", 141)
    assert not is_running(talker.calls[0]["pid"])


def on_terminal(line, *, columns, **variables):
    """What a terminal receives. The agent `b` waits until the terminal has shown `a` as finished."""
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, columns))
    received = b""
    with started(line, stdout=device, stderr=device, env=os.environ | {"TERM": "xterm"} | variables):
        os.close(device)
        with suppress(OSError):  # Linux reports the end of a terminal as an error
            while chunk := os.read(screen, 4096):
                received += chunk
                if b"1 finding" in received:
                    os.close(os.open("go", os.O_CREAT))
    os.close(screen)
    return received.decode()


@pytest.mark.parametrize(("flags", "columns"), [("", 100), ("--stream live", 30)])
def test_a_terminal_shows_a_line_for_each_provider_and_then_the_report(project, flags, columns):
    project.agent("b", says('{"findings": []}', code="while not os.path.exists('go'): time.sleep(0.02)"))

    shown = on_terminal(f"review --providers a,b {flags}", columns=columns, NO_COLOR="1")

    live, _, report = shown.rpartition("\x1b[?25h")  # the cursor comes back when the live view ends
    assert "✓" in live
    assert ("running" in live) == (columns == 100)
    assert "Division by zero" in report
    assert not any(f"\x1b[{colour}m" in shown for colour in range(31, 37))
