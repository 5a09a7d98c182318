import json
import signal
from contextlib import contextmanager

import pytest

from tests.support.command_line import is_running, started, wait_until
from tests.support.roles import step, waits_for, workflow, writes

pytestmark = pytest.mark.slow


@contextmanager
def halfway(project, tmp_path):
    """`one` has merged, `two` is at work, and `side` has passed and waits for its turn to merge."""
    project.agent(
        "a",
        writes({"one": ""}, when="do-one"),
        writes({"two": ""}, when="do-two", first=waits_for(tmp_path / "go")),
        writes({"side": ""}, when="do-side"),
    )
    project.repo.write({".mco/workflows/w.yaml": workflow(step("one"), step("two", needs="one"), step("side"))})
    with started("workflow run w --json") as process:
        run_id = process.stderr.readline().split()[-1]
        wait_until(lambda: steps(project, run_id) == ["succeeded", "running", "passed"] and len(project.calls) == 3)
        yield process, run_id


def steps(project, run_id):
    return [each["status"] for each in project.mco(f"workflow status {run_id} --json").json["steps"]]


def resumes_with_only_the_unfinished_step(project, tmp_path, run_id):
    wait_until(lambda: not any(is_running(call["pid"]) for call in project.calls))
    (tmp_path / "go").touch()
    result = project.mco(f"workflow resume {run_id} --json").json
    assert result["status"] == "succeeded"
    assert project.repo.git("diff", "--name-only", "HEAD", result["ref"]).split() == ["one", "side", "two"]
    assert ["do-two" in call["prompt"] for call in project.calls[3:]] == [True]


def test_cancel_stops_the_agents_and_keeps_what_had_finished(project, tmp_path, scratch):
    with halfway(project, tmp_path) as (process, run_id):
        assert "still running" in project.mco(f"workflow resume {run_id}").stderr

        assert project.mco(f"workflow cancel {run_id} --json").json["status"] == "cancelled"

        assert not list(scratch.glob("mco-worktree-*"))
        assert (json.loads(process.communicate()[0])["status"], process.returncode) == ("cancelled", 2)
    assert steps(project, run_id) == ["succeeded", "cancelled", "passed"]
    resumes_with_only_the_unfinished_step(project, tmp_path, run_id)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_run(project, tmp_path, scratch, number):
    with halfway(project, tmp_path) as (process, run_id):
        process.send_signal(number)

        assert (json.loads(process.communicate()[0])["status"], process.returncode) == ("cancelled", 128 + number)
    assert not list(scratch.glob("mco-worktree-*"))
    resumes_with_only_the_unfinished_step(project, tmp_path, run_id)


@pytest.mark.parametrize("asks_status", [True, False])
def test_a_killed_run_shows_as_failed_and_is_cleared_up(project, tmp_path, scratch, asks_status):
    with halfway(project, tmp_path) as (process, run_id):
        process.kill()
        process.wait()

    if asks_status:
        state = project.mco(f"workflow status {run_id} --json").json
        assert (state["status"], state["error"]) == ("failed", "its process was killed")
        assert not list(scratch.glob("mco-worktree-*"))
    resumes_with_only_the_unfinished_step(project, tmp_path, run_id)


def test_a_run_killed_just_after_moving_its_ref_does_not_merge_twice(project):
    agent = project.agent("a", writes({"one": ""}))
    result = project.mco("workflow run fix --provider a --input task=x --json").json
    file = project.repo.path / f".git/mco/runs/{result['run_id']}/state.json"
    state = json.loads(file.read_text())
    state["steps"][0] |= {"status": "passed", "commit": None}
    file.write_text(json.dumps(state | {"status": "running", "tip": state["start"]}))

    assert project.mco(f"workflow resume {result['run_id']} --json").json == result
    assert len(agent.calls) == 1


def test_an_agent_that_hangs_is_ended_at_its_steps_timeout(project, tmp_path):
    project.agent("a", writes({}, first=waits_for(tmp_path / "never")))
    project.repo.write({".mco/workflows/w.yaml": workflow(step("one", timeout_seconds=1))})

    assert "timeout" in project.mco("workflow run w --json").json["error"]
    assert not any(is_running(call["pid"]) for call in project.calls)
