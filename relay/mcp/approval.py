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
    from relay.engines.review.approve import Review

_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve and commit", "default": False}},
    "required": ["approve"],
}
_LEAST_SECONDS = 10
_SECONDS_TO_COMMIT = 3
_MESSAGE_LIMIT = 8000


@dataclass(frozen=True)
class Question:
    """A held handoff, as it is put to the person."""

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


@dataclass(frozen=True)
class Answer:
    """What the person said to a question."""

    question: Question
    approved: bool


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

    def answer(self, params: types.CallToolRequestParams) -> Answer | None:
        """The person's answer, if this call is the repeat that carries it."""
        question = self.pending.pop(params.request_state or "", None)
        if question is None:
            return None
        response = (params.input_responses or {}).get("approval")
        return Answer(question=question, approved=_says_yes(response))


def question_for(context: Context, root: str, task: str | None) -> Question | None:
    """Return the question for a held handoff; None if there is none, or no form to show it."""
    from relay.engines.review.approve import review_of
    from relay.lifecycle.record import find_held
    from relay.state.project import open_project

    if not _can_show_forms(context):
        return None
    held = find_held(open_project(root), task)
    if not held:
        return None
    return Question(root=root, task=task, review=review_of(held))


async def ask(context: Context, question: Question, deadline: float) -> bool:
    """Ask during the call, as the handshake era allows. No answer in time is no."""
    seconds = deadline - time.monotonic()
    if seconds < _LEAST_SECONDS:
        return False
    with suppress(Exception):  # Whatever goes wrong with the dialog, the handoff stays held.
        dialog = context.session.elicit_form(question.message, _FORM, context.request_id)
        return _says_yes(await asyncio.wait_for(dialog, seconds - _SECONDS_TO_COMMIT))
    return False


def _can_show_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.elicitation is None:
        return False
    # In MCP, a client that names neither mode supports forms.
    return capabilities.elicitation.form is not None or capabilities.elicitation.url is None


def _says_yes(response: object) -> bool:
    if not isinstance(response, types.ElicitResult) or response.action != "accept":
        return False
    return (response.content or {}).get("approve") is True
