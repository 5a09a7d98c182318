"""Agents that speak the Agent Client Protocol."""

from mco.providers.acp.built_in import over_acp
from mco.providers.acp.custom import AcpAgent

__all__ = ["AcpAgent", "over_acp"]
