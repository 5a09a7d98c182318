"""The real command on a pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.support.chat_server import Response, calls, plan

pytestmark = pytest.mark.slow


class Terminal:
    def __init__(self, arguments, cwd):
        self._keyboard, screen = pty.openpty()
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "mco", *arguments],
            cwd=cwd,
            env=environment,
            stdin=screen,
            stdout=screen,
            stderr=screen,
            start_new_session=True,
        )
        os.close(screen)
        self._shown, self._seen = b"", 0

    @property
    def shown(self):
        return self._shown.decode(errors="replace")

    def expect(self, text):
        deadline = time.monotonic() + 120
        while (found := self._shown.find(text.encode(), self._seen)) < 0:
            assert time.monotonic() < deadline, self.shown
            if select.select([self._keyboard], [], [], 1)[0]:
                self._shown += os.read(self._keyboard, 1 << 16)
        self._seen = found + len(text.encode())

    def type(self, text):
        os.write(self._keyboard, text.encode())

    def exit_code(self):
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(self._keyboard, 1 << 16):
                self._shown += more
        return self.process.wait()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)


@pytest.fixture
def start(repo):
    started = []

    def open_terminal(*arguments):
        started.append(Terminal(arguments, repo.path))
        return started[-1]

    yield open_terminal
    for terminal in started:
        terminal.close()


def test_a_command_runs_only_after_a_yes_and_is_shown_in_full(start, server, repo):
    hiding = calls("run_python", code="open('refused', 'w') # \x1b[2K")
    server.script(
        plan(("operator", "Run it"), ("reviewer", "Check")),
        hiding,
        calls("run_python", code="open('allowed', 'w')"),
        "Ran.",
    )
    terminal = start("run", "--govern", "--providers", "model", "--prompt", "Go")

    terminal.expect("open('refused', 'w') # \\x1b[2K")
    terminal.expect("[y/N]")
    terminal.type("\n")
    terminal.expect("[y/N]")
    terminal.type("y\n")

    assert terminal.exit_code() == 0
    assert [path.name for path in repo.path.glob("[!.]*")] == ["allowed"]
    assert all(text in terminal.shown for text in ("▸ running", "· pending", "✓ done", "Done: 2 of 2 steps."))


def test_an_interrupted_task_reports_what_was_done(start, server):
    server.script(plan(("analyst", "a"), ("coder", "b"), ("writer", "c")), "Found it.", Response(hangs=True))
    terminal = start("run", "--govern", "--providers", "model", "--prompt", "Go")
    terminal.expect("✓ done")
    terminal.expect("▸ running")

    terminal.process.send_signal(signal.SIGINT)

    assert terminal.exit_code() == 130
    assert "Not done: 1 of 3 steps failed, and 1 never ran." in terminal.shown
    assert "Found it." in terminal.shown


def test_an_interrupt_stops_a_chats_task_and_not_the_chat(start, server):
    server.script(
        plan(("analyst", "a")), lambda request: Response(hangs=True) if "Your Step" in str(request) else "Still here."
    )
    terminal = start("chat", "--providers", "model")
    terminal.expect("> ")
    terminal.type("one\n")
    terminal.expect("▸ running")

    terminal.process.send_signal(signal.SIGINT)
    terminal.expect("Not done")
    terminal.expect("> ")
    terminal.type("two\n")
    terminal.expect("Still here.")
    terminal.expect("> ")
    terminal.type("/exit\n")

    assert terminal.exit_code() == 0


def test_a_typed_key_is_not_shown(start, server):
    terminal = start("agent", "add", "typed", "--base-url", server.url, "--model", "scripted")
    terminal.expect("API key")
    terminal.type("made-up-key-123\n")

    assert terminal.exit_code() == 0
    assert server.headers[0]["authorization"] == "Bearer made-up-key-123"
    assert "made-up" not in terminal.shown
