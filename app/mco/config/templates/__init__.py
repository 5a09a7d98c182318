"""The workflow that `mco init` writes."""

import json
from collections.abc import Sequence
from importlib.resources import files


def render_workflow(providers: Sequence[str], secrets: Sequence[str]) -> str:
    """With no `providers`, the config chooses them. Each of `secrets` becomes the variable of the same name."""
    settings = ["with:", f"  providers: {json.dumps(', '.join(providers))}"] if providers else []
    if secrets:
        settings += ["env:", *(f"  {name}: ${{{{ secrets.{name} }}}}" for name in dict.fromkeys(secrets))]
    template = files(__name__).joinpath("workflow.yml").read_text(encoding="utf-8")
    return template.replace("__SETTINGS__\n", "".join(f"        {line}\n" for line in settings))
