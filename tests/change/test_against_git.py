from pathlib import Path

import pytest

from tests.change.git_oracle import check_history


@pytest.mark.oracle
async def test_this_projects_own_commits_are_read_as_git_reads_them():
    seen = await check_history(Path(__file__).parents[2], limit=200)

    assert seen["lines"] > 0
