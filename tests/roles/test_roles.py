import json
import subprocess
import sys
from hashlib import sha256

import pytest

from mco.config.load import load_local
from mco.panel import build_panel
from mco.roles import reply_checks
from mco.roles.library import reader
from mco.roles.schema import ReplyCheck
from tests.support.agents import reports, says
from tests.support.command_line import division
from tests.support.roles import journal, role

ROLE, LAYER, POLICY = ".mco/roles/careful.yaml", ".mco/project-layer/careful.yaml", ".mco/policy.yaml"


def provider_of(project, name="role:careful"):
    root = project.repo.path
    return build_panel([name], load_local(root).config, read=reader(root), repo=root)[0]


def test_a_call_joins_the_role_its_layer_and_a_scenario_and_is_journalled(project):
    files = {
        ROLE: role(version=3, scenarios={"dates": "Mind time zones.", "money": "Mind rounding."}),
        LAYER: "background: We sell tea.\nscenarios: {dates: Ours is UTC.}\n",
    }
    project.repo.write(files)

    ran = project.mco("role call careful 'Look at parse()' --scenario dates")

    assert (ran.exit_code, ran.stdout) == (0, "Done.\n")
    (prompt,) = project.agents["a"].prompts
    parts = ["Be careful.", "We sell tea.", "Mind time zones.", "Ours is UTC.", "Look at parse()"]
    assert sorted(parts, key=prompt.index) == parts
    assert "rounding" not in prompt
    (entry,) = journal(project.repo)
    assert (entry["version"], entry["event"], entry["role_version"], entry["provider"]) == (1, "started", "3", "a")
    assert [entry["role_hash"], entry["layer_hash"]] == [sha256(text.encode()).hexdigest() for text in files.values()]


def test_the_journal_only_grows(project):
    project.mco("role call writer one")
    before = (project.repo.path / ".git/mco/journal.jsonl").read_text()
    project.mco("role call writer two")

    assert (project.repo.path / ".git/mco/journal.jsonl").read_text().startswith(before)
    assert len(journal(project.repo)) == 2
    assert project.repo.git("status", "--porcelain") == ""


def test_the_list_has_bundled_roles_the_projects_own_and_a_broken_one(project):
    project.repo.write({".mco/roles/fixer.yml": role(version=7), ".mco/roles/broken.yaml": "version: 1\npromt: x\n"})

    listed = {each["id"]: each for each in project.mco("role list --json").json["roles"]}

    assert listed["security-reviewer"]["source"] == listed["test-reviewer"]["source"] == "bundled"
    assert (listed["fixer"]["version"], listed["fixer"]["source"]) == ("7", ".mco/roles/fixer.yml")
    assert [name for name, each in listed.items() if each["error"]] == ["broken"]
    assert "Did you mean `prompt`" in project.mco("role list").stdout


def test_a_role_reviews_like_a_provider_and_stays_read_only(project):
    project.agent("a", reports(division()))
    project.agent("b", reports(division()))
    project.repo.write({ROLE: role(execution_mode="yolo")})

    ran = project.mco("review --providers role:careful,b --target-paths app.py --format markdown-pr")

    assert "Confirmed (1)" in ran.stdout
    assert "role:careful (a)" in ran.stdout.replace("`", "")
    assert project.agents["a"].prompts[0].startswith("## Your Role\n\nBe careful.")
    assert [entry["execution_mode"] for entry in journal(project.repo)] == ["read_only"]


def test_a_bundled_role_runs_on_the_first_selected_agent(project):
    project.agent("b")
    project.configure({"providers": ["ruff", "role:writer", "b", "a"]})

    assert provider_of(project, "role:security-reviewer").backed_by == "b"


def test_a_roles_model_applies_to_its_own_provider_only(project):
    project.repo.write({ROLE: role(provider="claude", model="opus")})
    assert "opus" in provider_of(project).plan("read_only").command

    assert project.mco("role call careful hello --provider a").exit_code == 0
    assert journal(project.repo)[0]["model"] is None

    project.configure({"policy": {"provider_models": {"role:careful": "haiku"}}})
    assert "haiku" in provider_of(project).plan("read_only").command


