"""The server's resident memory when idle, and over 500 reviews.

usage: python benchmarks/app_memory.py [REVIEWS]
"""

import sys
import time

import psutil
from app_bench import CODE, bench, eventually, report

BATCH = 50
MAX_IDLE_MB = 250
MAX_GROWTH = 1.1  # from the second batch, when caches and pools have filled, to the last


def main(reviews=500):
    with bench() as it:
        it.agents_sleep(0)
        with it.server() as server:
            process = psutil.Process(server.process.pid)
            time.sleep(3)
            sizes = [process.memory_info().rss / 2**20]
            print(f"idle: {sizes[0]:.0f} MB")
            for done in range(BATCH, int(reviews) + 1, BATCH):
                repo = it.github.create_repo(f"acme/shop-{done}", {".mcorc.yaml": "providers: [ada, bob]\n"})
                for _ in range(BATCH):
                    server.deliver(repo.open_pull({"app.py": CODE}).opened)
                eventually(lambda repo=repo: all(pr.comments for pr in repo.pulls), patience=900)
                server.wait_until_idle()
                assert [check["conclusion"] for check in repo.checks] == ["success"] * BATCH
                sizes.append(process.memory_info().rss / 2**20)
                print(f"after {done} reviews: {sizes[-1]:.0f} MB, {process.num_threads()} threads", flush=True)
    growth = sizes[-1] / sizes[min(2, len(sizes) - 1)]
    return report(
        (f"idle at most {max(sizes):.0f} MB, target under {MAX_IDLE_MB} MB", max(sizes) < MAX_IDLE_MB),
        (f"{growth:.2f} times the size after {2 * BATCH} reviews, target under {MAX_GROWTH}", growth < MAX_GROWTH),
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
