import json

import pytest

from mco.cli.main import execute
from tests.support.chat_server import ChatServer
from tests.support.command import Ran


@pytest.fixture
def configure(home):
    """Lays keys over the user's own config."""
    config = {}

    def write(**keys):
        config.update(keys | {"agents": [*config.get("agents", ()), *keys.get("agents", ())]})
        (home / ".mco").mkdir(exist_ok=True)
        (home / ".mco/config.json").write_text(json.dumps(config))

    return write


@pytest.fixture
def server(configure):
    """The endpoint of the provider `model`."""
    with ChatServer() as chat:
        configure(agents=[chat.entry()])
        yield chat


@pytest.fixture
def mco(capsys, repo, monkeypatch):
    """Runs a command line in this process, which spares each test the second that the SDK takes to load."""
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr("mco.review.call.RETRY_PAUSE_SECONDS", 0)

    def run(*arguments):
        exit_code = execute([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert "Traceback" not in printed.err, printed.err
        return Ran(exit_code, printed.out, printed.err)

    return run


@pytest.fixture
def govern(mco, server):
    def run(*replies, flags=(), prompt="Do the task", providers="model"):
        server.script(*replies)
        return mco("run", "--govern", "--providers", providers, "--prompt", prompt, *flags)

    return run
