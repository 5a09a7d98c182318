"""The key proxy at its real limits, before a service on loopback."""

import asyncio
from urllib.parse import urlsplit

import pytest

from mco.providers import key_proxy as module
from mco.providers.key_proxy import MAX_CONNECTIONS, MAX_HEADER_BYTES, MAX_REQUEST_BYTES
from tests.providers.test_key_proxy import agent, proxy, service

pytestmark = pytest.mark.slow

__all__ = ["agent", "proxy", "service"]


async def connect(proxy):
    address = urlsplit(proxy.base_url)
    return await asyncio.open_connection(address.hostname, address.port)


async def test_a_body_with_or_without_its_length(service, agent):
    async def pieces(count):
        for _ in range(count):
            yield b"x" * 2**20

    assert (await agent.post("/messages", content=b"x" * MAX_REQUEST_BYTES)).status_code == 200
    assert service.requests.pop().endswith("x" * MAX_REQUEST_BYTES)
    assert (await agent.post("/messages", content=pieces(3 * MAX_REQUEST_BYTES >> 20))).status_code == 413
    assert service.requests == []


async def test_headers(service, agent):
    sizes = (MAX_HEADER_BYTES - 1_000, MAX_HEADER_BYTES + 1, 50 * MAX_HEADER_BYTES)

    answers = [await agent.get("/models", headers={"x-note": "x" * size}) for size in sizes]

    assert [answer.status_code for answer in answers] == [200, 431, 431]
    assert len(service.requests) == 1


async def test_connections(proxy):
    held = [await connect(proxy) for _ in range(3 * MAX_CONNECTIONS)]

    assert {await reader.read() for reader, _ in held[MAX_CONNECTIONS:]} == {b""}
    for reader, writer in held[:MAX_CONNECTIONS]:
        writer.write(f"GET /v1/models HTTP/1.1\r\nhost: x\r\nx-api-key: {proxy.key}\r\n\r\n".encode())
        assert (await reader.readline()).startswith(b"HTTP/1.1 200")
    for _, writer in held:
        writer.close()


async def test_an_idle_connection_is_closed(proxy, monkeypatch):
    monkeypatch.setattr(module, "_IDLE_SECONDS", 0.05)
    reader, writer = await connect(proxy)

    assert await reader.read() == b""
    writer.close()
