import json
import os
import re
import socket
import stat
from html import unescape

import httpx
import pytest

from tests.service.shop import assert_reviewed_once
from tests.support.app_server import UNREGISTERED, app_environment
from tests.support.command import run_mco
from tests.support.postgres import free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def refusal(github, tmp_path):
    def start(*arguments, **env):
        given = {name: value for name, value in (app_environment(github, tmp_path) | env).items() if value}
        ran = run_mco("app", *arguments or ("serve", "--port", 0), env=os.environ | given)
        assert (ran.exit_code, len(ran.stderr.splitlines())) == (2, 1), ran.stderr
        return ran.stderr

    return start


def test_the_start_stops_with_one_line_that_names_the_cause(refusal, home):
    assert "Missing setting: MCO_WEBHOOK_SECRET" in refusal(MCO_WEBHOOK_SECRET=None)
    assert "Check MCO_APP_ID" in refusal(MCO_APP_ID="1")
    assert "MCO_APP_ID" in refusal("worker", **UNREGISTERED)

    unreachable = refusal(MCO_DATABASE_URL=f"postgresql://mco:hunter2hunter2@127.0.0.1:{free_port()}/mco")
    assert "MCO_DATABASE_URL" in unreachable
    assert "hunter2" not in unreachable

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Address already in use" in refusal("serve", "--port", taken.getsockname()[1])

    (home / ".mco").mkdir()
    (home / ".mco/config.yaml").write_text("provider: [claude]\n")
    assert "~/.mco/config.yaml" in refusal()


def test_a_machine_that_could_review_nothing_stops_a_worker_but_not_the_web(refusal, serve, home):
    assert "MCO_SANDBOX is 'yes'" in refusal(MCO_SANDBOX="yes")
    assert "MCO_SANDBOX=required, but" in refusal("worker", MCO_SANDBOX="required")
    assert "git is not on the PATH" in refusal(PATH=str(home))

    assert serve("serve --no-worker", MCO_SANDBOX="required").get("/readyz").status_code == 200


def test_a_data_folder_that_cannot_hold_checkouts_is_named(refusal, home):
    (home / "work").touch()

    assert "MCO_DATA_DIR" in refusal(MCO_DATA_DIR=str(home))


def test_on_github_enterprise_the_web_address_is_enough(shop, serve, github):
    github.enterprise = True
    server, pr = serve(GITHUB_API_URL=None), shop.open_pull(title="Behind the firewall")

    server.handle(pr.opened)

    assert_reviewed_once(pr)
    assert "Behind the firewall" in server.signed_in().get("/runs").text


def test_setup_needs_its_link_survives_a_bad_code_and_closes_for_good(shop, serve, github):
    server = serve(**UNREGISTERED)
    link = re.search(r"http://\S+", server.text)[0]
    for path in ("/setup", "/setup?token=guess", "/setup/callback?code=1&state=guess"):
        assert server.get(path).status_code == 403
    assert [server.get(path).status_code for path in ("/healthz", "/readyz", "/runs")] == [200, 503, 503]
    assert server.http.get(f"{link}&organisation=a/b").status_code == 400

    form = server.http.get(f"{link}&organisation=acme").text
    action = unescape(re.search(r'method="post" action="([^"]+)"', form)[1])
    manifest = unescape(re.search(r'name="manifest" value="([^"]+)"', form)[1])
    assert json.loads(manifest)["public"] is False
    callback = httpx.post(action, data={"manifest": manifest}).headers["location"]
    assert server.http.get(callback.replace("code=", "code=0")).status_code == 502
    assert server.http.get(callback).headers["location"] == f"{github.url}/apps/mco-test/installations/new"

    assert [server.http.get(address).status_code for address in (link, callback)] == [404, 404]
    assert stat.S_IMODE((server.data / "credentials.json").stat().st_mode) == 0o600
    pr = shop.open_pull()
    server.handle(pr.opened)
    assert_reviewed_once(pr)
    assert pr.checks[0]["details_url"].startswith(f"{server.url}/runs/")

    server.kill()
    server.start()
    assert server.get(link[link.index("/setup") :]).status_code == 404
    assert server.text.count("/setup?token=") == 1
    assert github.app.webhook_secret not in server.text
