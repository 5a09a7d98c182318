"""How soon after a delivery the check appears, when the App is idle."""

import statistics
import sys
import time

from app_bench import Postgres, bench, report

ROUNDS = 15
MAX_SECONDS = 2


def measure(it, web):
    waits = []
    for pr in it.open_pulls(ROUNDS):
        checks, began = len(it.repo.checks), time.perf_counter()
        web.deliver(pr.opened)
        while len(it.repo.checks) == checks:
            assert time.perf_counter() - began < 60, web.text
            time.sleep(0.002)
        waits.append(time.perf_counter() - began)
        web.wait_until_idle()
    return waits


def main():
    waits = {}
    with bench() as it:
        it.agents_sleep(0)
        with it.server() as server:
            waits["SQLite, one process"] = measure(it, server)
        with Postgres() as postgres:
            shared = {"MCO_DATABASE_URL": postgres.new_database()}
            with it.server("serve --no-worker", **shared) as web, it.server("worker", **shared):
                waits["PostgreSQL, web and worker"] = measure(it, web)
    return report(
        *(
            (
                f"{name}: median {statistics.median(each):.2f} s, worst {max(each):.2f} s, target {MAX_SECONDS} s",
                max(each) < MAX_SECONDS,
            )
            for name, each in waits.items()
        )
    )


if __name__ == "__main__":
    sys.exit(main())
