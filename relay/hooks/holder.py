"""Which claims are those of the conversation that called a hook."""

import os
from contextlib import suppress

from relay.errors import RelayError
from relay.hooks.event import Event
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state import conversations
from relay.state.claims import Claim, read_claims, renew, restore_lease
from relay.state.edit import editing
from relay.state.project import Project
from relay.state.run_records import Conversation


def is_own(claim: Claim, event: Event, project: Project) -> bool:
    """Whether a claim is that of the conversation that called the hook.

    Hooks are seldom given relay's session, so go by the tool, its session and the checkout.
    """
    sender = event.sender().name
    claiming_tool, _, conversation = claim.tool.partition(":")
    names_a_conversation = bool(claiming_tool == sender and conversation and event.session)
    if names_a_conversation and conversation == event.session:
        return True
    if session := os.environ.get("RELAY_SESSION"):
        return claim.session == session
    if names_a_conversation or claim.checkout != str(project.root):
        return False
    if claiming_tool == sender or sender in claim.model.lower():
        return True
    return claim.model in (os.environ.get("RELAY_MODEL"), event.data.get("model"))


def attend_to_claims(event: Event, project: Project) -> Claim | None:
    """Record the transcript with the caller's claims. Renew the newest, and return it."""
    claims = [claim for claim in Queue(project).claims.values() if is_own(claim, event, project)]
    for claim in claims:
        _record_holder(event, project, claim)
    newest = max(claims, key=lambda claim: claim.since, default=None)
    if newest and not newest.expired:
        renew(project, newest)
    return newest


def enter_conversation(event: Event, project: Project) -> bool:
    """Remember the caller's conversation. Return whether it is new to the tool's process.

    One that follows another in the same process, as after `/clear`, inherits its claims.
    """
    if not event.session:
        return True
    tool_name = event.sender().name
    process = conversations.client_process(tool_name)
    previous = conversations.newest_in_process(project, tool_name, process)
    if previous and previous.id == event.session and previous.transcript == event.transcript:
        return False
    conversation = Conversation(
        tool=tool_name,
        id=event.session,
        process=process,
        transcript=event.transcript,
        follows_another=event.data.get("source") != "startup",
    )
    is_new = not any(map(conversation.is_same, conversations.known_conversations(project)))

    # A briefing is worth having even where nothing can be written.
    with suppress(OSError, RelayError), editing(project) as edit:
        conversations.remember(edit, conversation)
        inherited = []
        if previous and conversation.follows_another:
            inherited = [old for old in read_claims(edit).values() if old.tool == previous.label]
        for claim in inherited:
            transitions.update_claim(edit, claim._replace(tool=conversation.label))
        edit.apply()
        for claim in inherited:
            restore_lease(edit, claim)
    return is_new


def _record_holder(event: Event, project: Project, seen: Claim) -> None:
    tool = seen.tool
    # Whoever made the claim has handed its session to this conversation.
    if event.session and seen.session == os.environ.get("RELAY_SESSION"):
        tool = Conversation(tool=event.sender().name, id=event.session).label
    transcript = event.transcript or seen.transcript
    if (tool, transcript) == (seen.tool, seen.transcript):
        return

    with suppress(OSError, RelayError), editing(project) as edit:
        claim = read_claims(edit).get(seen.task)
        if claim is None or claim.session != seen.session:
            return  # It ended, or changed hands, while we waited for the lock.
        transitions.update_claim(edit, claim._replace(tool=tool, transcript=transcript))
        if work := TaskRecord(edit, claim.task).work:
            transitions.update_work(edit, conversations.with_transcript(work, transcript))
        edit.apply()
        restore_lease(edit, claim)
