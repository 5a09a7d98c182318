"""The version of each agent CLI that MCO is tested with, and that the Action and the image install.

Standard library only, so that an installer can run this file before anything else is installed:
`python pins.py npm|pip [provider...]` prints one requirement a line.
"""

import sys
from typing import Literal, NamedTuple


class Pin(NamedTuple):
    installer: Literal["npm", "pip"]
    package: str
    version: str

    @property
    def requirement(self) -> str:
        return f"{self.package}{'@' if self.installer == 'npm' else '=='}{self.version}"


# Cursor is in no package registry.
PINS = {
    "claude": Pin("npm", "@anthropic-ai/claude-code", "2.1.358"),
    "codex": Pin("npm", "@openai/codex", "0.177.3"),
    "gemini": Pin("npm", "@google/gemini-cli", "0.72.0"),
    "opencode": Pin("npm", "opencode-ai", "1.19.5"),
    "qwen": Pin("npm", "@qwen-code/qwen-code", "0.24.4"),
    "copilot": Pin("npm", "@github/copilot", "1.0.102"),
    "hermes": Pin("pip", "hermes-agent", "0.19.0"),
    "pi": Pin("npm", "@mariozechner/pi-coding-agent", "0.73.1"),
    "grok": Pin("npm", "@xai-official/grok", "1.0.41"),
}

if __name__ == "__main__":
    installer, *providers = sys.argv[1:]
    for name, pin in PINS.items():
        if pin.installer == installer and (name in providers or not providers):
            print(pin.requirement)
