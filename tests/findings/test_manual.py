import json
import re
import shlex
import shutil
from pathlib import Path

from tests.findings.located_cases import load_cases, precision_and_recall
from tests.support.agents import finding
from tests.support.command import run_mco

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "consensus.md").read_text(encoding="utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_python_example_runs():
    names = {}

    exec(example("python"), names)

    assert names["finding"].detected_by == ("claude", "codex")


def test_the_command_example_runs(tmp_path):
    shutil.copytree(ROOT / "fixtures" / "sarif", tmp_path, dirs_exist_ok=True)
    (tmp_path / "claude.json").write_text(json.dumps([finding("Shell injection", file="app/jobs.py", line=7)]))

    ran = run_mco(*shlex.split(example("sh"))[1:], cwd=tmp_path)

    assert "1 confirmed" in ran.stdout


def test_the_figures_for_located_cases_are_the_measured_ones():
    for cases in (load_cases("located.txt") + load_cases("located_full.txt"), load_cases("located_unseen.txt")):
        precision, recall = precision_and_recall(cases)

        assert f"| {sum(len(case.true_pairs) for case in cases)} | {precision:.2f} | {recall:.2f} |" in MANUAL
