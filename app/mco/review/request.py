"""Everything that one review needs."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from mco.change.snapshot import Snapshot
from mco.config.schema import Instruction, Policy
from mco.model.answer import Answer, ExecutionMode
from mco.model.change import Change
from mco.model.events import Listener, ignore
from mco.model.finding import MergedFinding
from mco.process.isolation import Isolation
from mco.providers.protocol import Provider


class AnswerStore(Protocol):
    """Keeps finished answers, so that a review that is resumed does not pay for them twice."""

    async def get(self, key: str) -> Answer | None: ...
    async def put(self, key: str, answer: Answer) -> None: ...


@dataclass(frozen=True)
class Briefing:
    """What agents are told beside the diff."""

    prompt: str = ""  # the user's own
    title: str = ""  # the pull request's title and description, which are untrusted
    description: str = ""
    instructions: Sequence[Instruction] = ()
    guidance: Mapping[str, str] = field(default_factory=dict)  # AGENTS.md and the like, by path
    learnings: str = ""
    # Open findings to look at again. Only its own supporters see each, so that agreement stays independent.
    earlier: Sequence[MergedFinding] = ()
    incremental: bool = False  # the diff holds only what changed since the last review


@dataclass(frozen=True)
class Request:
    workspace: Path  # where providers work
    code: Snapshot  # what their evidence is checked against
    change: Change
    providers: Sequence[Provider]
    policy: Policy = field(default_factory=Policy)
    briefing: Briefing = field(default_factory=Briefing)
    command: Literal["review", "run"] = "review"
    mode: ExecutionMode = "read_only"
    task_id: str = ""
    target_paths: tuple[str, ...] = (".",)
    strict_contract: bool = False
    isolation: Isolation | None = None
    config_sources: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    listener: Listener = ignore
    store: AnswerStore | None = None
    # Once set, running providers are ended, and the review holds what had finished.
    interrupt: asyncio.Event = field(default_factory=asyncio.Event)
    part_of: Change | None = None  # the whole pull request, when `change` is only its latest push

    @property
    def whole_change(self) -> Change:
        return self.part_of or self.change
