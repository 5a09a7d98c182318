"""The environment that an isolated program gets."""

import os
from collections.abc import Iterable, Mapping

_BASICS = ("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "LD_LIBRARY_PATH")
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")
PROXY_VARIABLES = tuple(
    spelling for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY") for spelling in (name, name.lower())
)
LOGIN_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME")
# Withheld even from an agent whose `env` asks for them, and under any other name.
_OUR_CREDENTIALS = (
    *(
        "GITHUB_TOKEN",
        "GH_TOKEN",
        "GH_ENTERPRISE_TOKEN",
        "INPUT_GITHUB_TOKEN",
        "INPUT_GITHUB-TOKEN",
        "MCO_GITHUB_TOKEN",
    ),
    *("ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
    *("MCO_PRIVATE_KEY", "MCO_PRIVATE_KEY_FILE", "MCO_WEBHOOK_SECRET", "MCO_CLIENT_SECRET", "MCO_DATABASE_URL"),
    "PGPASSWORD",
)
_SHORTEST_CREDENTIAL = 8


def users_environment() -> dict[str, str]:
    """All of it, less the mark that makes claude refuse to start inside claude."""
    return {name: value for name, value in os.environ.items() if name != "CLAUDECODE"}


def allowed_environment(names: Iterable[str]) -> dict[str, str]:
    """The basics and `names`."""
    wanted = (*_BASICS, *CERTIFICATE_VARIABLES, *names)
    environment = {name: os.environ[name] for name in wanted if name in os.environ and name not in _OUR_CREDENTIALS}
    environment["PATH"] = os.environ.get("PATH", os.defpath)
    # A relative entry, or an empty one, would find programs and libraries in the code under review.
    for name in environment.keys() & {"PATH", "LD_LIBRARY_PATH"}:
        environment[name] = os.pathsep.join(filter(os.path.isabs, environment[name].split(os.pathsep)))
    return environment


def without_our_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    ours = [
        value for name in _OUR_CREDENTIALS if len(value := os.environ.get(name, "").strip()) >= _SHORTEST_CREDENTIAL
    ]
    return {name: value for name, value in environment.items() if not any(secret in value for secret in ours)}
