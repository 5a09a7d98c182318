import asyncio
import os
import signal
import sys

import pytest

from mco.process.run import run_program
from tests.support.processes import is_alive, until_ended


@pytest.fixture
def sh(tmp_path):
    return lambda script, **options: run_program(["sh", "-c", script], cwd=tmp_path, env=os.environ, **options)


async def test_the_outcome_holds_both_streams_and_the_exit_status(sh):
    outcome = await sh("echo out; echo err >&2; exit 3")
    assert (outcome.stdout, outcome.stderr, outcome.exit_code, outcome.ended_by) == (b"out\n", b"err\n", 3, None)
    assert (await sh("kill -KILL $$")).exit_code == -signal.SIGKILL


async def test_a_large_input_arrives_whole_and_may_also_be_ignored(sh):
    data = os.urandom(2_000_000)
    assert (await sh("cat", stdin=data)).stdout == data
    assert (await sh("echo done", stdin=data)).stdout == b"done\n"


async def test_lines_are_passed_whole_however_they_were_written(sh):
    lines = []
    await sh(r"printf 'a'; sleep 0.02; printf 'b\n\nc\n'; head -c 300000 /dev/zero", on_line=lines.append)
    assert lines == [b"ab", b"", b"c", bytes(300_000)]


async def test_a_child_that_holds_stdout_neither_delays_the_result_nor_survives(sh):
    outcome = await sh("sleep 1000 & echo $!")
    assert (outcome.exit_code, outcome.ended_by) == (0, None)
    await until_ended(int(outcome.stdout))


async def test_a_child_that_left_the_group_with_stdout_does_not_delay_the_result(tmp_path):
    code = "import subprocess; print(subprocess.Popen(['sleep', '1000'], start_new_session=True).pid)"
    outcome = await run_program([sys.executable, "-S", "-c", code], cwd=tmp_path, env=os.environ)
    os.kill(int(outcome.stdout), signal.SIGKILL)
    assert (outcome.exit_code, outcome.ended_by) == (0, None)


async def test_silence_is_a_stall(sh):
    outcome = await sh("sleep 1000", stall_timeout=0.05, timeout=1000)
    assert outcome.ended_by == "stall"
    assert not is_alive(outcome.pid)


@pytest.mark.slow
async def test_output_on_either_stream_puts_off_the_stall_but_not_the_deadline(sh):
    runs = [sh(f"while :; do echo . >&{fd}; sleep 0.05; done", stall_timeout=5, timeout=6) for fd in (1, 2)]
    assert [outcome.ended_by for outcome in await asyncio.gather(*runs)] == ["deadline", "deadline"]


async def test_the_deadline_ends_a_busy_program(sh):
    assert (await sh("while :; do echo .; sleep 0.01; done", timeout=0.1, stall_timeout=1000)).ended_by == "deadline"


async def test_endless_output_is_cut_at_the_limit(sh):
    outcome = await sh("yes", max_output=100_000)
    assert (outcome.ended_by, len(outcome.stdout)) == ("output_limit", 100_000)
    assert (await sh("printf 12345", max_output=5)).ended_by is None


@pytest.mark.parametrize("times", [1, 3])
async def test_cancelling_ends_a_group_that_ignores_sigterm(sh, times):
    lines = asyncio.Queue()
    run = asyncio.create_task(sh("trap '' TERM; sleep 1000 & echo $$ $!; wait", on_line=lines.put_nowait))
    pids = map(int, (await lines.get()).split())
    for _ in range(times):
        run.cancel()
        await asyncio.sleep(0)
    await asyncio.wait([run])
    assert run.cancelled()
    await until_ended(*pids)


async def test_killing_mco_outright_leaves_no_orphan():
    code = """
import asyncio, os
from mco.process.run import run_program
script = "read go; sleep 1000 & echo $$ $!; wait"
show = lambda line: print(line.decode(), flush=True)
asyncio.run(run_program(["sh", "-c", script], cwd="/", env=os.environ, stdin=b"go\\n", on_line=show))
"""
    mco = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdout=asyncio.subprocess.PIPE)
    pids = [int(word) for word in (await mco.stdout.readline()).split()]
    assert all(map(is_alive, pids))
    mco.kill()
    await mco.wait()
    await until_ended(*pids)


async def test_a_conversation_ends_the_program_when_it_ends(sh):
    heard = asyncio.Queue()

    async def talk():
        yield b"1\n"
        yield await heard.get() + b"\n"
        await heard.get()

    outcome = await sh('while read n; do echo "$n$n"; done; sleep 1000', stdin=talk(), on_line=heard.put_nowait)
    assert (outcome.stdout, outcome.ended_by) == (b"11\n1111\n", None)


async def test_a_missing_program_raises_and_runs_leak_no_descriptor(sh, tmp_path):
    await sh("true")
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    for _ in range(10):
        await sh("cat", stdin=b"x")
        with pytest.raises(FileNotFoundError):
            await run_program(["no-such-program"], cwd=tmp_path, env=os.environ)
    await asyncio.sleep(0)
    assert len(os.listdir("/dev/fd")) <= before  # noqa: PTH208
