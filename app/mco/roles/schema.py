"""The files under `.mco/` that define roles and govern them."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from mco.config.schema import Choice, Names, Section
from mco.model.answer import ExecutionMode

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from error
    return pattern


def _as_list_of_checks(value: object) -> object:
    """`{must_match: [a, b]}` is short for one check for each pattern."""
    if not isinstance(value, dict):
        return value
    return [{kind: each} for kind, many in value.items() for each in (many if isinstance(many, list) else [many])]


Pattern = Annotated[str, Field(max_length=2_000), AfterValidator(_compiles)]


class ReplyCheck(Section):
    must_match: Pattern | None = None
    must_not_match: Pattern | None = None

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not self.must_match and not self.must_not_match:
            raise ValueError("needs `must_match` or `must_not_match`")
        return self


ReplyChecks = Annotated[tuple[ReplyCheck, ...], BeforeValidator(_as_list_of_checks)]


class RoleFile(Section):
    version: Annotated[str, BeforeValidator(str)]
    description: str = ""
    provider: str | None = None
    model: str | None = None
    execution_mode: Choice[ExecutionMode] = "read_only"
    prompt: str = Field(min_length=1)
    scenarios: dict[str, str] = Field(default_factory=dict)
    mcp_servers: Names = ()
    checks: ReplyChecks = ()


class LayerFile(Section):
    """What one project adds to a role."""

    background: str = ""
    provider: str | None = None  # for a role that names none, as the bundled ones do not
    scenarios: dict[str, str] = Field(default_factory=dict)
    checks: ReplyChecks = ()


class AllowLists(Section):
    """An absent list allows all, and an empty one none."""

    providers: Names | None = None
    execution_modes: Names | None = None
    mcp_servers: Names | None = None

    @model_validator(mode="before")
    @classmethod
    def _not_left_blank(cls, data: object) -> object:
        for key, value in data.items() if isinstance(data, dict) else ():
            if value is None:
                raise ValueError(f"`{key}` is blank; write `[]` to allow none, or remove it to allow all")
        return data
