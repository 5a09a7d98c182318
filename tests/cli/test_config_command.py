"""`mco config`, and the warnings about settings that have no effect."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from mco.config.load import REPOSITORY_FILES, USER_FILES

GUIDE = (Path(__file__).parents[2] / "docs/config.md").read_text()
EXAMPLE = re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1]


def test_each_value_is_shown_with_its_origin(project, home):
    (home / ".mco/config.yaml").write_text("providers: [a]\npolicy: {stall_timeout_seconds: 60}")
    project.configure({"providers": ["b"]})

    shown = project.mco("config show").stdout
    values = project.mco("config show --json").json["values"]

    assert re.search(r'^providers: \["b"\] +# \.mcorc\.json$', shown, re.MULTILINE)
    assert values["policy.stall_timeout_seconds"] == {"value": 60, "origin": "~/.mco/config.yaml"}
    assert values["pull_request.fail_on"] == {"value": "critical", "origin": "default"}
    assert values["agents.a"]["origin"] == "~/.mco/agents.yaml"


def test_the_example_of_the_guide_loads_and_fits_the_schema(project):
    project.repo.write({".mcorc.yaml": EXAMPLE})

    schema = json.loads(project.mco("config schema").stdout)

    assert project.mco("config show --json").json["values"]["pull_request.fail_on"]["value"] == "high"
    jsonschema.validate(yaml.safe_load(EXAMPLE), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"pull_request": {"fail_on": "sometimes"}}, schema)


def test_the_guide_lists_the_files_in_their_order():
    listed = re.findall(r"`([^`]+)`", "".join(re.findall(r"^[12]\. .*", GUIDE, re.MULTILINE)))

    assert listed == [*(f"~/.mco/{name}" for name in USER_FILES), *REPOSITORY_FILES]


@pytest.mark.parametrize("line", ["config show", "review --providers a --json", "review --providers a --dry-run"])
def test_a_setting_for_an_unknown_provider_gets_a_warning(project, line):
    project.configure({"policy": {"provider_models": {"cluade": "opus", "codex": "m"}, "perspectives": {"b": "Races"}}})

    ran = project.mco(line)

    assert ran.exit_code == 0
    assert ran.stderr == (
        "mco: `policy.provider_models` in .mcorc.json names `cluade`, which is no provider, so that has no effect. "
        "Did you mean `claude`?\n"
    )


@pytest.mark.parametrize("name", [".mcorc.yaml.txt", "mcorc.yaml", ".mcorc", ".github/mco.yaml", ".mco/config.yaml"])
def test_a_misnamed_file_is_not_passed_over_in_silence(project, name):
    project.repo.write({name: "providers: [a]"})

    assert f"{name} is not read" in project.mco("config show").stderr
    assert f"{name} is not read" in project.mco("review --json").json["error"]["hint"]


@pytest.mark.parametrize("name", [".mcorc.yaml", ".mcorc.json"])
def test_a_file_pasted_with_its_code_fence_says_so(project, name):
    project.repo.write({name: '```json\n{"providers": ["a"]}\n```\n'})

    assert f"{name} starts with a Markdown code fence" in project.mco("config show").stderr
