"""What a tool is, and one use of it."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from mco.model.answer import ToolCall
from mco.model.errors import McoError
from mco.providers.endpoint.reply import Message, well_formed

MAX_RESULT_CHARS = 30_000

_MAX_DETAIL_CHARS = 200


class ToolError(McoError):
    """The model is told, and may try something else."""


class Arguments(BaseModel):
    """The first field is the one that progress and records show."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


_Arguments = TypeVar("_Arguments", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[_Arguments]):
    name: str
    description: str
    arguments: type[_Arguments]
    run: Callable[[_Arguments], Awaitable[str]]

    def declaration(self) -> Message:
        schema = self.arguments.model_json_schema()
        parameters = _plain(schema, schema.get("$defs", {}))
        return {
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": parameters},
        }


@dataclass(frozen=True)
class Use:
    call: ToolCall
    arguments: str
    result: str


async def use_tool(tools: Mapping[str, Tool[Any]], name: str, arguments: str) -> Use:
    """Whatever the model got wrong comes back as a result that says so."""
    detail, ok = "", False
    try:
        if name not in tools:
            raise ToolError(f"There is no tool `{name}`.", f"The tools are: {', '.join(tools)}.")
        given = _parsed(tools[name].arguments, arguments)
        main = next(iter(dict(given).values()))
        detail = " ".join(main) if isinstance(main, list) else str(main)
        result, ok = await tools[name].run(given), True
    except McoError as error:
        result = f"Error: {error}"
    except OSError as error:
        result = f"Error: {error.strerror or error}."
    if len(result) > MAX_RESULT_CHARS:
        result = f"{result[:MAX_RESULT_CHARS]}\n[{len(result) - MAX_RESULT_CHARS:,} more characters left out]"
    shown = " ".join(detail.split())[:_MAX_DETAIL_CHARS]
    return Use(ToolCall(name=well_formed(name[:_MAX_DETAIL_CHARS]), detail=shown, ok=ok), arguments, result)


def _parsed(model: type[_Arguments], arguments: str) -> _Arguments:
    try:
        given = json.loads(arguments or "{}")
        if not isinstance(given, dict):
            raise ValueError("they must be one object")
        # Many models write null for an argument that they mean to leave out.
        kept = json.dumps({key: value for key, value in given.items() if value is not None}, ensure_ascii=False)
        return model.model_validate_json(well_formed(kept))
    except ValidationError as error:
        faults = [f"`{'.'.join(map(str, each['loc']))}`: {each['msg']}" for each in error.errors()[:5]]
        raise ToolError(f"Bad arguments: {'; '.join(faults)}.", f"It takes: {', '.join(model.model_fields)}.") from None
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON: {error}.") from None


def _plain(schema: Message, definitions: Mapping[str, Message]) -> Message:
    """Only the part of JSON Schema that every server takes."""
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    plain: Message = {key: schema[key] for key in ("type", "description", "enum", "required") if key in schema}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        plain["properties"] = {name: _plain(each, definitions) for name, each in schema["properties"].items()}
    return plain
