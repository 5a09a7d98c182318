from contextlib import ExitStack

import pytest

from tests.service.shop import Shop
from tests.support.app_server import AppServer
from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database_url(request):
    """None is SQLite in the data folder."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None


@pytest.fixture
def shop(github, home, tmp_path):
    return Shop(github, home, tmp_path)


@pytest.fixture
def serve(github, tmp_path):
    """Starts a process of the App. Those with the same `machine` share a data folder."""
    with ExitStack() as servers:

        def start(command="serve", machine="app", **env):
            server = AppServer(github, tmp_path / machine, command, **env)
            servers.callback(lambda: print(server.text))
            return servers.enter_context(server)

        yield start
