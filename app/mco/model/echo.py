"""Input, as a message may quote it."""

from mco.model.secrets import redact

MAX_ECHOED_CHARS = 200


def echoed(text: str) -> str:
    """A huge value would bury the cause. It is redacted first, since half a secret is no longer recognised."""
    clean = redact(text)
    return clean if len(clean) <= MAX_ECHOED_CHARS else f"{clean[:MAX_ECHOED_CHARS]}…"
