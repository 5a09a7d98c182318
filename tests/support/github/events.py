"""Webhook events."""

import hmac
import json
import uuid
from dataclasses import dataclass, field


@dataclass
class Event:
    name: str
    payload: dict = field(repr=False)
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def body(self):
        return json.dumps(self.payload).encode()

    def headers(self, secret):
        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/0000000",
            "X-GitHub-Event": self.name,
            "X-GitHub-Delivery": self.guid,
            "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), self.body, "sha256").hexdigest(),
        }
