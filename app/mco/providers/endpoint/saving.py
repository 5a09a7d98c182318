"""Adds an endpoint to the user's own agents."""

from pathlib import Path
from typing import Any

import yaml

from mco.config.documents import parse_document, read_document, validate
from mco.config.load import user_folder
from mco.config.private_files import locked, replace_file
from mco.config.schema import Agent, Config
from mco.model.errors import ConfigError

_NAME = "~/.mco/agents.yaml"


def save_agent(agent: Agent) -> Path | None:
    """Takes the place of an agent of that name. Returns the copy that is made where the file had to be rewritten."""
    path = user_folder() / "agents.yaml"
    with locked(path.parent):
        data = read_document(path) or b""
        document = parse_document(data, _NAME)
        before = validate(Config, document, _NAME).agents
        others = [each for each in before if each.name.lower() != agent.name.lower()]
        appended = _appended(data, agent, opens_list="agents" not in document)
        if _agents_in(appended) == (*others, agent):
            replace_file(path, appended)
            return None
        backup = path.with_name("agents.yaml.bak")  # rewriting loses comments
        replace_file(backup, data)
        replace_file(path, _yaml(document | {"agents": [_entry(each) for each in (*others, agent)]}).encode())
        return backup


def _appended(data: bytes, agent: Agent, *, opens_list: bool) -> bytes:
    lines = data.splitlines()
    first = next((line for line in lines if line.lstrip().startswith(b"- ")), b"  -")
    indentation = b"  " if opens_list else first[: first.index(b"-")]
    added = [b"agents:"] * opens_list + [indentation + line for line in _yaml([_entry(agent)]).encode().splitlines()]
    return (b"\r\n" if b"\r\n" in data else b"\n").join([*lines, *added, b""])


def _agents_in(data: bytes) -> tuple[Agent, ...] | None:
    try:
        return validate(Config, parse_document(data, _NAME), _NAME).agents
    except ConfigError:
        return None


def _entry(agent: Agent) -> dict[str, Any]:
    return agent.model_dump(mode="json", exclude_defaults=True)


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)
