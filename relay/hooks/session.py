"""The hooks that need the project itself."""

import os
from pathlib import Path

from relay.documents.globs import matcher
from relay.hooks.event import Event
from relay.state.claims import Claim, renew
from relay.state.project import Project, open_project
from relay.state.queue import Queue


def briefing(event: Event) -> str:
    from relay import render, start_session

    if claim := _own_claim(event, open_project(event.root)):
        result = start_session(event.root, model=claim.model, session=claim.session)
    else:
        model = os.environ.get("RELAY_MODEL") or event.sender().name
        result = start_session(event.root, model=model)
    return render.as_text(result)


def snapshot(event: Event) -> None:
    from relay.engines.session.note import checkpoint

    project = open_project(event.root)
    claim = _own_claim(event, project)
    checkpoint(project, claim.task if claim else None)


def reminder(event: Event) -> str | None:
    """Once per claim: stop hooks fire after every turn, and some tools run them twice."""
    from relay.engines.session.reminder import remind_once

    project = open_project(event.root)
    claim = _own_claim(event, project)
    was_kept_working = event.data.get("stop_hook_active") or event.data.get("loop_count")
    if claim is None or was_kept_working:
        return None
    return remind_once(project, claim)


def owner_objection(event: Event, root: str, path: str) -> str | None:
    project = open_project(root)
    name = Path(path).relative_to(root).as_posix()
    for claim in Queue(project).claims.values():
        if not claim.owns or claim.expired or _is_own(claim, event, project):
            continue
        if not project.is_document(name) and matcher(claim.owns)(name):
            return (
                f"{name} is owned by {claim.model}, for {claim.task}. Leave it alone, or queue the "
                "change with `relay task add`. "
                f"If that claim is yours: `relay claim {claim.task} --resume`."
            )
    return None


def _own_claim(event: Event, project: Project) -> Claim | None:
    """The caller's newest claim. Its lease is renewed, since the caller is plainly alive."""
    claims = Queue(project).claims.values()
    own_claims = [claim for claim in claims if _is_own(claim, event, project)]
    newest = max(own_claims, key=lambda claim: claim.since, default=None)
    if newest and not newest.expired:
        renew(project, newest)
    return newest


def _is_own(claim: Claim, event: Event, project: Project) -> bool:
    """Hooks are given no session of relay's, so go by the tool, its session and the checkout."""
    if session := os.environ.get("RELAY_SESSION"):
        return claim.session == session

    sender = event.sender().name
    claiming_tool, _, conversation = claim.tool.partition(":")
    if claiming_tool == sender and conversation and event.session:
        return conversation == event.session

    if claim.checkout != str(project.root):
        return False
    if claiming_tool == sender or sender in claim.model.lower():
        return True
    return claim.model in (os.environ.get("RELAY_MODEL"), event.data.get("model"))
