"""The keys that `mco agent add` stores."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from mco.config.documents import parse_document, read_document, validate
from mco.config.load import user_folder
from mco.config.private_files import locked, replace_file
from mco.model.value import Value


class _StoredKey(Value):
    base_url: str  # the only place that it is ever sent
    key: str


class _KeyFile(Value):
    version: Literal[1] = 1
    keys: dict[str, _StoredKey] = Field(default_factory=dict)


def key_file() -> Path:
    return user_folder() / "keys.json"


def stored_key(name: str, base_url: str) -> str | None:
    stored = _read().keys.get(name.lower())
    return stored.key if stored and stored.base_url == base_url else None


def store_key(name: str, base_url: str, key: str | None) -> None:
    """None forgets the key of that name."""
    with locked(user_folder()):
        before = _read().keys
        keys = {other: stored for other, stored in before.items() if other != name.lower()}
        if key:
            keys[name.lower()] = _StoredKey(base_url=base_url, key=key)
        if keys != before:
            replace_file(key_file(), _KeyFile(keys=keys).model_dump_json(indent=2).encode() + b"\n")


def _read() -> _KeyFile:
    name = "~/.mco/keys.json"
    return validate(_KeyFile, parse_document(read_document(key_file()) or b"", name), name)
