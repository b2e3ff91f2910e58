"""Answer one tool call."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.shared.exceptions import MCPError

from relay import render
from relay.engines import failures
from relay.engines.result import Payload, Result
from relay.errors import RelayError
from relay.lifecycle.record import work_from_now
from relay.mcp import approval
from relay.mcp.arguments import Arguments, ignored_notice, read_arguments
from relay.mcp.background import Background, Conditions, EngineRun
from relay.mcp.connection import Connection, Context, client_model, client_name, client_tool
from relay.mcp.schema import Call, Tool
from relay.mcp.time_limit import answer_seconds
from relay.state.caller import assignment
from relay.state.deadline import Waiting
from relay.state.leases import renew_leases
from relay.state.project import Project, find_root
from relay.workspace import files

if TYPE_CHECKING:
    from relay.engines.review.approve import Review

TEXT_LIMIT = 10_000
_EXCERPT_LENGTH = 4000
# Engines stop waiting for tests a little before we must answer: by this share, or these seconds.
_SPARE_SHARE = 0.15
_MOST_SPARE_SECONDS = 7

Answer = types.CallToolResult | types.InputRequiredResult


@dataclass
class Calls:
    """The handler of one client's tool calls."""

    tools: Mapping[str, Tool]
    connection: Connection
    background: Background = field(default_factory=Background)
    dialogs: approval.Dialogs = field(default_factory=approval.Dialogs)

    async def answer(self, context: Context, params: types.CallToolRequestParams) -> Answer:
        tool = self.tools.get(params.name)
        if tool is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        turn = _Turn(context, tool, self.background)
        try:
            if tool.replaces_another:
                return await self._answer_replaced(turn, params)
            return await self._answer_own(turn, params)
        except Exception as error:
            # The replaced tools never name the project in their replies.
            return _reply(turn.failure(error), "" if tool.replaces_another else turn.root)

    async def _answer_replaced(self, turn: "_Turn", params: types.CallToolRequestParams) -> Answer:
        arguments = params.arguments or {}
        turn.root = await self.connection.root(turn.context, {})
        call = Call(
            arguments=arguments,
            root=turn.root,
            model=client_model(turn.context),
            session=None,
            waiting=turn.waiting,
        )
        key = json.dumps([turn.tool.name, turn.root, arguments])
        result = await turn.run(key, lambda: turn.tool.run(call))
        answer = _tool_result(result, render.as_text(result))
        # Apart from the first text, whose format is that of the tool that is replaced.
        if unknown := [name for name in arguments if name not in turn.tool.properties]:
            answer.content.append(types.TextContent(type="text", text=ignored_notice(unknown)))
        return answer

    async def _answer_own(self, turn: "_Turn", params: types.CallToolRequestParams) -> Answer:
        arguments = read_arguments(turn.tool, params.arguments or {})
        turn.root = await self.connection.root(turn.context, arguments.values)
        persons_answer = self.dialogs.answer(params)
        if persons_answer and persons_answer.approved:
            return _reply(await turn.approve(persons_answer.question), turn.root)

        result = await self._run(turn, arguments)
        # Under `relay run` nobody would answer the dialog, which could stay open for hours.
        if result.status == "held" and persons_answer is None and assignment() is None:
            return await self._offer_approval(turn, result)
        return _reply(result, turn.root)

    async def _offer_approval(self, turn: "_Turn", held: Result) -> Answer:
        question = approval.question_for(turn.context, turn.root, getattr(held, "task", None))
        if question is None:
            return _reply(held, turn.root)
        # After the handshake era a server cannot send requests. It returns its question instead.
        if not turn.context.session.can_send_request:
            return self.dialogs.request(question)
        if await approval.ask(turn.context, question, turn.deadline):
            return _reply(await turn.approve(question), turn.root)
        return _reply(held, turn.root)

    async def _run(self, turn: "_Turn", given: Arguments) -> Result:
        tool, root, arguments = turn.tool, turn.root, _as_assigned(given.values)
        model, session = arguments.get("model"), arguments.get("session")
        if claim := self.connection.claim_for(arguments):
            model = model or claim.model
            session = session or claim.session
        call = Call(
            arguments=arguments,
            root=root,
            model=model or client_model(turn.context),
            session=session or None,
            waiting=turn.waiting,
            client=client_tool(turn.context),
        )

        def renew_and_run() -> Result:
            with suppress(RelayError):  # The tool itself will report what is wrong.
                renew_leases(root, call.model, call.session)
            result = tool.run(call)
            return _naming_as_ignored(result, call.unused) if call.unused else result

        key = json.dumps([tool.name, root, arguments], sort_keys=True)
        result = await turn.run(key, renew_and_run, lambda: _conditions(tool, root))
        if tool.changes_claims:
            self.connection.observe(result, root)
        if given.unknown:
            result = _naming_as_ignored(result, given.unknown)
        return result


