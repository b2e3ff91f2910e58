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

    claim = _own_claim(event, open_project(event.root))
    model = claim.model if claim else os.environ.get("RELAY_MODEL") or event.tool
    return render.as_text(
        start_session(event.root, model=model, session=claim.session if claim else None)
    )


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
    if claim is None or event.data.get("stop_hook_active") or event.data.get("loop_count"):
        return None
    return remind_once(project, claim)


def owner_objection(event: Event, root: str, path: str) -> str | None:
    project = open_project(root)
    name = Path(path).relative_to(root).as_posix()
    for claim in Queue(project).claims.values():
        is_anothers = claim.owns and not claim.expired and not _is_own(claim, event, project)
        if is_anothers and not project.is_document(name) and matcher(claim.owns)(name):
            return (
                f"{name} is owned by {claim.model}, for {claim.task}. Leave it alone, or queue the "
                "change with `relay task add`. "
                f"If that claim is yours: `relay claim {claim.task} --resume`."
            )
    return None


def _own_claim(event: Event, project: Project) -> Claim | None:
    mine = [one for one in Queue(project).claims.values() if _is_own(one, event, project)]
    claim = max(mine, key=lambda one: one.since, default=None)
    if claim and not claim.expired:
        renew(project, claim)
    return claim


def _is_own(claim: Claim, event: Event, project: Project) -> bool:
    """Hooks are given no session of relay's, so go by the tool, its session and the checkout."""
    if session := os.environ.get("RELAY_SESSION"):
        return claim.session == session
    tool, _, conversation = claim.tool.partition(":")
    if tool == event.tool and conversation and event.session:
        return conversation == event.session
    names = (os.environ.get("RELAY_MODEL"), event.data.get("model"))
    is_same_agent = event.tool == tool or event.tool in claim.model.lower() or claim.model in names
    return is_same_agent and claim.checkout == str(project.root)
