"""Offer a held handoff to the person, in the client's own dialog. The model is never asked."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mcp import types

from relay import render
from relay.mcp.connection import Context

if TYPE_CHECKING:
    from relay.engines.session.approve import Review

_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve and commit", "default": False}},
    "required": ["approve"],
}
_LEAST_SECONDS = 10
_MESSAGE_LIMIT = 8000


@dataclass(frozen=True)
class Question:
    root: str
    task: str | None
    review: "Review"

    @property
    def message(self) -> str:
        from relay.render.handoff import review

        body = review(self.review)
        if len(body) > _MESSAGE_LIMIT:
            body = f"{body[:_MESSAGE_LIMIT]}\n… Cut short: run `relay approve` to see it all."
        return render.printable(f"{self.review.question}\n\n{body}")


@dataclass
class Dialogs:
    """Questions that the client is to put to the person before it repeats the call."""

    pending: dict[str, Question] = field(default_factory=dict)

    def request(self, question: Question) -> types.InputRequiredResult:
        token = os.urandom(16).hex()
        self.pending[token] = question
        params = types.ElicitRequestFormParams(message=question.message, requested_schema=_FORM)
        requests: Any = {"approval": types.ElicitRequest(params=params)}
        return types.InputRequiredResult(input_requests=requests, request_state=token)

    def answer(self, params: types.CallToolRequestParams) -> tuple[Question, bool] | None:
        question = self.pending.pop(params.request_state or "", None)
        response = (params.input_responses or {}).get("approval")
        return (question, _says_yes(response)) if question else None


def question_for(context: Context, root: str, task: str | None) -> Question | None:
    from relay.engines.session.approve import find_held, review_of
    from relay.state.project import open_project

    capabilities = context.session.client_capabilities
    offered = capabilities.elicitation if capabilities else None
    if offered is None or (offered.url is not None and offered.form is None):
        return None
    held = find_held(open_project(root), task)
    return Question(root, task, review_of(held)) if held else None


async def ask(context: Context, question: Question, deadline: float) -> bool:
    """Ask now, as the handshake era allows. No answer in time is no."""
    if (seconds := deadline - time.monotonic()) < _LEAST_SECONDS:
        return False
    with suppress(Exception):  # Whatever goes wrong with the dialog, the handoff stays held.
        dialog = context.session.elicit_form(question.message, _FORM, context.request_id)
        return _says_yes(await asyncio.wait_for(dialog, seconds - 3))
    return False


def _says_yes(answer: object) -> bool:
    accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    return accepted and (getattr(answer, "content", None) or {}).get("approve") is True
