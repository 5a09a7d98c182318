"""A message that quotes a huge value cuts it, so that the cause and the cure stay in sight."""

import json

import pytest

from mco.model.echo import MAX_ECHOED_CHARS, echoed

pytestmark = pytest.mark.slow

HUGE = "x" * 100_000


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (f"--providers {HUGE}", "There is no provider"),
        (f"--providers role:{HUGE}", "role"),
        (f"--providers a --synthesize --synth-provider {HUGE}", "is not selected"),
        (f"--providers a --target-paths {HUGE}", "--target-paths"),
        (f"--providers a --target-paths {'x/' * 1_500}", "does not exist"),
        (f"--providers a --target-paths ../{HUGE}", "outside the repository"),
        (f"--providers a --allow-paths src --target-paths {HUGE}", "outside --allow-paths"),
        (f"--providers a --diff --target-paths {HUGE}", "does not exist"),
    ],
    ids=lambda value: value[:50],
)
def test_an_argument(project, flags, cause):
    ran = project.mco(f"review --prompt Look {flags}")

    assert (ran.exit_code, len(ran.stderr) < 1_000) == (2, True)
    assert cause in ran.stderr


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".mcorc.json", json.dumps({HUGE: 1}), "unknown key"),
        (".mcorc.json", json.dumps({"policy": {"provider_timeouts": {HUGE: "soon"}}}), "cannot be"),
        (".mcorc.json", json.dumps({"policy": {"provider_timeouts": {HUGE: 1}}}), "which is no provider"),
        (".mcorc.json", f'{{"{HUGE}": 1, "{HUGE}": 2}}', "twice"),
        (".mcorc.yaml", f"? {HUGE}\n: 1\n? {HUGE}\n: 2\n", "twice"),
    ],
    ids=["unknown", "of a bad value", "of no provider", "twice in JSON", "twice in YAML"],
)
def test_a_key_of_the_config(project, name, text, cause):
    project.repo.write({name: text})

    ran = project.mco("review --diff --providers a --dry-run")

    assert len(ran.stderr) < 1_000
    assert cause in ran.stderr


def test_a_value_that_fits_is_whole_and_no_part_of_a_secret_outlives_the_cut():
    fits = "x" * MAX_ECHOED_CHARS

    assert (echoed(fits), echoed(HUGE)) == (fits, f"{fits}…")
    assert "ghp_" not in echoed(f"{fits[:-20]} ghp_{'a' * 36} {HUGE}")
