"""The fields that scripts read are all there, in MCO 0.10's order. Others may come between them."""

import json
import re

import pytest

from tests.support.agents import reports, says
from tests.support.command_line import division, events

COUNTERS = "findings_count parse_success_count parse_failure_count schema_valid_count dropped_findings_count"
RESULT = (
    f"command task_id artifact_root decision terminal_state provider_success_count provider_failure_count {COUNTERS}"
)
FINDING = (
    "finding_id severity category title evidence recommendation confidence fingerprint task_id provider raw_ref "
    "detected_by consensus_score consensus_level diff_scope"
)
SETTINGS = (
    "requested_permissions applied_permissions requested_model applied_model requested_context applied_context "
    "unknown_permission_keys unknown_model_keys unknown_context_keys supported_context_keys "
    "incompatible_context_keys dropped_context_keys"
)
PROVIDER = (
    "success attempts final_error cancel_reason wall_clock_seconds last_progress_at output_text final_text response_ok "
    "response_reason parse_ok parse_reason schema_valid_count dropped_count findings_count output_path "
    f"enforcement_mode assigned_scope {SETTINGS} token_usage token_usage_completeness"
)
VOTE = "finding_key title location reported_by verdict reason"
MOVED = "votes vote_summary refined consensus_score_before consensus_score_after consensus_level_before"
EVENTS = {
    "run_started": "task_id providers review_mode division_strategy",
    "provider_started": "provider",
    "provider_progress": "provider total_output_bytes",
    "provider_error": "provider error_kind message",
    "provider_finished": "provider success findings_count wall_clock_seconds findings final_error",
    "debate_started": "task_id provider_count findings_count",
    "debate_finished": "task_id provider_count findings_count providers_with_votes",
    "synthesis_started": "provider",
    "synthesis_finished": "success",
    "consensus": "task_id provider_count level_counts findings division_strategy",
    "result": "task_id decision terminal_state division_strategy findings_count findings provider_results "
    "token_usage_summary debate_round synthesis",
}
EVERYTHING = "review --diff --debate --synthesize --include-token-usage"


def has(value, names):
    assert set(names.split()) - set(value) == set()


def in_order(value, names):
    assert [key for key in value if key in names.split()] == names.split()


@pytest.fixture
def debaters(project):
    project.agent("a", reports(division()), says("## Consensus\nOne bug."))
    project.agent("b", reports(), says("Finding 1: it\nYour verdict: AGREE\nReason: It divides by zero."))


def test_the_result_of_a_review(project, debaters):
    ran = project.mco(f"{EVERYTHING} --providers a,b,codex --json --prompt Café")

    result = ran.json
    assert ran.stdout.isascii()
    assert ran.stdout.count("\n") == 1
    assert "ok" not in result
    assert re.fullmatch("task-[0-9a-f]{16}", result["task_id"])
    in_order(result, f"{RESULT} findings token_usage_summary debate_round synthesis result_mode provider_results")
    has(result["findings"][0], f"{FINDING} debate")
    has(result["findings"][0]["evidence"], "file line symbol snippet")
    has(result["findings"][0]["debate"], f"{MOVED} consensus_level_after")
    has(result["provider_results"]["a"], PROVIDER)
    has(result["provider_results"]["codex"], "success reason detected auth_ok presence_reason binary_path version")
    has(result["token_usage_summary"], "providers_with_usage provider_count completeness totals")
    has(result["debate_round"], "enabled provider_order providers findings")
    has(result["debate_round"]["providers"]["b"], "reviewed_count votes success final_error")
    has(result["debate_round"]["providers"]["b"]["votes"][0], VOTE)
    has(result["debate_round"]["findings"][0], f"finding_key title location reported_by {MOVED}")
    has(result["debate_round"]["findings"][0]["votes"][0], f"{VOTE} provider")
    has(result["synthesis"], "provider success reason text consensus_text has_consensus_fallback attempts final_error")
    has(result["synthesis"], "wall_clock_seconds response_ok response_reason narrative")
    has(result["synthesis"]["narrative"], "provider success reason text")


@pytest.mark.parametrize(
    ("division_by", "scope"), [("files", "mode paths path_count"), ("dimensions", "mode dimension perspective paths")]
)
def test_the_result_of_divided_work(project, division_by, scope):
    result = project.mco(f"review --diff --providers a,b --json --divide {division_by}").json

    in_order(result, "findings division_strategy provider_scopes result_mode")
    has(result["provider_results"]["a"]["assigned_scope"], scope)
    has(result["findings"][0], "source_scopes")


def test_the_result_of_a_run(project):
    result = project.mco("run --providers a --prompt Go --json").json

    in_order(result, f"{RESULT} findings result_mode provider_results")
    assert (result["command"], result["findings"]) == ("run", [])
    assert {result[counter] for counter in COUNTERS.split()} == {0}
    assert result["provider_results"]["a"]["parse_reason"] == "not_applicable"


def test_a_dry_run(project):
    plan = project.mco("review --providers claude --dry-run --json").json

    assert " ".join(plan) == (
        "command dry_run would_execute review_mode repo_root providers target_paths transport result_mode "
        "write_artifacts artifact_base task_id prompt policy providers_detail execution_mode diff memory synthesis"
    )
    assert " ".join(plan["policy"]) == (
        "allow_paths enforcement_mode execution_mode provider_permissions provider_models provider_context "
        "perspectives chain debate divide"
    )
    detail = plan["providers_detail"]["claude"]
    assert list(detail) == ["default_risk", "risk", "command_template", "policy"]
    assert list(detail["risk"]) == ["level", "reason"]
    has(detail["policy"], f"{SETTINGS} supported_permission_keys enforcement_mode would_fail_strict failure_reason")


def test_the_events(project, debaters):
    stream = events(project.mco(f"{EVERYTHING} --providers a,b,codex --stream jsonl").stdout)

    types = [event["type"] for event in stream]
    assert set(types) == set(EVENTS)
    assert types[0] == "run_started"
    assert [name for name in types if not name.startswith("provider_")][1:] == list(EVENTS)[5:]
    for event in stream:
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", event["timestamp"])
        has(event, EVENTS[event["type"]])
    has(stream[-1]["provider_results"]["a"], "success findings_count wall_clock_seconds assigned_scope")


def test_the_events_of_an_empty_diff(project):
    stream = events(project.mco("review --staged --providers a --stream jsonl").stdout)

    assert [event["type"] for event in stream] == ["run_started", "result"]


def test_the_artifacts(project):
    project.mco("review --providers a --save-artifacts --task-id t")

    folder = project.repo.path / "reports/review/t"
    saved = {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.*")}
    has(saved, "summary.md decision.md findings.json raw/a.stdout.log raw/a.stderr.log providers/a.json run.json")
    assert "- decision: ESCALATE\n- terminal_state: COMPLETED\n" in saved["decision.md"]
    assert json.loads(saved["findings.json"])[0]["detected_by"] == ["a"]
    assert "Division by zero" in saved["raw/a.stdout.log"]
    record, run = json.loads(saved["providers/a.json"]), json.loads(saved["run.json"])
    has(record, "provider task_id run_id pid command started_at completed_at exit_code success error_kind warnings")
    has(record, "stdout_path stderr_path")
    has(run, "task_id mode division_strategy terminal_state decision effective_cwd allow_paths allow_paths_hash")
    has(run, "target_paths provider_scopes enforcement_mode enforce_findings_contract provider_permissions")
    has(run, "permissions_hash provider_models models_hash provider_context context_hash provider_results")
    has(run, f"{COUNTERS} consensus_summary")
    has(run["consensus_summary"], "provider_count level_counts")
