"""A setting for a misspelt provider applies to nobody, and would otherwise do so in silence."""

from dataclasses import replace
from difflib import get_close_matches

from mco.config.load import BY_PROVIDER, Settings
from mco.providers.registry import provider_names


def with_name_warnings(settings: Settings) -> Settings:
    config = settings.config
    # The files of roles are not read here, so `role:ID` gets the benefit of the doubt.
    unselected = [
        (key, name)
        for key in BY_PROVIDER
        for name in getattr(config.policy, key)
        if name not in config.providers and ":" not in name
    ]
    known = provider_names(config) if unselected else []
    warnings = [
        f"`policy.{key}` in {_origin(settings, key, name)} names `{name}`, which is no provider, so that has no effect."
        + "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, known, n=1))
        for key, name in unselected
        if name not in known
    ]
    return replace(settings, warnings=(*settings.warnings, *warnings))


def _origin(settings: Settings, key: str, name: str) -> str:
    prefix = f"policy.{key}.{name}."
    return next((layer for dotted, layer in settings.origins.items() if f"{dotted}.".startswith(prefix)), "the config")
