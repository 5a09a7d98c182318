import json

import pytest

from tests.support.agents import ScriptedAgent, finding, reports

FAULTY = {"app.py": "def share(total, count):\n    return total / count\n"}
DEFECT = finding(line=2, snippet="return total / count", severity="critical")


@pytest.fixture
def panel(tmp_path):
    """Two agents that agree on one critical defect."""
    return [ScriptedAgent.create(tmp_path, name, reports(DEFECT)) for name in ("ann", "bob")]


@pytest.fixture
def shop(github, panel):
    """A repository whose own config defines and selects the panel."""
    config = {"providers": ["ann", "bob"], "agents": [agent.entry for agent in panel]}
    return github.create_repo("acme/shop", {".mcorc.yaml": json.dumps(config)}, private=True)


@pytest.fixture
def pr(shop):
    return shop.open_pull(FAULTY)
