"""A model endpoint's loop and its file tools, at their limits and far past them."""

import itertools
import json

import pytest

from mco.providers.endpoint import reading
from mco.providers.endpoint.client import MAX_STREAM_BYTES
from mco.providers.endpoint.loop import MAX_CALLS_PER_TURN, MAX_KEPT_RESULT_CHARS, MAX_RETRY_WAIT_SECONDS, MAX_TURNS
from mco.providers.endpoint.reading import MAX_LINE_CHARS, MAX_LISTED, MAX_MATCHES
from mco.providers.endpoint.tools import MAX_RESULT_CHARS
from mco.providers.endpoint.workspace import MAX_FILE_BYTES
from mco.providers.endpoint.writing import MAX_EDITS
from tests.endpoint.conftest import server, use
from tests.endpoint.test_provider import ask
from tests.support.chat_server import calls, delta, error, stream

pytestmark = pytest.mark.slow

__all__ = ["server", "use"]


async def test_a_stream(server, repo):
    def of(mebibytes):
        return stream(*[delta(content="x" * 2**20)] * mebibytes, delta("stop"))

    most = MAX_STREAM_BYTES >> 20

    assert len((await ask(server, repo, of(most - 1))).text) == MAX_STREAM_BYTES - 2**20
    assert (await ask(server, repo, of(most * 2))).failure.message == "its reply passed 32 MiB"


async def test_turns_and_the_results_that_they_keep(server, repo):
    repo.write({"long": ("x" * 1_000 + "\n") * 200})
    reads = [calls("read", path="long", start_line=n) for n in range(1, 2 * MAX_TURNS)]

    assert (await ask(server, repo, *reads[: MAX_TURNS - 1], "Done")).text == "Done"
    kept = [each["content"] for each in server.requests[-1]["messages"] if each["role"] == "tool"]
    size = sum(len(each) for each in kept if "dropped" not in each)
    assert MAX_KEPT_RESULT_CHARS - MAX_RESULT_CHARS < size <= MAX_KEPT_RESULT_CHARS

    assert (await ask(server, repo, *reads)).failure.kind == "unfinished"
    assert len(server.requests) == MAX_TURNS


async def test_calls_in_a_turn(server, repo):
    def reads(count):
        asked = ({"name": "read", "arguments": json.dumps({"path": "a", "line_count": n + 1})} for n in range(count))
        listed = [{"index": n, "id": f"c{n}", "function": each} for n, each in enumerate(asked)]
        return stream(delta(tool_calls=listed), delta("tool_calls"))

    repo.write({"a": "x\n"})

    assert len((await ask(server, repo, reads(MAX_CALLS_PER_TURN), "Done")).tool_calls) == MAX_CALLS_PER_TURN
    over = await ask(server, repo, reads(1_000), "Done")
    assert (over.failure.kind, over.tool_calls) == ("unfinished", ())


async def test_a_long_wait_is_not_waited_out(server, repo):
    busy = error(429, "Slow down", Retry_After=MAX_RETRY_WAIT_SECONDS + 1)

    assert (await ask(server, repo, calls("list"), busy, "Done")).failure.kind == "rate_limit"


async def test_a_line(use, repo):
    fits = "x" * MAX_LINE_CHARS
    repo.write({"a": f"{fits}\n{fits * 1_000}\n"})

    whole, cut = (await use("read", path="a")).split("\n")

    assert whole == f"1\t{fits}"
    assert len(whole) < len(cut) < len(whole) + 100


async def test_names_and_matches(use, repo):
    repo.write({f"few/{n}": "" for n in range(MAX_LISTED)} | {f"many/{n}": "" for n in range(MAX_LISTED * 4)})
    repo.write({f"wide/{n:0200}": "" for n in range(200)} | {"hits": "hit\n" * MAX_MATCHES})

    assert len((await use("list", path="few")).split("\n")) == MAX_LISTED
    assert (await use("list", path="many")).split("\n")[MAX_LISTED:] == ["[1,500 more left out]"]
    assert (await use("list", path="wide"))[MAX_RESULT_CHARS:] == "\n[10,199 more characters left out]"
    assert (await use("search", pattern="hit", path="hits")).endswith(f"hits:{MAX_MATCHES}: hit")


async def test_a_file(use, repo):
    fits = "a" + "x" * (MAX_FILE_BYTES - 1)
    repo.write({"huge": fits * 2})

    assert await use("write", path="f", content=fits) == "Created f."
    assert (await use("read", path="f")).startswith("1\tax")
    assert "over 8 MiB" in await use("read", path="huge")
    assert "over 8 MiB" in await use("write", path="f", content="é" * len(fits))
    assert "over 8 MiB" in await use("edit", path="f", edits=[{"old": "a", "new": "ab"}])
    assert (await use("write", path="f", content=fits * 2)).startswith("Error")
    assert (repo.path / "f").stat().st_size == MAX_FILE_BYTES


async def test_edits(use, repo):
    edits = [{"old": f"<{n}>", "new": ""} for n in range(5_000)]
    repo.write({"f": "".join(each["old"] for each in edits)})

    assert "at most 50 items" in await use("edit", path="f", edits=edits)
    assert await use("edit", path="f", edits=edits[:MAX_EDITS]) == "Changed f."


async def test_a_search(use, repo, monkeypatch):
    repo.write({"a": "x" * 1_000})

    assert (await use("search", pattern="x" * 1_000)).startswith("a:1:")
    assert "at most 1000 characters" in await use("search", pattern="x" * 100_000)

    repo.write(dict(zip(map(str, range(20)), itertools.repeat("xy\n" * 100_000))))
    monkeypatch.setattr(reading, "MAX_SEARCH_SECONDS", 0.001)
    assert "The search took over" in await use("search", pattern=r"(.)(.)\2\1")
