"""The base of every value in a review."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    # Validators are built on first use, which keeps start-up short.
    model_config = ConfigDict(frozen=True, defer_build=True)
