"""Keep the accounts of the attempts that `relay run` makes, with their secrets removed."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from relay.agents.account import Account, Call, Step
from relay.secrets import redact_freely
from relay.state import typed_json
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.workspace import files

# In characters. Texts are cut to these only after their secrets are removed.
_LONG_TEXT = 1500
_SHORT_TEXT = 500
_LINE = 200


@dataclass(frozen=True)
class PastSession:
    """One session of an agent, from a transcript or from an attempt that was remembered."""

    agent: str
    # When it was last heard of, in seconds since 1970.
    when: float
    account: Account
    # What relay itself knows of how it ended.
    ending: str = ""
    transcript: str = ""
    # Whether it has ended without trying to hand over, so that its last words may be a question.
    left_no_handoff: bool = False


def remember_attempt(
    project: Project,
    task: str,
    agent: str,
    account: Account,
    ending: str,
    left_no_handoff: bool = False,
) -> None:
    """Store how an attempt stands. The last attempt that got anywhere is kept beside it."""
    attempt = PastSession(
        agent=agent,
        when=time.time(),
        account=fit_to_show(account),
        ending=redact_freely(ending),
        left_no_handoff=left_no_handoff,
    )
    earlier = []
    for past in remembered_attempts(project, task):
        if past.account.opened != account.opened:
            earlier.append(past)
    kept = [attempt]
    if worth_keeping := most_telling(earlier):
        kept.append(worth_keeping)
    project.run_state.create()
    files.store_state(_path(project, task), typed_json.to_json(kept))


def remembered_attempts(project: Project, task: str) -> list[PastSession]:
    """Return the stored attempts at a task, the newest first."""
    try:
        stored = files.load_state(_path(project, task))
        attempts: list[PastSession] = typed_json.from_json(list[PastSession], stored)
    except typed_json.WrongShape:
        return []
    return attempts


def words_in_place_of_a_handoff(project: Project, task: str) -> str:
    """Return what the newest attempt at a task said last, if it did not try to hand over."""
    for attempt in remembered_attempts(project, task)[:1]:
        if attempt.left_no_handoff and attempt.account.error is None:
            return known_secrets(project).hide(attempt.account.last_words.strip())
    return ""


def most_telling(sessions: list[PastSession]) -> PastSession | None:
    """Return the first session that did any work, or else the first that said anything."""
    worked = [session for session in sessions if session.account.has_worked]
    spoke = [session for session in sessions if session.account.last_words]
    return next(iter(worked + spoke), None)


def fit_to_show(account: Account) -> Account:
    """Return a copy of an account with no secrets and no long texts."""
    plan = [
        Step(text=_shortened(step.text), status=_shortened(step.status, 20))
        for step in account.plan
    ]
    error = account.error
    if error:
        error = replace(error, message=_shortened(error.message, _SHORT_TEXT))
    return replace(
        account,
        session=_shortened(account.session),
        error=error,
        last_words=_shortened_in_the_middle(account.last_words, _LONG_TEXT),
        edited=[_shortened(path, _SHORT_TEXT) for path in account.edited],
        requests=[_shortened(request, _SHORT_TEXT) for request in account.requests],
        summary=_shortened(account.summary, _LONG_TEXT),
        plan=plan,
        commands=[_shortened_call(call) for call in account.commands],
        failures=[_shortened_call(call) for call in account.failures],
    )


def _shortened_call(call: Call) -> Call:
    return replace(
        call, text=_shortened(call.text), output=_shortened_in_the_middle(call.output, _SHORT_TEXT)
    )


def _shortened(text: str, size: int = _LINE) -> str:
    """Shorten a text to its start, and remove its secrets."""
    text = redact_freely(text)
    if len(text) <= size:
        return text
    return f"{text[: size - 1]}…"


def _shortened_in_the_middle(text: str, size: int) -> str:
    """Shorten a text to its start and its end, and remove its secrets.

    It keeps more of the end, where a program says what went wrong and an agent what is left to do.
    """
    text = redact_freely(text)
    if len(text) <= size:
        return text
    head = size // 4
    return f"{text[:head]} … {text[head + 3 - size :]}"


def _path(project: Project, task: str) -> Path:
    return project.run_state.output_folder(task) / "accounts.json"
