"""Tells a bad key, a quota, a rate limit and a crash apart."""

import re

from mco.model.answer import Answer, Failure, FailureKind
from mco.process.run import MAX_OUTPUT_BYTES, Outcome
from mco.providers.protocol import Task

_MAX_MESSAGE_CHARS = 300
# A quota comes first, since vendors report it with the status of a rate limit.
_SIGNS: tuple[tuple[FailureKind, str, str], ...] = (
    ("quota", "out of quota", r"insufficient.quota|exceeded your current quota|credit balance|usage limit|\b402\b"),
    ("auth", "its key or login was refused", r"\b40[13]\b|unauthori[sz]ed|invalid.{0,12}key|not logged in"),
    ("rate_limit", "rate limited", r"\b429\b|rate.?limit|too many requests"),
    ("network", "its service could not be reached", r"\b5(?:0[0234]|29)\b|overloaded|connection (?:re|err)|ECONN"),
)


def classify(message: str, *, status: int | None = None) -> Failure:
    """`message` is an error, never the model's answer, whose words say nothing of how the run went."""
    line = " ".join(message.split())[-_MAX_MESSAGE_CHARS:]
    for kind, meaning, pattern in _SIGNS:
        if re.search(pattern, f"{status or ''} {line}", re.IGNORECASE):
            return Failure(kind=kind, message=f"{meaning}: {line}")
    return Failure(kind="crashed", message=line)


def ended_early(outcome: Outcome, task: Task) -> Failure | None:
    if outcome.ended_by == "stall":
        return Failure(kind="stalled", message=f"it printed nothing for {task.stall_timeout:g} s")
    if outcome.ended_by == "output_limit":
        return Failure(kind="output_limit", message=f"it printed over {MAX_OUTPUT_BYTES >> 20} MB")
    return Failure(kind="deadline", message="it ran past the hard timeout") if outcome.ended_by else None


def missing_program(name: str, cure: str) -> Answer:
    failure = Failure(
        kind="unavailable",
        message=f"`{name}` is not installed. {cure}".strip(),
        reason="provider_unavailable",
        details={
            "detected": False,
            "auth_ok": False,
            "presence_reason": "binary_not_found",
            "binary_path": None,
            "version": None,
        },
    )
    return Answer(failure=failure)
