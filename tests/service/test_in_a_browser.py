"""The pages in Chromium. With MCO_TEST_SCREENSHOTS set to a folder, it saves a picture of each there."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.service.shop import DEFECT, FAULTY, called
from tests.support.agents import finding, reports, says
from tests.support.app_server import PATIENCE, UNREGISTERED
from tests.support.postgres import free_port

pytestmark = pytest.mark.browser

LOOKS = {"light": ("light", 1100), "dark": ("dark", 1100), "phone": ("light", 360)}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium", path=os.defpath) or shutil.which("google-chrome", path=os.defpath)
    assert program, "These tests need Chromium; .ci/run installs it."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, env=os.environ | {"PATH": os.defpath})
        page, complaints = browser.new_page(), []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        yield page
        browser.close()
    assert complaints == []


def look_at(page, name):
    backgrounds = {}
    for look, (scheme, width) in LOOKS.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 600})
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width, f"{name} is too wide: {look}"
        backgrounds[look] = page.evaluate("() => getComputedStyle(document.body).backgroundColor")
        if folder := os.environ.get("MCO_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{look}.png"), full_page=True)
    assert backgrounds["light"] != backgrounds["dark"]
    page.set_viewport_size({"width": 1100, "height": 600})


def test_setup_registers_the_app_and_leads_to_installing_it(page, serve, github):
    server = serve(**UNREGISTERED)
    page.goto(re.search(r"http://\S+", server.text)[0])
    page.get_by_label("Organisation").fill("acme")
    page.get_by_label("Let it write contents").check()
    assert page.get_by_role("button", name="Create the App on GitHub").is_disabled()
    assert page.get_by_text("Press Apply first").is_visible()
    assert page.get_by_text("This address is private").is_visible()
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("definition").get_by_text("acme").wait_for()
    look_at(page, "setup")

    page.get_by_role("button", name="Create the App on GitHub").click()

    page.get_by_role("heading", name="Install mco-test").wait_for()
    assert (github.app.owner, github.app.webhook_url) == ("acme", f"{server.url}/webhook")
    assert github.app.permissions["contents"] == "write"
    page.goto(github.app.manifest["setup_url"])
    page.get_by_text("No runs yet").wait_for()


def test_the_checks_link_shows_a_run_live_and_then_its_findings(page, shop, serve):
    port = free_port()
    server = serve(port=port, MCO_PUBLIC_URL=f"http://127.0.0.1:{port}")
    lone = finding("The function has no test", line=1, snippet="def mean(values):", severity="low", category="test-gap")
    shop.ada.script(reports(DEFECT, lone))
    shop.hold(shop.bob)
    pr = shop.open_pull(title="Average the basket")
    server.deliver(pr.opened)
    called(shop.bob)

    page.goto(pr.checks[0]["details_url"])
    page.locator("#reviewer-ada .badge.finished").wait_for()
    page.locator("#reviewer-bob .badge.running").wait_for()
    page.locator("#reviewer-ada summary").click()
    look_at(page, "running")
    shop.release()

    page.locator("#status.passed").wait_for()
    assert DEFECT["title"] in page.locator("#reviewer-ada pre").inner_text()
    assert page.locator("#reviewer-ada pre").is_visible()
    assert page.locator("th.mark").all_inner_texts() == ["ada", "bob"]
    assert page.locator("td.mark").all_inner_texts() == ["●", "●", "●", "○"]
    look_at(page, "run")

    server.handle(shop.open_pull(title="A draft", draft=True).opened)
    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("link", name="A draft").wait_for()
    look_at(page, "runs")
    page.get_by_label("Status").select_option("passed")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url(re.compile("status=passed"))
    assert page.locator(".runs a").all_inner_texts() == ["Average the basket"]

    page.get_by_role("link", name="Reviewers").click()
    page.locator("#provider-bob").get_by_role("img", name="Confirmed: 100%").wait_for()
    assert page.locator("#provider-ada .shares .seconds").all_inner_texts() == ["50%", "0%", "0%", "50%"]
    look_at(page, "stats")

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="Sign in with GitHub").wait_for()


def test_what_people_and_models_wrote_stays_text(page, shop, serve):
    server = serve()
    shop.ada.script(reports(DEFECT | {"title": MARKUP + "x" * 150, "recommendation": MARKUP}))
    shop.bob.script(says(stderr=MARKUP, exit_code=1))
    server.handle(shop.repo.open_pull({"app.py": FAULTY}, title=MARKUP).opened)

    response = page.goto(f"{server.url}/runs")
    page.get_by_role("link", name=MARKUP).click()
    for fold in ("#reviewer-ada", "#finding-1"):
        page.locator(f"{fold} summary").click()

    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "unsafe" not in response.headers["content-security-policy"]
    assert page.locator("h1").inner_text() == page.locator(".written").inner_text() == MARKUP
    assert page.locator("#reviewer-bob .badge").inner_text() == "failed"
    assert page.locator("main img, main script").count() == 0
    look_at(page, "markup")
