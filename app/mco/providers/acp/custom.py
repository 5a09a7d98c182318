"""An agent of the user's own that speaks ACP."""

import shutil
from dataclasses import replace

from mco.config.schema import Agent
from mco.model.answer import Answer, ExecutionMode
from mco.model.plan import Plan, Risk
from mco.providers.failures import missing_program
from mco.providers.launch import launch
from mco.providers.programs import split_command
from mco.providers.protocol import Options, Provider, Readiness, Task
from mco.providers.settings import plain_plan

_RISK = Risk(reason="MCO answers its requests by the execution mode, but cannot tell what it does without asking")


class AcpAgent(Provider):
    transport = "acp"

    def __init__(self, agent: Agent, options: Options) -> None:
        super().__init__(agent.name, options)
        self._agent = agent
        self._argv = split_command(agent)
        self._cure = f"Install it, or mend the `command` of `{agent.name}`."
        self.stall_timeout = agent.timeout
        self.key_variables = agent.env
        self.max_prompt_bytes = agent.max_prompt_bytes or self.max_prompt_bytes

    def plan(self, mode: ExecutionMode) -> Plan:
        return plain_plan(
            replace(self.options, mcp_servers={}),  # the protocol carries those
            command=tuple(self._argv),
            risk=_RISK,
            permission_keys=tuple(dict.fromkeys(["terminal", *self._agent.permission_keys])),
            model_keys=("model",),
        )

    async def ask(self, task: Task) -> Answer:
        from mco.providers.acp.conversation import converse  # the protocol's library takes a second to load

        model = str(self.options.model.get("model") or "")
        async with launch(task, pass_env=self._agent.env, from_repository=self._agent.from_repository) as place:
            try:
                return await converse(place, self._argv, self.options, model=model)
            except (FileNotFoundError, PermissionError):
                return missing_program(self._argv[0], self._cure)

    async def probe(self) -> Readiness:
        """Only looks it up: an ACP agent need not know `--version`."""
        if path := shutil.which(self._argv[0]):
            return Readiness(binary_path=path, reason="acp_transport")
        return Readiness(ready=False, detected=False, auth_ok=False, reason="binary_not_found", cure=self._cure)
