"""What the server remembers about its client, and asks of it."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext

from relay import agents
from relay.documents.tasks import ids_in
from relay.engines.result import Result
from relay.state.caller import detected_model
from relay.state.project import find_root

Context = ServerRequestContext[Any, Any]

_ROOTS_SECONDS = 3


@dataclass(frozen=True)
class OwnClaim:
    """A claim made on this connection. `root` is the checkout in which its work is done."""

    session: str
    model: str
    root: str


@dataclass
class Connection:
    """One client's state: its live claims by task, oldest first, and the one it last ended."""

    default_root: str | None = None
    claims: dict[str, OwnClaim] = field(default_factory=dict)
    ended_task: str | None = None
    ended_claim: OwnClaim | None = None

    def claim_for(self, arguments: Mapping[str, Any]) -> OwnClaim | None:
        """The claim made on this connection that a call acts for, if there is one."""
        claim = self._claim_on_named_task(arguments)
        if claim and arguments.get("model", claim.model) == claim.model:
            return claim
        return None

    def _claim_on_named_task(self, arguments: Mapping[str, Any]) -> OwnClaim | None:
        """Return the claim on the task that a call names or, if it names none, the newest."""
        task_ids = ids_in(f"{arguments.get('done_task', '')} {arguments.get('task', '')}")
        if not task_ids:
            return next(reversed(self.claims.values()), None)
        if task_ids[0] in self.claims:
            return self.claims[task_ids[0]]
        # A client that gave up on a handoff repeats it, and must reach the same checkout.
        if task_ids[0] == self.ended_task and "summary" in arguments:
            return self.ended_claim
        return None

    def observe(self, result: Result, root: str) -> None:
        """Follow the claims that this connection makes and gives up."""
        from relay.engines.session.handoff import Ended
        from relay.engines.tasks.claim import Claimed
        from relay.engines.tasks.release import Released

        if isinstance(result, Claimed):
            self.claims.pop(result.task.id, None)  # So that it is added again as the newest.
            self.claims[result.task.id] = OwnClaim(
                session=result.session, model=result.model, root=result.worktree or root
            )
        elif isinstance(result, Released):
            self.claims.pop(result.task.id, None)
        elif isinstance(result, Ended) and result.ok and result.task in self.claims:
            self.ended_task = result.task
            self.ended_claim = self.claims.pop(result.task)

    async def root(self, context: Context, arguments: Mapping[str, Any]) -> str:
        """The folder that a call is about."""
        if arguments.get("root"):
            given = Path(arguments["root"]).expanduser()
            if given.is_absolute():
                return str(given)
            return str(Path(await self.root(context, {}), given))
        claim = self.claim_for(arguments) or self.claim_for({})
        if claim and Path(claim.root).is_dir():
            return claim.root
        return await self._hinted_root(context)

    async def _hinted_root(self, context: Context) -> str:
        """The first hint that lies in a project, else the first that exists, else this folder."""
        hints = [self.default_root, *await _client_roots(context), *_folders_in_environment()]
        folders = [hint for hint in hints if hint and Path(hint).is_dir()]
        for folder in folders:
            if find_root(folder):
                return folder
        return folders[0] if folders else str(Path.cwd())


def client_model(context: Context) -> str | None:
    return detected_model(mcp_client=client_name(context))


def client_tool(context: Context) -> str | None:
    """The coding tool that is calling and, after a colon, its conversation if the call names it."""
    tool = agents.detect(mcp_client=client_name(context))
    if tool is None:
        return None
    meta: Mapping[str, Any] = context.meta or {}
    conversation = meta.get(tool.session_meta_key)
    return f"{tool.name}:{conversation}" if isinstance(conversation, str) else tool.name


def client_name(context: Context) -> str:
    params = context.session.client_params
    return params.client_info.name if params else ""


def _folders_in_environment() -> list[str]:
    folders = []
    for tool in agents.all_tools():
        for variable in tool.project_variables:
            # A workspace with several folders lists them with commas.
            folders.append(os.environ.get(variable, "").split(",")[0])
    return folders


async def _client_roots(context: Context) -> list[str]:
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None or not context.session.can_send_request:
        return []
    with suppress(Exception):  # Roots are only a hint; a client that fails to give them is served.
        request = context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        answer = await asyncio.wait_for(request, _ROOTS_SECONDS)
        return [url2pathname(urlparse(str(root.uri)).path) for root in answer.roots]
    return []
