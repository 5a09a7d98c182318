from tests.review.defects import DIVISION
from tests.support.agents import reports, says


async def test_in_a_chain_each_sees_the_earlier_answers(review, agent):
    first, broken, last = agent("a", says("First thoughts.")), agent("b", says(exit_code=1)), agent("c", says("Done."))

    await review(first, broken, last, command="run", prompt="Explain.", policy={"chain": True})

    assert "Prior Analysis" not in first.prompts[0]
    assert "## Prior Analysis by a\n\n```\nFirst thoughts." in last.prompts[0]
    assert "Prior Analysis by b" not in last.prompts[0]


async def test_divided_files_are_judged_only_by_who_had_them(review, agent, feature):
    feature.commit({"other.py": None})
    a, b, spare = agent("a", reports(DIVISION)), agent("b"), agent("spare")

    result = await review(a, b, spare, policy={"divide": "files"})

    assert [each.scope.paths for each in result.results] == [("app.py",), ("other.py",), ()]
    assert "other.py" not in a.prompts[0]
    assert "-limit = 10" in b.prompts[0]
    assert (result.results[2].skipped, spare.calls) == (True, [])
    assert (result.findings[0].agreement_ratio, result.terminal_state) == (1.0, "COMPLETED")


async def test_dimensions_go_by_order_and_a_users_perspective_wins(review, agent):
    a, b = agent("a"), agent("b")

    result = await review(a, "ruff", b, policy={"divide": "dimensions", "perspectives": {"b": "Only allocations."}})

    assert [each.scope and each.scope.dimension for each in result.results] == ["security", None, "performance"]
    assert "injection" in a.prompts[0].split("## Changed Files")[0]
    assert "## Review Perspective\n\nOnly allocations." in b.prompts[0]


async def test_a_synthesis_sums_up_and_its_failure_changes_nothing(review, agent):
    finder = agent("a", reports(DIVISION), says("## Consensus\nOne bug.", when="Sum up"))
    broken = agent("b", reports(), says(exit_code=1, when="Sum up"))

    summed = await review(finder, broken, policy={"synthesize": True})
    failed = await review(finder, broken, policy={"synth_provider": "b"})

    assert (summed.synthesis.provider, summed.synthesis.narrative) == ("a", "## Consensus\nOne bug.")
    assert failed.synthesis.failure
    assert DIVISION["title"] in failed.synthesis.consensus_text
    assert (failed.decision, failed.terminal_state) == (summed.decision, "COMPLETED")


async def test_parallelism_can_be_limited(review, agent, tmp_path):
    alone = f"os.mkdir({str(tmp_path / 'seat')!r}); time.sleep(0.1); os.rmdir({str(tmp_path / 'seat')!r})"

    result = await review(*(agent(name, reports(code=alone)) for name in "abc"), policy={"max_provider_parallelism": 1})

    assert result.terminal_state == "COMPLETED"


async def test_several_writers_in_one_tree_get_a_warning(prepare, agent):
    writers = agent("a"), agent("b")

    assert "one working tree" in (await prepare(*writers, command="run")).notes[0]
    assert (await prepare(*writers, command="run", policy={"chain": True})).notes == ()
