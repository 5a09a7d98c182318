import itertools
import json
import shutil
from pathlib import Path

import pytest

from mco import review_change_async
from mco.config.schema import Agent
from mco.model.errors import ConfigError
from mco.process.isolation import Isolation
from mco.providers.endpoint import client, loop
from mco.providers.endpoint.address import base_url_of
from mco.providers.endpoint.keys import store_key, stored_key
from mco.providers.endpoint.provider import EndpointProvider
from mco.providers.protocol import McpServer, Options, Task
from tests.support.agents import finding
from tests.support.chat_server import ChatServer, Response, calls, delta, drops, error, stream, text

FORMATS = Path(__file__).parents[2] / "fixtures/formats"


def provider(server, options=None, **more):
    return EndpointProvider(Agent(**server.entry(**more)), options or Options())


async def ask(server, repo, *replies, agent=None, **task):
    server.script(*replies)
    return await provider(server, **agent or {}).ask(Task("Look.", repo.path, **task))


async def test_a_review_reads_the_code_and_reports_a_finding(server, repo):
    repo.commit({"app.py": "x = 1\n"})
    repo.branch()
    repo.commit({"app.py": "x = total / count\n"})
    server.script(calls("read", path="app.py"), json.dumps({"findings": [finding(snippet="x = total / count")]}))

    review = await review_change_async(repo.path, providers="model", config={"agents": [server.entry()]})

    assert [each.evidence.file for each in review.findings] == ["app.py"]
    assert server.tools_offered() == ["list", "read", "search"]
    assert server.tool_results == ["1\tx = total / count"]
    assert (review.usage.input_tokens, review.usage.output_tokens) == (200, 14)
    assert [(call.name, call.detail, call.ok) for call in review.results[0].answer.tool_calls] == [
        ("read", "app.py", True)
    ]


async def test_only_write_mode_can_write(server, repo):
    script = (calls("write", path="new.txt", content="hi"), "Done")

    await ask(server, repo, *script)
    assert "There is no tool `write`" in server.tool_results[0]
    assert not (repo.path / "new.txt").exists()

    await ask(server, repo, *script, mode="write")
    assert (repo.path / "new.txt").read_text() == "hi"


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "registry.ollama.ai/library/smol:latest does not support tools"),
        error(404, "No endpoints found that support tool use"),
        error(500, "tools param requires --jinja flag"),
    ],
)
async def test_a_model_without_tools_gets_one_plain_call_and_is_not_offered_them_again(server, repo, refusal):
    server.script(refusal, "Plain")
    endpoint = provider(server)

    answers = [await endpoint.ask(Task("Look.", repo.path)) for _ in range(2)]

    assert [answer.text for answer in answers] == ["Plain", "Plain"]
    assert ["tools" in request for request in server.requests] == [True, False, False]


async def test_a_server_that_cannot_report_usage_is_asked_without_it(server, repo):
    answer = await ask(
        server, repo, error(422, "stream_options: Extra inputs are not permitted"), text("Hi", usage=None)
    )

    assert (answer.text, answer.usage.input_tokens) == ("Hi", None)
    assert "stream_options" not in server.requests[1]


async def test_a_server_that_does_not_stream_is_understood(server, repo):
    whole = {
        "choices": [{"message": {"content": "<think>hm</think>Whole"}, "finish_reason": "stop"}],
        "usage": {"cost": 0.5},
    }

    answer = await ask(server, repo, Response(json.dumps(whole).encode(), headers={"Content-Type": "application/json"}))

    assert (answer.text, answer.usage.cost_usd) == ("Whole", 0.5)


async def test_calls_with_no_index_stay_apart_and_their_unknown_fields_go_back(server, repo):
    repo.write({"a": "A", "b": "B"})
    signed = {
        "id": "1",
        "function": {"name": "read", "arguments": '{"path": "a"}'},
        "extra_content": {"signature": "s"},
    }
    second = {"id": "2", "function": {"name": "read", "arguments": {"path": "b"}}}

    await ask(server, repo, stream(delta(reasoning_content="why"), delta("stop", tool_calls=[signed, second])), "Done")

    assistant, *results = server.requests[1]["messages"][2:]
    assert assistant["tool_calls"][0]["extra_content"] == {"signature": "s"}
    assert assistant["reasoning_content"] == "why"
    assert [(each["tool_call_id"], each["content"]) for each in results] == [("1", "1\tA"), ("2", "1\tB")]


