"""Every error that MCO reports to its user. A provider that fails is a result, not an error.

McoError
├── InputError
│   ├── UsageError
│   ├── ProviderSelectionRequired
│   ├── InvalidProviders
│   └── GitError
└── ConfigError
    ├── InvalidConfig
    └── AgentSelectionRequired

`category` and `subtype` are those of the JSON error envelope.
"""


class McoError(Exception):
    """`message` names the cause and `hint` the cure."""

    category = "runtime"
    subtype = "runtime_error"

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


class InputError(McoError):
    category = "input"
    subtype = "input_error"


class UsageError(InputError):
    subtype = "parse_error"


class ProviderSelectionRequired(InputError):
    subtype = "provider_selection_required"


class InvalidProviders(InputError):
    subtype = "invalid_providers"


class GitError(InputError):
    pass


class ConfigError(McoError):
    category = "configuration"
    subtype = "config_error"


class InvalidConfig(ConfigError):
    """Settings that are each valid but conflict."""

    subtype = "invalid_config"


class AgentSelectionRequired(ConfigError):
    subtype = "agent_selection_required"
