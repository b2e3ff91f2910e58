"""Answer one tool call."""

import json
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.shared.exceptions import MCPError

from relay import render
from relay.engines.result import Payload, Result
from relay.errors import RelayError
from relay.mcp import approval
from relay.mcp.background import Background, Conditions
from relay.mcp.connection import Connection, Context, client_model
from relay.mcp.schema import Call, Tool
from relay.state.leases import renew_leases
from relay.state.project import Project, find_root
from relay.state.waiting import Waiting
from relay.state.work import begin_work
from relay.workspace import files

if TYPE_CHECKING:
    from relay.engines.session.approve import Review

TEXT_LIMIT = 10_000
# Clients cut calls at 60 seconds. Engines stop waiting for tests a little before we must answer.
ANSWER_SECONDS = 43
_WAITING_SHARE = 0.85

Answer = types.CallToolResult | types.InputRequiredResult


@dataclass
class Calls:
    tools: Mapping[str, Tool]
    connection: Connection
    background: Background = field(default_factory=Background)
    dialogs: approval.Dialogs = field(default_factory=approval.Dialogs)

    async def answer(self, context: Context, params: types.CallToolRequestParams) -> Answer:
        if (tool := self.tools.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        turn, root = _Turn(context, self.background), ""
        try:
            arguments = tool.checked(params.arguments or {})
            if tool.replaces_another:
                return await self._run_replaced(turn, tool, arguments)
            root = await self.connection.root(context, arguments)
            if (answered := self.dialogs.answer(params)) and answered[1]:
                return _reply(await turn.approve(answered[0]), root)
            result = await self._run(turn, tool, arguments, root)
            said: Any = result
            asks = result.status == "held" and not answered
            if question := approval.question_for(context, root, said.task) if asks else None:
                if not context.session.can_send_request:
                    return self.dialogs.request(question)
                if await approval.ask(context, question, turn.deadline):
                    result = await turn.approve(question)
        except Exception as error:
            result = render.failure(error)
        return _reply(result, root)

    async def _run_replaced(self, turn: "_Turn", tool: Tool, arguments: dict[str, Any]) -> Answer:
        root = await self.connection.root(turn.context, {})
        call = Call(arguments, root, client_model(turn.context), None, turn.waiting)
        result = await turn.run(json.dumps([tool.name, root, arguments]), lambda: tool.run(call))
        return _answer(result, render.as_text(result))

    async def _run(self, turn: "_Turn", tool: Tool, arguments: dict[str, Any], root: str) -> Result:
        claim = self.connection.claim_for(arguments)
        model = arguments.get("model") or (claim.model if claim else client_model(turn.context))
        session = arguments.get("session") or (claim.session if claim else None)
        call = Call(arguments, root, model, session, turn.waiting)

        def run() -> Result:
            with suppress(RelayError):
                renew_leases(root, model, session)
            return tool.run(call)

        key = json.dumps([tool.name, root, arguments], sort_keys=True)
        result = await turn.run(key, run, lambda: _conditions(tool, root))
        self.connection.observe(result, root)
        return result


class _Turn:
    """One call's clock, and its reports of progress."""

    def __init__(self, context: Context, background: Background) -> None:
        self.context, self._background = context, background
        seconds = float(os.environ.get("RELAY_MCP_SECONDS") or ANSWER_SECONDS)
        self.deadline = time.monotonic() + seconds
        self.waiting = Waiting(time.monotonic() + seconds * _WAITING_SHARE, self._remember)
        self._latest, self._steps = "Working", count(1)

    async def run(
        self, key: str, function: Callable[[], Result], conditions: Conditions = lambda: None
    ) -> Result:
        return await self._background.run(key, function, self.deadline, self._report, conditions)

    async def approve(self, question: approval.Question) -> Result:
        from relay.engines.session.approve import approve

        def is_what_was_shown(review: "Review") -> bool:
            return review == question.review

        return await self.run(
            f"approve {question.review.tree}",
            lambda: approve(question.root, question.task, confirm=is_what_was_shown),
        )

    def _remember(self, message: str) -> None:
        self._latest = f"Running {message}"

    async def _report(self) -> None:
        await self.context.session.report_progress(next(self._steps), None, self._latest)


def _conditions(tool: Tool, root: str) -> object:
    """What a call's answer depends on. For a plain write nothing, lest it be made twice."""
    if tool.read_only:
        return object()  # Equal to no other: reading again is quick, and always right.
    if not tool.judges_files or (found := find_root(root)) is None:
        return None
    project = Project(found)
    if project.repo is None:
        return object()
    now = begin_work(project, None)
    return now.baseline, now.dirty, project.repo.refs("refs/heads")


def _reply(result: Result, root: str) -> types.CallToolResult:
    text = render.as_text(result)
    with suppress(RelayError, OSError):
        found = find_root(root) if root else None
        root = str(found or root)
        if found and len(text) > TEXT_LIMIT - len(root) - 20:
            path = Project(found).run_state.new_log(f"{files.digest(text)}.md")
            files.replace(path, text.encode())
            text = f"{text[:4000]}\n…\nThe whole text, {len(text):,} characters, is in {path}"
    footer = f"\nProject: {root}" if root else ""
    return _answer(result, text[: TEXT_LIMIT - len(footer)] + footer)


def _answer(result: Result, text: str) -> types.CallToolResult:
    content = types.TextContent(type="text", text=text)
    # The replaced tools report a failed check as an ordinary result.
    is_error = result.status not in ("ok", "running") and not isinstance(result, Payload)
    return types.CallToolResult(content=[content], is_error=is_error)
