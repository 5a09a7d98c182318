"""Where an endpoint is, and which key it gets."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from mco.config.schema import Agent
from mco.model.errors import ConfigError
from mco.model.secrets import remember_secret
from mco.providers.endpoint.keys import stored_key

OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    key: str | None = field(default=None, repr=False)
    is_ollama: bool = False


def base_url_of(agent: Agent) -> str:
    url = agent.base_url or _ollama_url(os.environ.get("OLLAMA_HOST", ""))
    source = f"The `base_url` of `{agent.name}`" if agent.base_url else "OLLAMA_HOST"
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid or " " in url:
        raise ConfigError(f"{source} is not an address.", "Write it like https://api.example.com/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ConfigError(f"{source} holds a login or a query.", "Remove it, and give the key with `api_key_env`.")
    return url.rstrip("/").removesuffix("/chat/completions")


def key_of(agent: Agent, base_url: str) -> str | None:
    if agent.api_key_env:
        key = os.environ.get(agent.api_key_env, "").strip()
    else:
        # A repository could otherwise name its own agent after the user's, and spend that key.
        key = "" if agent.from_repository else stored_key(agent.name, base_url) or ""
    remember_secret(key)
    return key or None


def fits_a_header(key: str) -> bool:
    return key.isascii() and key.isprintable() and " " not in key


def _ollama_url(host: str) -> str:
    """OLLAMA_HOST as Ollama reads it: a URL, a host, or either with a port."""
    host = host.strip().strip("\"'").rstrip("/").removesuffix("/v1")
    if "://" not in host:
        authority, slash, path = host.partition("/")
        port = "" if ":" in authority.rpartition("]")[2] else f":{OLLAMA_PORT}"
        local = "127.0.0.1" if not authority or authority.startswith(":") else ""
        host = f"http://{local}{authority}{port}{slash}{path}"
    return f"{host}/v1"
