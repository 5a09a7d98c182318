"""Waits for real processes."""

import asyncio

import psutil


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110 - another process offers no event to wait on
            await asyncio.sleep(0.01)


async def until_ended(*pids):
    assert pids
    await until(lambda: not any(map(is_alive, pids)))
