"""What a test makes go wrong."""

import re
import threading
from dataclasses import dataclass, field

from tests.support.github.wire import Reply

PATIENCE = 200


@dataclass
class Fault:
    """Answers with `reply` (None drops the connection) or, as a gate, holds the request until released."""

    method: str
    pattern: str
    reply: Reply | None = None
    times: float = 1
    skip: int = 0
    after_storing: bool = False
    holds: bool = False
    hits: int = 0
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def takes(self, request):
        if self.released.is_set() or self.hits >= self.times:
            return False
        if self.method not in ("*", request.method) or not re.search(self.pattern, request.path):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.hits += 1
        return True

    def apply(self, serve):
        stored = serve() if self.after_storing else None
        self.reached.set()
        if not self.holds:
            return self.reply
        self.released.wait(PATIENCE)
        return stored or serve()

    def wait_for_request(self, timeout=PATIENCE):
        assert self.reached.wait(timeout), f"no {self.method} request matched {self.pattern}"

    def release(self):
        self.released.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()
