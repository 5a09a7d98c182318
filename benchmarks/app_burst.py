"""1,000 deliveries at 50 a second on SQLite, while reviews run. Each is timed from when it was due to be sent."""

import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from app_bench import Event, bench, eventually, percentile, report

DELIVERIES, PER_SECOND, PULLS = 1000, 50, 40
MAX_P99_SECONDS = 0.25


def send(github, events):
    """The status and the seconds of each."""
    start = time.perf_counter()

    def deliver(event, due):
        return github.app.deliver(event), time.perf_counter() - due

    with ThreadPoolExecutor(200) as pool:
        sent = []
        for index, event in enumerate(events):
            due = start + index / PER_SECOND
            time.sleep(max(due - time.perf_counter(), 0))
            sent.append(pool.submit(deliver, event, due))
    return [each.result() for each in sent]


def main():
    with bench() as it:
        it.agents_sleep(2)
        first, *pulls = it.open_pulls(PULLS + 1)
        events = [Event("pull_request", pulls[index % PULLS].opened.payload) for index in range(DELIVERIES)]
        with it.server() as server:
            server.handle(first.opened)
            ignored = send(it.github, [Event("star", events[0].payload) for _ in range(200)])
            began = time.perf_counter()
            answers = send(it.github, events)
            meanwhile = sum(bool(pr.comments) for pr in pulls)
            eventually(lambda: all(pr.comments for pr in pulls), patience=900)
            server.wait_until_idle(900)
            took = time.perf_counter() - began
            with closing(sqlite3.connect(server.data / "mco.db")) as database:
                done = {
                    row[0]
                    for row in database.execute("SELECT workflow_uuid FROM workflow_status WHERE status = 'SUCCESS'")
                }

    lost = sum(
        status != 202 or f"delivery:{event.guid}#0" not in done
        for event, (status, _) in zip(events, answers, strict=True)
    )
    once = sum((len(pr.comments), len(pr.checks)) == (1, 1) for pr in pulls)
    times, floor = [seconds for _, seconds in answers], [seconds for _, seconds in ignored]
    p50, p99 = percentile(times, 50), percentile(times, 99)
    print(f"answer: median {p50 * 1000:.0f} ms, p99 {p99 * 1000:.0f} ms, worst {max(times) * 1000:.0f} ms")
    print(f"the median is {p50 / percentile(floor, 50):.1f} times that of an ignored event on the idle server")
    print(f"{meanwhile} reviews finished during the burst; all jobs had ended {took:.0f} s after its start")
    return report(
        (f"{lost} of {DELIVERIES} deliveries lost", lost == 0),
        (f"{once} of {PULLS} pull requests reviewed exactly once", once == PULLS),
        (f"p99 {p99 * 1000:.0f} ms, target under {MAX_P99_SECONDS * 1000:.0f} ms", p99 < MAX_P99_SECONDS),
    )


if __name__ == "__main__":
    sys.exit(main())
