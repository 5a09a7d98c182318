"""Roles, workflows and agents that edit files."""

import json

from tests.support.agents import says


def role(**fields):
    return json.dumps({"version": 1, "provider": "a", "prompt": "Be careful."} | fields)


def writer(**fields):
    return role(**{"execution_mode": "write"} | fields)


def step(name, **fields):
    """Its task is `do-NAME`, which a scripted reply can wait for with `when`."""
    return {"id": name, "role": "writer", "task": f"do-{name}"} | fields


def workflow(*steps, **fields):
    return json.dumps({"steps": steps} | fields)


def writes(files, *, first="", text="Done.", **options):
    """A reply that runs the code `first`, then writes `files`; None deletes one."""
    code = f"""{first}
for name, content in {files!r}.items():
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    os.remove(name) if content is None else open(name, "w").write(content)
"""
    return says(text, code=code, **options)


def waits_for(path):
    """Code for `first`."""
    return f"while not os.path.exists({str(path)!r}): time.sleep(0.02)"


def journal(repo):
    return [json.loads(line) for line in (repo.path / ".git/mco/journal.jsonl").read_text().splitlines()]
