import shutil

import pytest

from tests.support.agents import reports
from tests.support.command_line import CODE, Project, division
from tests.support.repository import Repository


@pytest.fixture(scope="session")
def branch_template(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
        repo = Repository.create(tmp_path_factory.mktemp("template") / "repo")
        repo.commit({"README.md": "Averages.\n"})
        repo.branch()
        repo.commit({"app.py": CODE, "lib/util.py": "LIMIT = 10\n"})
    return repo.path


@pytest.fixture
def project(branch_template, tmp_path, home, capsys, monkeypatch):
    """The agents `a` and `b` both report the division by zero."""
    repo = Repository(shutil.copytree(branch_template, tmp_path / "project"))
    monkeypatch.chdir(repo.path)
    project = Project(repo, home, capsys, monkeypatch)
    for name in "ab":
        project.agent(name, reports(division()))
    return project
