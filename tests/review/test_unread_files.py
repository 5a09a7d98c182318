import os

from tests.support.command import run_mco


def test_a_file_that_a_linter_could_not_open_is_named(repo):
    repo.commit()
    repo.branch()
    repo.commit({os.fsdecode(b"caf\xe9.py"): "print(missing)\n", "plain.py": "print(absent)\n"})

    ran = run_mco("review", "--diff", "--providers", "ruff", cwd=repo.path)

    assert "plain.py:1" in ran.stdout
    assert r"ruff could not open caf\xe9.py." in ran.stdout
