"""Comments and thread events, as jobs."""

import pytest

from tests.service.shop import DEFECT, assert_reviewed_once, called, verdicts
from tests.support.agents import reports, says
from tests.support.app_server import eventually
from tests.support.github import Event

pytestmark = pytest.mark.slow


def test_a_command_is_obeyed_once_even_under_a_new_delivery_id(shop, serve, database_url):
    server, pr = serve(MCO_DATABASE_URL=database_url), shop.open_pull()
    server.handle(pr.opened)

    command = pr.comment("/mco review full")
    server.handle(command)
    server.handle(command, Event(command.name, command.payload))

    assert_reviewed_once(pr)
    assert (len(shop.ada.calls), len(pr.checks)) == (2, 2)
    assert pr.reactions_to(command.payload["comment"])


def test_resolving_a_thread_or_dismissing_in_it_clears_the_check(shop, serve):
    for agent in (shop.ada, shop.bob):
        agent.script(reports(DEFECT | {"severity": "critical"}))
    server, resolved, dismissed = serve(), shop.open_pull(), shop.open_pull()
    server.handle(resolved.opened, dismissed.opened)
    assert verdicts(resolved) == verdicts(dismissed) == [(0, "failure")]

    server.handle(
        resolved.resolve(resolved.threads[0]), dismissed.reply(dismissed.threads[0], "/mco dismiss by design")
    )

    assert verdicts(resolved) == verdicts(dismissed) == [(0, "success")]
    assert len(shop.ada.calls) == 2


def test_a_slow_question_does_not_hold_up_the_next_push(shop, serve):
    server, pr = serve(), shop.open_pull()
    server.handle(pr.opened)
    waits = f"while not os.path.exists({str(shop.gate)!r}): time.sleep(0.05)"
    shop.ada.script(says("Because the list may be empty.", when="Why is that?", code=waits), reports(DEFECT))

    server.deliver(pr.comment("/mco ask Why is that?"))
    called(shop.ada)
    server.deliver(pr.push({"a.txt": "2\n"}))
    eventually(lambda: verdicts(pr) == [(0, "success"), (1, "success")])
    shop.release()
    server.wait_until_idle()

    assert "Because the list may be empty." in pr.comments[-1]["body"]


def test_approving_an_outsiders_head_does_not_approve_the_next(shop, serve, github):
    server, pr = serve(MCO_SANDBOX="off"), shop.open_pull(author="oscar")
    server.handle(pr.opened)
    assert (verdicts(pr), shop.ada.calls) == ([(0, "action_required")], [])

    server.handle(pr.comment("/mco review"))
    assert len(shop.ada.calls) == 1
    server.handle(pr.push({"a.txt": "2\n"}), pr.rerun(pr.checks[0]))

    assert (verdicts(pr)[-1], len(shop.ada.calls)) == ((1, "action_required"), 1)
