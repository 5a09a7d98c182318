"""Checks a role's reply against its patterns."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from mco.process.run import run_program
from mco.roles.schema import ReplyCheck

MAX_MATCH_SECONDS = 20

# In a process of its own, since a pattern can backtrack for ever and `re` cannot be interrupted.
_MATCHER = """import json, re, sys
reply, patterns = json.load(sys.stdin)
json.dump([re.search(pattern, reply, re.MULTILINE) is not None for pattern in patterns], sys.stdout)"""


async def failed_check(reply: str, checks: Sequence[ReplyCheck]) -> str | None:
    rules = [
        (pattern, wanted)
        for check in checks
        for pattern, wanted in ((check.must_match, True), (check.must_not_match, False))
        if pattern
    ]
    if not rules:
        return None
    outcome = await run_program(
        [sys.executable, "-I", "-S", "-c", _MATCHER],
        cwd=Path("/"),
        env={},
        stdin=json.dumps([reply, [pattern for pattern, _ in rules]]).encode(),
        timeout=MAX_MATCH_SECONDS,
    )
    if outcome.ended_by or outcome.exit_code:
        return f"its reply could not be checked within {MAX_MATCH_SECONDS} seconds"
    for (pattern, wanted), matched in zip(rules, json.loads(outcome.stdout), strict=True):
        if matched != wanted:
            return f"its reply must {'' if wanted else 'not '}match `{pattern}`"
    return None
