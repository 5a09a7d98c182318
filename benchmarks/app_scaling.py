"""A backlog on PostgreSQL with sleeping agents: one worker, then two."""

import sys
import time
from contextlib import ExitStack

from app_bench import Postgres, bench, eventually, report

BACKLOG, SEATS, AGENT_SECONDS = 16, 2, 8
MIN_SPEED_UP = 1.8


def seconds_with(workers, postgres):
    with bench() as it, ExitStack() as stack:
        it.agents_sleep(AGENT_SECONDS)
        shared = {"MCO_DATABASE_URL": postgres.new_database(), "MCO_CONCURRENCY": SEATS}
        web = stack.enter_context(it.server("serve --no-worker", **shared))
        for _ in range(workers):
            stack.enter_context(it.server("worker", **shared))
        pulls = it.open_pulls(BACKLOG)

        began = time.perf_counter()
        web.deliver(*(pr.opened for pr in pulls))
        eventually(lambda: sum(check["conclusion"] == "success" for check in it.repo.checks) == BACKLOG, patience=900)
        return time.perf_counter() - began


def main():
    with Postgres() as postgres:
        one, two = seconds_with(1, postgres), seconds_with(2, postgres)
    ideal = BACKLOG / SEATS * AGENT_SECONDS
    print(f"{BACKLOG} reviews, {SEATS} at once on a worker, agents sleeping {AGENT_SECONDS} s")
    print(f"one worker: {one:.1f} s, {one / ideal:.2f} times the sleep alone; two: {two:.1f} s")
    return report((f"speed-up {one / two:.2f}, target {MIN_SPEED_UP}", one / two >= MIN_SPEED_UP))


if __name__ == "__main__":
    sys.exit(main())
