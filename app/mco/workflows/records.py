"""Versioned JSON files, which are whole or absent at any moment."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from mco.model.errors import InputError

MAX_RECORD_BYTES = 512 * 1024 * 1024

_Record = TypeVar("_Record", bound=BaseModel)


def write_record(path: Path, record: BaseModel) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(record.model_dump(mode="json"), indent=1) + "\n")
    draft.replace(path)


def read_record(model: type[_Record], path: Path, version: int) -> _Record:
    if path.stat().st_size > MAX_RECORD_BYTES:
        raise InputError(f"{path} is larger than {MAX_RECORD_BYTES >> 20} MiB.")
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict) and isinstance(data.get("version"), int) and data["version"] > version:
            raise InputError(f"{path} was written by a later MCO.", "Upgrade MCO to read it.")
        return model.model_validate(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not the record that this command reads.") from error