@pytest.mark.parametrize(
    ("reply", "fault"),
    [("Verdict: fine", None), ("Fine", "must match `^Verdict:`"), ("Verdict: TODO", "must not match `TODO`")],
)
def test_a_reply_must_pass_the_checks_of_the_role_and_its_layer(project, reply, fault):
    project.agent("a", says(reply))
    project.repo.write({ROLE: role(checks=[{"must_match": "^Verdict:"}]), LAYER: "checks: {must_not_match: TODO}"})

    ran = project.mco("role call careful hello --json")

    assert (ran.exit_code, ran.json["text"].strip()) == (2 if fault else 0, reply)
    assert fault in ran.json["failure"]["message"] if fault else ran.json["ok"]


async def test_a_pattern_that_backtracks_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(reply_checks, "MAX_MATCH_SECONDS", 0.2)

    assert "could not be checked" in await reply_checks.failed_check("a" * 80 + "!", [ReplyCheck(must_match="(a+)+$")])


@pytest.mark.parametrize(
    ("policy", "refused_for"),
    [
        ("", None),
        ("providers: B, A\nexecution_modes: [read_only]", None),
        ("providers: []", "providers"),
        ("providers: [b]", "providers"),
        ("execution_modes: [write]", "execution_modes"),
    ],
)
def test_an_absent_list_allows_all_and_an_empty_one_none(project, policy, refused_for):
    project.repo.write({ROLE: role(), POLICY: policy})

    ran = project.mco("role call careful hello")

    (entry,) = journal(project.repo)
    if refused_for:
        assert (ran.exit_code, entry["event"], project.calls) == (2, "refused", [])
        assert f"`{refused_for}`" in ran.stderr
        assert f"`{refused_for}`" in entry["reason"]
    else:
        assert (ran.exit_code, entry["event"]) == (0, "started")


def test_a_refusal_in_a_review_is_journalled_and_is_no_clean_result(project):
    project.repo.write({ROLE: role(), POLICY: "providers: []"})

    ran = project.mco("review --providers role:careful --json")

    assert ran.json["decision"] == "FAIL"
    assert [entry["event"] for entry in journal(project.repo)] == ["refused"]


def test_an_mcp_server_must_be_declared_allowed_and_defined(project, home):
    servers = {name: {"command": f"{name}-server"} for name in ("docs", "tickets", "shell")}
    (home / ".mco/mcp-servers.yaml").write_text(json.dumps({"mcpServers": servers}))

    def declaring(*names):
        project.repo.write({ROLE: role(provider="claude", mcp_servers=names), POLICY: "mcp_servers: docs, tickets, x"})
        return provider_of(project)

    assert list(declaring("docs").inner.options.mcp_servers) == ["docs"]
    assert declaring("docs").plan("read_only").refusal is None
    assert declaring().inner.options.mcp_servers == {}
    assert "policy.yaml" in declaring("shell").plan("read_only").refusal.message
    assert "defines no server `x`" in declaring("x").plan("read_only").refusal.message


@pytest.mark.parametrize(
    ("files", "line", "message"),
    [
        ({}, "fixxer hi", "Did you mean `fixer`?"),
        ({}, "../roles/writer hi", "There is no role"),
        ({}, "fixer hi", "names no provider"),
        ({}, "writer ' '", "The task is empty"),
        ({}, "writer hi --scenario nope", "no scenario `nope`"),
        ({}, "writer hi --provider ruff", "is a linter"),
        ({ROLE: role(checks=[{"must_match": "("}])}, "careful hi", "not a regular expression"),
        ({ROLE: "prompt: hi"}, "careful hi", "`version` is missing"),
        ({POLICY: "providers:\n"}, "writer hi", "write `[]` to allow none"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(project, files, line, message):
    project.repo.write(files)

    ran = project.mco(f"role call {line}")

    assert (ran.exit_code, ran.stderr.count("\n"), project.calls) == (2, 1, [])
    assert message in ran.stderr


def test_a_role_saved_on_windows_works(project):
    project.repo.write({ROLE: "\ufeffVersion: 1\r\nProvider: A\r\nExecution-Mode: Write\r\nPrompt: Hello\r\n"})

    assert project.mco("role call careful hi").exit_code == 0
    assert journal(project.repo)[0]["execution_mode"] == "write"


def test_a_plain_review_imports_no_roles_or_workflows(project):
    code = "import mco, sys; mco.review_change(providers='a', diff=None); print(*sys.modules)"

    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert "mco.panel" in modules
    assert not [name for name in modules if name.startswith(("mco.roles", "mco.workflows"))]
