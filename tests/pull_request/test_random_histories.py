"""Whatever happens to a pull request: never two threads for one defect, and never an open finding lost."""

import random

import pytest

from tests.support.agents import says
from tests.support.defects import LINES, module, reads_for_defects

pytestmark = pytest.mark.slow


class History:
    def __init__(self, shop, seed):
        self.shop, self.random = shop, random.Random(seed)
        self.path, self.present, self.dismissed, self.reported = "shop.py", {"sql", "zero"}, set(), set()
        self.tail, self.steps = "", []
        self.pr = shop.open(files=self.files)

    @property
    def files(self):
        return {self.path: module(*self.present, padding=len(self.steps) % 3, extra=self.tail)}

    def threads_of(self, defect):
        words = {"sql": "SQL", "zero": "by zero", "leak": "report_path", "retry": "gateway"}
        return [thread for thread in self.pr.threads if words[defect] in thread.body.partition("<!--")[0]]

    async def toggle_a_defect(self):
        self.present ^= {self.random.choice(sorted(LINES))}
        self.pr.push(self.files)

    async def push_elsewhere(self):
        self.pr.push({"other.py": f"step = {len(self.steps)}\n"})

    async def move_lines(self):
        self.tail += f"TAIL_{len(self.steps)} = 1\n"
        self.pr.push(self.files)

    async def rename(self):
        old, self.path = self.path, f"shop_{len(self.steps)}.py"
        self.pr.push({old: None, **self.files})

    async def rewrite_history(self):
        self.pr.force_push(self.files)

    async def merge_base_in(self):
        self.shop.repo.push({"base.py": f"step = {len(self.steps)}\n"})
        self.pr.merge_base_in()

    async def delete_summary(self):
        self.pr.comments.remove(self.shop.summary_comment)

    async def dismiss(self):
        for defect in sorted(self.reported & self.present - self.dismissed)[:1]:
            await self.shop.say("/mco dismiss", thread=self.threads_of(defect)[0])
            self.dismissed.add(defect)

    STEPS = (
        toggle_a_defect,
        toggle_a_defect,
        push_elsewhere,
        move_lines,
        rename,
        rewrite_history,
        merge_base_in,
        delete_summary,
        dismiss,
    )

    async def review(self, *, failing):
        for voice, agent in enumerate(self.shop.agents.values()):
            agent.script(says(exit_code=1) if failing else reads_for_defects(voice + len(self.steps)))
        review = (await self.shop.review()).review
        listed = sorted(
            name for name, line in LINES.items() for each in review.findings if each.evidence.snippet == line
        )
        if not failing:
            self.reported = set(self.present)
            assert listed == sorted(self.present - self.dismissed), self.steps
        self.reported &= self.present
        assert self.reported - self.dismissed <= set(listed), self.steps
        assert all(len(self.threads_of(defect)) <= 1 for defect in LINES), self.steps


@pytest.mark.parametrize("seed", range(12))
async def test_no_doubled_thread_and_no_lost_finding(shop, seed):
    shop.token = shop.github.actions_token(shop.repo, contents="write")
    history = History(shop, seed)
    await history.review(failing=False)

    for _ in range(10):
        step, failing = history.random.choice(History.STEPS), history.random.random() < 0.2
        history.steps.append((step.__name__, failing))
        await step(history)
        await history.review(failing=failing)
