"""Finds a role: the project's own, or else a bundled one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path

from mco.config.documents import parse_document, read_document, validate
from mco.model.echo import echoed
from mco.model.errors import InputError, InvalidProviders
from mco.roles.schema import ID_PATTERN, LayerFile, ReplyCheck, RoleFile

ROLES = ".mco/roles"
LAYERS = ".mco/project-layer"
BUNDLED = Path(__file__).with_name("bundled")

# Gives a file of the project by its path, or None.
Read = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Role:
    id: str
    source: str
    file: RoleFile
    hash: str
    layer: LayerFile
    layer_hash: str | None

    @property
    def provider(self) -> str | None:
        return self.file.provider or self.layer.provider

    @property
    def scenarios(self) -> dict[str, str]:
        """A scenario of the layer adds to the role's own of that name."""
        both = (self.file.scenarios, self.layer.scenarios)
        return {name: "\n\n".join(each[name] for each in both if name in each) for name in both[0] | both[1]}

    @property
    def checks(self) -> tuple[ReplyCheck, ...]:
        return (*self.file.checks, *self.layer.checks)

    def preamble(self, scenario: str | None = None) -> str:
        if scenario and scenario not in self.scenarios:
            known = ", ".join(self.scenarios) or "none"
            raise InputError(f"The role {self.id} has no scenario `{scenario}`.", f"Its scenarios: {known}.")
        sections = {
            "Your Role": self.file.prompt,
            "Project Background": self.layer.background,
            f"Scenario: {scenario}": self.scenarios[scenario] if scenario else "",
        }
        return "".join(f"## {title}\n\n{text}\n\n" for title, text in sections.items() if text)


def reader(root: Path) -> Read:
    return lambda path: read_document(root / path)


def find_file(folder: str, name: str, read: Read, bundled: Path | None = None) -> tuple[str, bytes] | None:
    """The source and content of `folder/name.yaml`."""
    if not re.fullmatch(ID_PATTERN, name):
        return None
    for path in (f"{folder}/{name}.yaml", f"{folder}/{name}.yml"):
        if (data := read(path)) is not None:
            return path, data
    data = read_document(bundled / f"{name}.yaml") if bundled else None
    return None if data is None else ("bundled", data)


def ids_in(*folders: Path) -> list[str]:
    return sorted({path.stem for folder in folders for path in folder.glob("*.y*ml")})


def load_role(role_id: str, read: Read) -> Role:
    found = find_file(ROLES, role_id, read, BUNDLED)
    if found is None:
        nearest = get_close_matches(role_id, ids_in(BUNDLED), n=1)
        cure = f"Did you mean `{nearest[0]}`?" if nearest else f"Define it in {ROLES}/, or see `mco role list`."
        raise InvalidProviders(f"There is no role `{echoed(role_id)}`.", cure)
    return role_from(role_id, *found, read)


def role_from(role_id: str, source: str, data: bytes, read: Read) -> Role:
    """The role in `data`, under the project's layer."""
    file = validate(RoleFile, parse_document(data, source), source)
    found = find_file(LAYERS, role_id, read)
    if found is None:
        return Role(role_id, source, file, _hash(data), LayerFile(), None)
    layer = validate(LayerFile, parse_document(found[1], found[0]), found[0])
    return Role(role_id, source, file, _hash(data), layer, _hash(found[1]))


def _hash(data: bytes) -> str:
    return sha256(data).hexdigest()
