import tempfile

import pytest

from tests.support.agents import says
from tests.support.command_line import CODE, Project
from tests.support.roles import writer


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder, where worktrees are made."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def project(repo, home, scratch, capsys, monkeypatch):
    """One commit, with the role `writer` on the agent `a`. No worktree may outlast a test."""
    repo.commit({"app.py": CODE, ".gitignore": "*.local\n", ".mco/roles/writer.yaml": writer()})
    monkeypatch.chdir(repo.path)
    project = Project(repo, home, capsys, monkeypatch)
    project.agent("a", says("Done."))
    yield project
    assert not list(scratch.glob("mco-worktree-*"))
