"""What an ACP agent may ask for, at its limits and far past them."""

import pytest

from mco.process.isolation import Isolation
from mco.providers.acp.files import MAX_FILE_BYTES
from mco.providers.acp.terminals import MAX_TERMINAL_BYTES, MAX_TERMINALS
from mco.providers.acp.transcript import MAX_TOOL_CALLS
from tests.providers.test_acp import ask, said, work

pytestmark = pytest.mark.slow

__all__ = ["ask", "work"]


async def test_a_file(ask, work):
    turn = f"""
fits = ask("fs/write_text_file", path="f", content="x" * {MAX_FILE_BYTES})
over = ask("fs/write_text_file", path="f", content="y" * {MAX_FILE_BYTES * 2})
say([fits, over, ask("fs/read_text_file", path="f")["content"].count("x")])
"""

    assert said(await ask(turn, mode="write")) == [{}, "Refused: it is over 8 MiB", MAX_FILE_BYTES]


async def test_open_terminals(ask):
    turn = f"""
made = [ask("terminal/create", command="true") for _ in range({MAX_TERMINALS * 10})]
ask("terminal/release", **made[0])
say([*made, ask("terminal/create", command="true")])
"""

    *made, after_a_release = said(await ask(turn, mode="yolo", isolation=Isolation()))

    assert set(made[MAX_TERMINALS:]) == {"Refused: 16 terminals are open; release one"}
    assert all("terminalId" in each for each in (*made[:MAX_TERMINALS], after_a_release))


async def test_a_terminals_output(ask):
    turn = f"""
kept = []
for size in ({MAX_TERMINAL_BYTES - 4}, {MAX_TERMINAL_BYTES * 20}):
    terminal = ask("terminal/create", command=f"yes {"x" * 999} | head -c {{size}}; echo end")
    ask("terminal/wait_for_exit", **terminal)
    got = ask("terminal/output", **terminal)
    kept.append([len(got["output"]), got["output"][-4:], got["truncated"]])
say(kept)
"""

    kept = said(await ask(turn, mode="yolo", isolation=Isolation()))

    assert kept == [[MAX_TERMINAL_BYTES, "end\n", False], [MAX_TERMINAL_BYTES, "end\n", True]]


async def test_tool_calls(ask):
    answer = await ask(f"""
for n in range({MAX_TOOL_CALLS * 2}): update("tool_call", toolCallId=str(n), title=str(n), kind="read")
say("Done.")
""")

    assert answer.text == "Done."
    assert [call.detail for call in answer.tool_calls] == [str(n) for n in range(MAX_TOOL_CALLS)]