async def test_a_character_split_between_chunks_is_joined(server, repo):
    answer = await ask(server, repo, stream(delta(content="\ud83d"), delta("stop", content="\ude00")))

    assert answer.text == "😀"


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (error(401, "Incorrect API key"), "auth", "Incorrect API key"),
        (error(429, "You exceeded your current quota"), "quota", "quota"),
        (error(429, "Slow down"), "rate_limit", "Slow down"),
        (error(503, "Busy"), "network", "Busy"),
        (error(400, "The maximum context length is 4096"), "invalid_input", "context length"),
        (error(404, "No such model"), "invalid_input", "Check `model`"),
        (drops(), "network", "connection"),
        (stream(delta(content="No ending")), "network", "broke off"),
        (stream({"error": {"message": "Overloaded"}}), "network", "Overloaded"),
        (text("Cut", finish="length"), "unfinished", "length limit"),
        (Response(b"<html>", headers={"Content-Type": "text/html"}), "crashed", "Check `base_url`"),
        (stream({"choices": "many"}), "crashed", "Check `base_url`"),
    ],
)
async def test_faults_are_told_apart(server, repo, reply, kind, words):
    failure = (await ask(server, repo, reply)).failure

    assert (failure.kind, len(server.requests)) == (kind, 1)
    assert words in failure.message


async def test_a_silent_endpoint_has_stalled(server, repo):
    assert (await ask(server, repo, Response(hangs=True), stall_timeout=0.1)).failure.kind == "stalled"


async def test_an_endless_reply_is_cut_off(server, repo, monkeypatch):
    monkeypatch.setattr(client, "MAX_STREAM_BYTES", 1_000)

    assert (await ask(server, repo, "x" * 2_000)).failure.kind == "output_limit"


async def test_a_passing_fault_after_a_tool_call_does_not_lose_the_turns_so_far(server, repo):
    busy = error(429, "Slow down", Retry_After=0)

    assert (await ask(server, repo, calls("list"), busy, "Done")).text == "Done"
    assert (await ask(server, repo, calls("list"), busy)).failure.kind == "rate_limit"
    assert len(server.requests) == 2 + loop.MAX_RETRIES


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (calls("teleport"), "The tools are: list, read, search"),
        (calls("read", '{"path": '), "not valid JSON"),
        (calls("read", "[1]"), "must be one object"),
        (calls("read", file="a"), "It takes: path, start_line, line_count"),
    ],
)
async def test_a_bad_call_is_explained_to_the_model(server, repo, call, told):
    answer = await ask(server, repo, call, "Sorry")

    assert (answer.text, answer.tool_calls[0].ok) == ("Sorry", False)
    assert told in server.tool_results[0]
    assert isinstance(json.loads(server.requests[1]["messages"][2]["tool_calls"][0]["function"]["arguments"]), dict)


async def test_a_model_that_loops_is_stopped(server, repo):
    answer = await ask(server, repo, calls("list"))

    assert "looping" in answer.failure.message
    assert len(server.requests) == loop.MAX_REPEATS


async def test_a_model_whose_calls_all_fail_is_stopped(server, repo):
    numbers = itertools.count()

    answer = await ask(server, repo, lambda request: calls("read", path=f"missing{next(numbers)}"))

    assert "turns in a row" in answer.failure.message
    assert len(server.requests) == loop.MAX_FAULTY_TURNS


async def test_turns_and_kept_results_are_bounded(server, repo, monkeypatch):
    monkeypatch.setattr(loop, "MAX_TURNS", 6)
    monkeypatch.setattr(loop, "MAX_KEPT_RESULT_CHARS", 2_500)
    repo.write({"long": ("x" * 1_000 + "\n") * 9})
    numbers = itertools.count(1)

    answer = await ask(server, repo, lambda request: calls("read", path="long", start_line=next(numbers), line_count=1))

    assert answer.failure.message == "it had no answer after 6 turns"
    assert "out of turns" in server.tool_results[-1]
    results = [each["content"] for each in server.requests[-1]["messages"] if each["role"] == "tool"]
    assert ["dropped" in each for each in results] == [True, True, True, False, False]


async def test_nothing_of_the_users_openai_account_reaches_another_host(server, repo, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient-value")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: ambient-value\nAuthorization: Bearer ambient-value")
    monkeypatch.setenv("OWN_KEY", " own-key-12345\n")

    await ask(server, repo, "Hi")
    assert "ambient" not in str(server.headers)
    assert "authorization" not in server.headers[0]

    await ask(server, repo, "Hi", agent={"api_key_env": "OWN_KEY"})
    assert server.headers[0]["authorization"] == "Bearer own-key-12345"