class _Turn:
    """One call in progress: its project, its clock, and its reports of progress."""

    def __init__(self, context: Context, tool: Tool, background: Background) -> None:
        self.context = context
        self.tool = tool
        self.root = ""  # Until the arguments have been checked.
        seconds = answer_seconds(client_name(context))
        self.deadline = time.monotonic() + seconds
        self._cancelled = threading.Event()
        self.waiting = Waiting(
            deadline=self.deadline - min(seconds * _SPARE_SHARE, _MOST_SPARE_SECONDS),
            progress=self._remember_progress,
            is_cancelled=self._cancelled.is_set,
        )
        self._background = background
        self._progress = "Working"
        self._steps = count(1)

    async def run(
        self, key: str, function: Callable[[], Result], conditions: Conditions = lambda: None
    ) -> Result:
        work = EngineRun(
            function=function,
            conditions=conditions,
            on_error=self.failure,
            cancelled=self._cancelled,
        )
        return await self._background.run(
            key, work, deadline=self.deadline, tick=self._report_progress
        )

    async def approve(self, question: approval.Question) -> Result:
        from relay.engines.review.approve import approve

        def is_what_was_shown(review: "Review") -> bool:
            return review == question.review

        # With no deadline, since a repeated call would put the question to the person again.
        waiting = replace(self.waiting, deadline=None)
        return await self.run(
            f"approve {question.review.tree}",
            lambda: approve(
                question.root, question.task, confirm=is_what_was_shown, waiting=waiting
            ),
        )

    def failure(self, error: Exception) -> Result:
        return failures.report(error, command=["relay", "mcp", self.tool.name], root=self.root)

    def _remember_progress(self, message: str) -> None:
        self._progress = f"Running {message}"

    async def _report_progress(self) -> None:
        await self.context.session.report_progress(next(self._steps), None, self._progress)


def _as_assigned(arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the arguments; under `relay run`, less any model or session that the agent gave."""
    if assignment() is None:
        return arguments
    return {name: value for name, value in arguments.items() if name not in ("model", "session")}


def _naming_as_ignored(result: Result, names: list[str]) -> Result:
    return replace(result, notices=(*result.notices, ignored_notice(names)))


def _conditions(tool: Tool, root: str) -> object:
    """What a call's answer depends on. For a plain write nothing, lest it be made twice."""
    if tool.read_only:
        return object()  # Equal to no other: reading again is quick, and always right.
    if not tool.judges_files:
        return None
    project_root = find_root(root)
    if project_root is None:
        return None
    project = Project(project_root)
    if project.repo is None:
        return object()
    work = work_from_now(project, None)
    return work.baseline, work.dirty, project.repo.refs("refs/heads")


def _reply(result: Result, root: str) -> types.CallToolResult:
    """The result as text that ends by naming the project, and is short enough for any client."""
    text = render.as_text(result)
    if not root:
        return _tool_result(result, text[:TEXT_LIMIT])
    with suppress(RelayError, OSError):
        if project_root := find_root(root):
            root = str(project_root)
            if len(text) > TEXT_LIMIT - len(root) - 20:
                text = _saved_and_shortened(text, Project(project_root))
    footer = f"\nProject: {root}"
    return _tool_result(result, text[: TEXT_LIMIT - len(footer)] + footer)


def _saved_and_shortened(text: str, project: Project) -> str:
    path = project.run_state.new_log(f"{files.digest(text)}.md")
    files.replace(path, text.encode())
    return f"{text[:_EXCERPT_LENGTH]}\n…\nThe whole text, {len(text):,} characters, is in {path}"


def _tool_result(result: Result, text: str) -> types.CallToolResult:
    content = types.TextContent(type="text", text=text)
    # The replaced tools report a failed check as an ordinary result.
    is_error = result.status not in ("ok", "running") and not isinstance(result, Payload)
    return types.CallToolResult(content=[content], is_error=is_error)
