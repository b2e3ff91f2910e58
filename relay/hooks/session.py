"""The hooks that need the project itself."""

import os
from pathlib import Path

from relay.documents.globs import matcher
from relay.hooks.event import Event
from relay.hooks.holder import attend_to_claims, enter_conversation, is_own
from relay.lifecycle.queue import Queue
from relay.state.caller import assignment
from relay.state.claims import Claim, checkout_of
from relay.state.project import open_project

# The `source` of a session that begins with the prompt that it was started with.
_FRESH_SOURCES = (None, "startup", "new")


def briefing(event: Event) -> str | None:
    """Return the briefing for a session that starts, or is resumed, cleared or compacted."""
    project = open_project(event.root)
    enter_conversation(event, project)
    claim = attend_to_claims(event, project)
    if assignment() and event.data.get("source") in _FRESH_SOURCES:
        return None  # `relay run` has put the briefing in the prompt.
    return _briefing_text(event, claim)


def briefing_with_first_prompt(event: Event) -> str | None:
    project = open_project(event.root)
    is_first_prompt = enter_conversation(event, project)
    claim = attend_to_claims(event, project)
    if assignment() or not is_first_prompt:
        return None
    return _briefing_text(event, claim)


def _briefing_text(event: Event, claim: Claim | None) -> str:
    from relay import render, start_session

    sender = event.sender()
    if claim:
        result = start_session(event.root, model=claim.model, session=claim.session)
    else:
        result = start_session(event.root, model=os.environ.get("RELAY_MODEL") or sender.name)
    text = render.as_text(result)
    if sender.sandbox_advice:
        text += f"\n\n{sender.sandbox_advice}"
    return text


def snapshot(event: Event) -> None:
    from relay.engines.session.note import checkpoint

    project = open_project(event.root)
    if claim := attend_to_claims(event, project):
        checkpoint(checkout_of(project, claim), claim.task)
    else:
        checkpoint(project, None)


def reminder(event: Event) -> str | None:
    """Return the reminder to hand over, if one is due.

    Once per claim: stop hooks fire after every turn, and some tools run them twice.
    """
    from relay.engines.session.reminder import remind_once

    project = open_project(event.root)
    claim = attend_to_claims(event, project)
    was_kept_working = event.data.get("stop_hook_active") or event.data.get("loop_count")
    if claim is None or was_kept_working:
        return None
    return remind_once(project, claim, tool=event.sender(), conversation=event.session)


def owner_objection(event: Event, root: str, path: str) -> str | None:
    project = open_project(root)
    name = Path(path).relative_to(root).as_posix()
    for claim in Queue(project).claims.values():
        if not claim.owns or claim.expired or is_own(claim, event, project):
            continue
        if not project.is_document(name) and matcher(claim.owns)(name):
            return (
                f"{name} is owned by {claim.model}, for {claim.task}. Leave it alone, or queue the "
                "change with `relay task add`. "
                f"If that claim is yours: `relay claim {claim.task} --resume`."
            )
    return None