async def test_a_redirect_is_not_followed(server, repo):
    with ChatServer() as other:
        answer = await ask(server, repo, Response(status=307, headers={"Location": f"{other.url}/chat/completions"}))

    assert "redirect" in answer.failure.message
    assert other.requests == []


async def test_a_key_that_the_server_echoes_is_redacted(server, repo, monkeypatch):
    monkeypatch.setenv("ODD_NAME", "echoed-key-12345")

    answer = await ask(server, repo, error(401, "Bad key echoed-key-12345"), agent={"api_key_env": "ODD_NAME"})

    assert "[REDACTED]" in answer.failure.message


async def test_a_missing_key_is_named_and_nothing_is_sent(server, repo):
    failure = (await ask(server, repo, "Hi", agent={"api_key_env": "ABSENT_KEY"})).failure

    assert (failure.kind, server.requests) == ("unavailable", [])
    assert "Set ABSENT_KEY" in failure.message


async def test_the_github_token_is_no_key_on_a_pull_request(server, repo, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "made-up-token")

    answer = await ask(server, repo, "Hi", agent={"api_key_env": "GITHUB_TOKEN"}, isolation=Isolation())

    assert (answer.failure.kind, server.requests) == ("unavailable", [])


def test_a_stored_key_goes_only_to_the_users_own_agent_at_its_own_address(server):
    store_key("Model", server.url, "stored-key-12345")
    agent = Agent(**server.entry())

    assert EndpointProvider(agent, Options()).endpoint.key == "stored-key-12345"
    assert EndpointProvider(agent.defined_by_repository(), Options()).endpoint.key is None
    assert provider(server, base_url=f"{server.url}/other").endpoint.key is None


def test_the_sample_key_file_still_opens(home):
    (home / ".mco").mkdir()
    shutil.copy(FORMATS / "endpoint-keys/v1.json", home / ".mco/keys.json")

    assert stored_key("sample", "https://api.example.com/v1") == "made-up-sample-key"


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("box", "http://box:11434/v1"),
        (":8080", "http://127.0.0.1:8080/v1"),
        ("[::1]", "http://[::1]:11434/v1"),
        (" https://box/ollama/ ", "https://box/ollama/v1"),
    ],
)
def test_a_model_alone_is_in_ollama(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)

    assert base_url_of(Agent(name="local", model="smol")) == url


@pytest.mark.parametrize("url", ["api.example.com/v1", "ftp://x/v1", "http://x:port/", "https://me:pw@x/v1"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(ConfigError, match="`base_url` of `bad`"):
        base_url_of(Agent(name="bad", model="m", base_url=url))


async def test_the_probe_spends_no_tokens_and_names_the_cure(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.address)
    ollama = EndpointProvider(Agent(name="local", model="smol"), Options())

    missing = await ollama.probe()
    server.models = ["smol:latest"]
    present = await ollama.probe()
    server.models = error(401, "Bad key")
    refused = await provider(server).probe()

    assert (missing.reason, missing.cure) == ("model_not_found", "Run `ollama pull smol`.")
    assert present.ready
    assert refused.reason == "auth_check_failed"
    assert server.requests == []


@pytest.mark.parametrize(
    ("context", "prompt", "cut"),
    [(100, "Hi", True), (900, "x " * 4_000, True), (900, "Hi", False)],
    ids=["full", "dropped", "fits"],
)
async def test_a_prompt_that_ollama_cut_is_a_failure(server, repo, monkeypatch, context, prompt, cut):
    monkeypatch.setenv("OLLAMA_HOST", server.address)
    server.models, server.context_length = ["smol:latest"], context

    answer = await EndpointProvider(Agent(name="local", model="smol"), Options()).ask(Task(prompt, repo.path))

    assert ("OLLAMA_CONTEXT_LENGTH" in str(answer.failure)) == cut


async def test_the_model_can_be_chosen_and_mcp_servers_are_refused(server, repo):
    await provider(server, Options(model={"model": "other"})).ask(Task("Hi", repo.path))

    assert server.requests[0]["model"] == "other"
    assert "MCP" in provider(server, Options(mcp_servers={"x": McpServer(command="x")})).plan("write").refusal.message
