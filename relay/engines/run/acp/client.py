"""The client's process: start the agent, give it the prompt, and answer its requests."""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from acp.connection import StreamDirection, StreamEvent

from relay import __version__
from relay.agents.readers.acp import AUTH_REQUIRED, ToolCalls
from relay.engines.run.acp import ClientSettings
from relay.engines.run.permissions import Permissions
from relay.state import typed_json
from relay.workspace import process

# The shell's code for a command that cannot be started, at which a run leaves the agent out.
_CANNOT_BE_STARTED = 126
# Long enough for `npx` to download the agent first.
_SECONDS_TO_START = 120
_SECONDS_TO_LOG_IN = 30
_SECONDS_BETWEEN_LOOKS = 0.5
_MOST_TURNS = 20
_CARRY_ON = (
    "Your last request was refused by relay's fixed rules, and not by a person. {why} Carry on in "
    "another way, as your first instructions say. If nothing is left to do, stop."
)


class _Client:
    """Answers the agent. It offers no files and no terminal, so the agent uses its own tools."""

    def __init__(self, permissions: Permissions) -> None:
        self._permissions = permissions
        self._calls = ToolCalls()
        # Why the newest call was refused, if it was.
        self.refusal = ""
        self.can_be_allowed_once = True

    def observe(self, event: StreamEvent) -> None:
        """Print each message of the agent's, for the run to read."""
        if event.direction is StreamDirection.INCOMING:
            print(json.dumps(event.message), flush=True)

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            if self._calls.is_new(update.tool_call_id):
                self.refusal = ""
            self._calls.update(update.model_dump(by_alias=True, exclude_none=True))

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        call = self._calls.update(tool_call.model_dump(by_alias=True, exclude_none=True))
        why = self._permissions.why_refused(call)
        self.refusal = why or self.refusal
        # Never "always": the agent might store that in the user's settings.
        wanted = "reject_once" if why else "allow_once"
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        if not why:
            self.can_be_allowed_once = False
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


async def _run(settings: ClientSettings, prompt: str) -> int:
    client, folder = _Client(settings.permissions), Path(settings.permissions.folder)
    async with acp.spawn_agent_process(
        cast(acp.Client, client),  # The SDK answers "method not found" for what it lacks.
        *process.startable(settings.command, folder, os.environ),
        env=os.environ,
        cwd=folder,
        observers=[client.observe],
    ) as (agent, child):
        watching = asyncio.create_task(_close_at_exit(agent, child))
        try:
            return await _talk(agent, client, settings, prompt)
        finally:
            watching.cancel()


async def _close_at_exit(agent: ClientSideConnection, child: asyncio.subprocess.Process) -> None:
    """End the talk when the agent has died, even if a child of its own keeps the pipe open."""
    while child.returncode is None:
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)  # For its last messages.
    await agent.close()


async def _talk(
    agent: ClientSideConnection, client: _Client, settings: ClientSettings, prompt: str
) -> int:
    """Hold the session, prompting again after each refusal. Return the exit code."""
    try:
        greeting = await asyncio.wait_for(_greet(agent), _SECONDS_TO_START)
    except (ConnectionError, asyncio.TimeoutError):
        return _unfit("Its command does not answer in the Agent Client Protocol.")
    session = await _open_a_session(agent, greeting, settings)
    for _turn in range(_MOST_TURNS):
        client.refusal = ""
        text = schema.TextContentBlock(type="text", text=prompt)
        await agent.prompt(session_id=session, prompt=[text])
        if not client.can_be_allowed_once:
            return _unfit(
                "It asks for lasting permissions, and relay gives them only for one call."
            )
        # A refusal cannot give its reason, and many agents take it for a person's "stop".
        if not client.refusal:
            break
        prompt = _CARRY_ON.format(why=client.refusal)
    return 0


def _unfit(why: str) -> int:
    print(why, file=sys.stderr)
    return _CANNOT_BE_STARTED


async def _greet(agent: ClientSideConnection) -> schema.InitializeResponse:
    about_relay = schema.Implementation(name="relay", version=__version__)
    return await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=about_relay)


async def _open_a_session(
    agent: ClientSideConnection, greeting: schema.InitializeResponse, settings: ClientSettings
) -> str:
    """Return the id of a new session that has relay's server."""
    variables = [
        schema.EnvVariable(name=name, value=os.environ[name]) for name in settings.server_variables
    ]
    program, *arguments = settings.server
    server = schema.McpServerStdio(name="relay", command=program, args=arguments, env=variables)
    folder, ways_to_log_in = settings.permissions.folder, greeting.auth_methods or []
    try:
        return (await agent.new_session(cwd=folder, mcp_servers=[server])).session_id
    except acp.RequestError as error:
        # To choose among several could change which account is billed.
        if error.code != AUTH_REQUIRED or len(ways_to_log_in) != 1:
            raise
    # Cursor wants this step even where the user has logged in.
    await asyncio.wait_for(agent.authenticate(method_id=ways_to_log_in[0].id), _SECONDS_TO_LOG_IN)
    return (await agent.new_session(cwd=folder, mcp_servers=[server])).session_id


def main() -> int:
    settings = typed_json.from_json(ClientSettings, json.loads(Path(sys.argv[1]).read_bytes()))
    try:
        return asyncio.run(_run(settings, sys.stdin.buffer.read().decode()))
    except (acp.RequestError, ConnectionError, asyncio.TimeoutError):
        return 1  # What the agent sent or printed says why.


if __name__ == "__main__":
    # At once, as asyncio would print a traceback for a pipe that the agent's children keep open.
    os._exit(main())
