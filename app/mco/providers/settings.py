"""Works out what becomes of the user's permission, model and context settings for one provider."""

from collections.abc import Collection, Mapping

from pydantic import JsonValue

from mco.model.answer import Failure
from mco.model.plan import Plan, Risk, Setting
from mco.providers.protocol import Options

_REASONS = {
    "permission": "permission_enforcement_failed",
    "model": "model_selection_failed",
    "context": "context_policy_enforcement_failed",
}


def plain_plan(
    options: Options,
    *,
    command: tuple[str, ...] = (),
    risk: Risk | None = None,
    permission_keys: Collection[str] = (),
    model_keys: Collection[str] = (),
) -> Plan:
    """The plan of a provider whose command does not depend on the settings."""
    settings = {
        "permission": _setting(options.permissions, permission_keys, strict=options.strict),
        "model": _setting(options.model, model_keys, strict=options.strict),
        "context": _setting(options.context, (), strict=options.strict),
    }
    refusals = [
        Failure(
            kind="refused",
            message=f"it has no {kind} setting `{setting.unknown_keys[0]}`. "
            "Remove it, or use --enforcement-mode best_effort.",
            reason=_REASONS[kind],
        )
        for kind, setting in settings.items()
        if setting.unknown_keys and options.strict
    ]
    if options.mcp_servers:
        refusals.append(Failure(kind="refused", message="it cannot be given MCP servers", reason=_REASONS["context"]))
    return Plan(
        risk=risk or Risk(),
        default_risk=risk or Risk(),
        command=command,
        permissions=settings["permission"],
        model=settings["model"],
        context=settings["context"],
        refusal=next(iter(refusals), None),
    )


def _setting(requested: Mapping[str, JsonValue], supported: Collection[str], *, strict: bool) -> Setting:
    unknown = tuple(sorted(key for key in requested if key not in supported))
    return Setting(
        requested=dict(requested),
        applied={key: value for key, value in requested.items() if key in supported},
        supported_keys=tuple(supported),
        unknown_keys=unknown,
        dropped_keys=() if strict else unknown,
    )
