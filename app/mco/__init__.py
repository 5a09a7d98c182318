"""Reviews by several independent reviewers, checked against the code and merged by consensus.

`__all__` is the whole public API. Its names load on first use, so that `mco --version` stays quick.
"""

from mco.version import __version__

TYPE_CHECKING = False  # importing `typing` would take as long as the rest of `mco --version`
if TYPE_CHECKING:
    from mco.api import review_change, review_change_async
    from mco.findings.merge import merge
    from mco.model.answer import Answer, Usage
    from mco.model.errors import McoError
    from mco.model.finding import Finding, MergedFinding
    from mco.model.review import Review
    from mco.providers.protocol import Provider, Task

__all__ = [
    "Answer",
    "Finding",
    "McoError",
    "MergedFinding",
    "Provider",
    "Review",
    "Task",
    "Usage",
    "__version__",
    "merge",
    "review_change",
    "review_change_async",
]

_HOMES = {
    "Answer": "model.answer",
    "Finding": "model.finding",
    "McoError": "model.errors",
    "MergedFinding": "model.finding",
    "Provider": "providers.protocol",
    "Review": "model.review",
    "Task": "providers.protocol",
    "Usage": "model.answer",
    "merge": "findings.merge",
    "review_change": "api",
    "review_change_async": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'mco' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"mco.{_HOMES[name]}"), name)
