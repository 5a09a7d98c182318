import pytest

from tests.agents.stand_in import StandIns
from tests.support.model_server import ModelServer
from tests.support.real_agents import AGENTS


@pytest.fixture
def server():
    with ModelServer(reply='{"findings": []}') as running:
        yield running


@pytest.fixture(params=AGENTS)
def agent(request, server, monkeypatch):
    """Each real CLI in turn, with a made-up key for `server`."""
    chosen = AGENTS[request.param]
    chosen.point_at(server, monkeypatch)
    return chosen


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    return StandIns.on_path(tmp_path / "stand-ins", monkeypatch)
