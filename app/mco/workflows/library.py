"""Finds a workflow: the project's own, or else a bundled one."""

from pathlib import Path

from mco.config.documents import parse_document, validate
from mco.model.errors import InputError
from mco.roles.library import Read, find_file
from mco.workflows.schema import Workflow

WORKFLOWS = ".mco/workflows"
BUNDLED = Path(__file__).with_name("bundled")


def load_workflow(name: str, read: Read) -> tuple[str, Workflow]:
    """Its source, and its definition."""
    found = find_file(WORKFLOWS, name, read, BUNDLED)
    if found is None:
        raise InputError(f"There is no workflow `{name}`.", f"Define it in {WORKFLOWS}/, or see `mco workflow list`.")
    source, data = found
    return source, validate(Workflow, parse_document(data, source), source)
