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

from relay.documents.tasks import ids_in
from relay.engines.result import Result
from relay.state.caller import model_from_environment
from relay.state.project import find_root

Context = ServerRequestContext[Any, Any]

_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS")
_KNOWN_CLIENTS = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")


@dataclass(frozen=True)
class OwnClaim:
    session: str
    model: str
    root: str


@dataclass
class Connection:
    default_root: str | None = None
    claims: dict[str, OwnClaim] = field(default_factory=dict)
    ended: tuple[str, OwnClaim] | None = None

    def claim_for(self, arguments: Mapping[str, Any]) -> OwnClaim | None:
        """The claim made on this connection that a call acts for, if there is one."""
        named = ids_in(f"{arguments.get('done_task', '')} {arguments.get('task', '')}")
        claim = self.claims.get(named[0]) if named else next(reversed(self.claims.values()), None)
        # A client that gave up on a handoff repeats it, and must reach the same checkout.
        if claim is None and self.ended and "summary" in arguments and named[:1] == [self.ended[0]]:
            claim = self.ended[1]
        return claim if claim and arguments.get("model", claim.model) == claim.model else None

    def observe(self, result: Result, root: str) -> None:
        """Follow the claims that this connection makes and gives up."""
        kind: str = type(result).__name__
        said: Any = result
        if kind == "Claimed":
            self.claims.pop(said.task.id, None)
            self.claims[said.task.id] = OwnClaim(said.session, said.model, said.worktree or root)
        elif kind == "Ended" and result.ok and said.task in self.claims:
            self.ended = said.task, self.claims.pop(said.task)
        elif kind == "Released":
            self.claims.pop(said.task.id, None)

    async def root(self, context: Context, arguments: Mapping[str, Any]) -> str:
        latest = self.claim_for(arguments) or self.claim_for({})
        if named := arguments.get("root"):
            given = Path(named).expanduser()
            return str(given if given.is_absolute() else Path(await self.root(context, {}), given))
        if latest and Path(latest.root).is_dir():
            return latest.root
        hints = [self.default_root, *await _client_roots(context)]
        hints += [os.environ.get(name, "").split(",")[0] for name in _PROJECT_VARIABLES]
        folders = [hint for hint in hints if hint and Path(hint).is_dir()]
        return next(filter(find_root, folders), None) or next(iter(folders), str(Path.cwd()))


def client_model(context: Context) -> str | None:
    params = context.session.client_params
    name = params.client_info.name.lower() if params else ""
    known = next((client for client in _KNOWN_CLIENTS if client in name), None)
    return os.environ.get("RELAY_MODEL") or known or model_from_environment()


async def _client_roots(context: Context) -> list[str]:
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None or not context.session.can_send_request:
        return []
    with suppress(Exception):  # Roots are only a hint; a client that fails to give them is served.
        request = context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        answer = await asyncio.wait_for(request, 3)
        return [url2pathname(urlparse(str(root.uri)).path) for root in answer.roots]
    return []
