"""The App's own routes: installations, tokens, deliveries, and registering from a manifest."""

import html
import json
import secrets
import threading
from urllib.parse import parse_qsl, urlencode

from tests.support.github.accounts import LEVELS
from tests.support.github.events import Event
from tests.support.github.wire import Refusal, Reply, not_found, one_of, page_of, route, timestamp


def redirect(address, **query):
    return Reply(302, None, {"Location": address + ("&" if "?" in address else "?") + urlencode(query)})


def installation_of(request, identifier):
    for installation in request.github.app.installations:
        if str(installation.id) == identifier:
            return installation
    raise not_found()


@route("GET", "/app", "jwt")
def get_app(request):
    return request.github.app.json


@route("GET", "/app/installations", "jwt")
def list_installations(request):
    return page_of(request, [each.json for each in request.github.app.installations])


@route("GET", "/app/installations/{installation_id}", "jwt")
def get_installation(request, installation_id):
    return installation_of(request, installation_id).json


@route("GET", "R/installation", "jwt")
def installation_of_repository(request, repo):
    if installation := request.github.app.installation_for(repo):
        return installation.json
    raise not_found()


@route("POST", "/app/installations/{installation_id}/access_tokens", "jwt")
def create_token(request, installation_id):
    installation, fields = installation_of(request, installation_id), request.json
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    permissions = fields.get("permissions", {})
    if any(LEVELS[level] > LEVELS[installation.permissions.get(name)] for name, level in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    covered = [repo for repo in request.github.repos.values() if installation.covers(repo)]
    known = {key: repo.full_name for repo in covered for key in (repo.id, repo.name.lower())}
    asked = [*fields.get("repository_ids", []), *map(str.lower, fields.get("repositories", []))]
    if any(key not in known for key in asked):
        raise Refusal(
            422, "There is at least one repository that does not exist or is not accessible to the parent installation."
        )
    token = request.github.app.mint(installation, permissions, [known[key] for key in asked] or None)
    return Reply(201, {"token": token.value, "expires_at": timestamp(token.expires), "permissions": token.permissions})


@route("DELETE", "/installation/token")
def revoke_token(request):
    if not (request.token and request.token.app):
        raise Refusal(401, "Requires authentication")
    request.token.revoked = True
    return Reply(204)


@route("GET", "/app/hook/deliveries", "jwt")
def list_deliveries(request):
    items = [
        {name: value for name, value in each.items() if name != "request"} for each in request.github.app.deliveries
    ]
    if request.query.get("status") == "failure":
        items = [each for each in items if each["status_code"] >= 400]
    return page_of(request, items[::-1], cursor="cursor")


@route("GET", "/app/hook/deliveries/{delivery_id}", "jwt")
def get_delivery(request, delivery_id):
    return one_of(request.github.app.deliveries, delivery_id)


@route("POST", "/app/hook/deliveries/{delivery_id}/attempts", "jwt")
def redeliver(request, delivery_id):
    app, delivery = request.github.app, get_delivery(request, delivery_id)
    event = Event(delivery["event"], delivery["request"]["payload"], delivery["guid"])
    threading.Thread(target=app.deliver if app.webhook_url else app.miss, args=(event,), daemon=True).start()
    return Reply(202, {})


@route("POST", "/settings/apps/new", kind="web")
@route("POST", "/organizations/{org}/settings/apps/new", kind="web")
def register(request, org=None):
    """GitHub shows a page with a button here; the stand-in's visitor has already pressed it."""
    github, manifest = request.github, json.loads(dict(parse_qsl(request.body.decode()))["manifest"])
    if not (manifest.get("url") and manifest.get("redirect_url")):
        raise Refusal(422, "Invalid GitHub App configuration")
    code = secrets.token_hex(20)
    github.app.manifest = manifest
    github.codes["manifest", code] = org or github.browser_user
    return redirect(manifest["redirect_url"], code=code, state=request.query.get("state", ""))


@route("POST", "/app-manifests/{code}/conversions")
def convert(request, code):
    app, owner = request.github.app, request.github.codes.pop(("manifest", code), None)
    if owner is None:
        raise not_found()
    app.owner, app.webhook_url = owner, app.manifest.get("hook_attributes", {}).get("url")
    app.permissions = {"metadata": "read"} | app.manifest.get("default_permissions", {})
    app.events = app.manifest.get("default_events", [])
    return Reply(
        201, app.json | {"pem": app.pem, "webhook_secret": app.webhook_secret, "client_secret": app.client_secret}
    )


@route("GET", "/apps/{slug}/installations/new", kind="web")
def installation_page(request, slug):
    page = f"<!doctype html><title>Install</title><h1>Install {html.escape(slug)}</h1>"
    return Reply(200, page.encode(), {"Content-Type": "text/html"})
