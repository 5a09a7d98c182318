"""The team's plans and tools and a session's queue, at their limits and far past them."""

import json
from contextlib import ExitStack

import pytest

from mco.model.errors import InputError
from mco.providers.endpoint.tools import use_tool
from mco.team import queue
from mco.team.command_tools import MAX_CODE_CHARS, MAX_OUTPUT_BYTES, MAX_SECONDS, command_tools
from mco.team.plan import MAX_STEP_CHARS, MAX_STEPS, MalformedPlan, read_plan
from mco.team.store import open_store
from mco.team.web import fetch
from mco.team.web.fetch import MAX_PAGE_BYTES, MAX_REDIRECTS, MAX_URL_CHARS
from mco.team.web.search import MAX_RESULTS_PER_SOURCE, searxng
from mco.team.web.tools import MAX_SHOWN_CHARS
from tests.support.chat_server import plan
from tests.team.test_web import site, use

pytestmark = pytest.mark.slow

__all__ = ["site"]


def test_a_plan():
    step = ("coder", "x" * MAX_STEP_CHARS)

    assert len(read_plan(plan(*[step] * MAX_STEPS), ())) == MAX_STEPS
    with pytest.raises(MalformedPlan, match="has 1000 steps"):
        read_plan(plan(*[step] * 1_000), ())
    with pytest.raises(MalformedPlan, match="at most 8,000"):
        read_plan(plan(("coder", step[1] * 1_000)), ())


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("MCO_SANDBOX", "off")
    tools = {each.name: each for each in command_tools(tmp_path, ["echo"], network=False, approve=None)}

    async def call(tool, **arguments):
        return (await use_tool(tools, tool, json.dumps(arguments))).result

    return call


async def test_code_and_commands(run):
    assert await run("run_python", code="#" * MAX_CODE_CHARS, seconds=MAX_SECONDS) == "Exit code 0."
    assert (await run("run_command", command="echo ".ljust(MAX_CODE_CHARS, "x"))).startswith("Exit code 0.")
    assert "at most 100000" in await run("run_python", code="#" * MAX_CODE_CHARS * 100)
    assert "at most 100000" in await run("run_command", command="echo " * MAX_CODE_CHARS)
    assert "or equal to 600" in await run("run_python", code="#", seconds=10**9)


async def test_a_commands_output(run):
    assert (await run("run_python", code=f"print('x' * {MAX_OUTPUT_BYTES - 1})")).startswith("Exit code 0.")
    assert "ended for printing too much" in await run("run_python", code="while True: print('x' * 9_999)")


async def test_a_web_page(site):
    site.pages["/fits"] = (200, {}, "x" * MAX_SHOWN_CHARS)
    site.pages["/huge"] = (200, {}, "x" * MAX_PAGE_BYTES * 10)

    assert (await use("fetch_url", site.guard, url=f"{site.url}/fits")).endswith("x" * MAX_SHOWN_CHARS)
    huge = await use("fetch_url", site.guard, url=f"{site.url}/huge")
    assert huge.endswith(f"[{MAX_PAGE_BYTES:,} characters in all; go on with start {MAX_SHOWN_CHARS}]")


async def test_a_fetch(site, monkeypatch):
    site.pages |= {f"/{n}": (302, {"Location": f"/{n - 1}"}, "") for n in range(1, 10)} | {"/0": (200, {}, "Here")}
    longest = f"{site.url}/0?".ljust(MAX_URL_CHARS, "x")

    assert (await use("fetch_url", site.guard, url=f"{site.url}/{MAX_REDIRECTS}")).endswith("Here")
    assert "redirects more" in await use("fetch_url", site.guard, url=f"{site.url}/{MAX_REDIRECTS + 1}")
    assert (await use("fetch_url", site.guard, url=longest)).endswith("Here")
    assert "over 4,000" in await use("fetch_url", site.guard, url=longest + "x" * 10**6)
    monkeypatch.setattr(fetch, "MAX_SECONDS", 0)
    assert "No full answer" in await use("fetch_url", site.guard, url=longest)


async def test_a_web_search(site):
    hits = [{"title": "Hit", "url": f"{site.url}/{n}", "content": ""} for n in range(1_000)]
    site.pages["/search"] = (200, {}, json.dumps({"results": hits}))
    tiers = [[searxng(site.url, trusted=True)]]

    assert (await use("web_search", site.guard, tiers, query="x" * 300)).count("Hit") == MAX_RESULTS_PER_SOURCE
    assert "at most 300" in await use("web_search", site.guard, tiers, query="x" * 100_000)


def test_a_sessions_queue(project):
    project.mco("session start --provider a --name s")
    with open_store() as store, ExitStack() as locks:
        (session,) = store.conversations()
        held = [locks.enter_context(queue.enqueue(store, session, "Hello")[1]) for _ in range(queue.MAX_QUEUED)]

        refused = project.mco("session send s Hello")
        assert (refused.exit_code, "has 20 prompts waiting" in refused.stderr) == (2, True)

        held[0].close()  # as when its process dies
        locks.enter_context(queue.enqueue(store, session, "Hello")[1])
        with pytest.raises(InputError, match="20 prompts waiting"):
            queue.enqueue(store, session, "Hello")
