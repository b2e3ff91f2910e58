"""The coding tools' recent conversations, and which of them a claim belongs to.

Only hooks learn where a transcript lies, or that a tool has begun a new conversation. They leave
that here for the commands and the MCP server, which make the claims.
"""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from relay import agents
from relay.state.project import Project
from relay.state.run_records import Conversation, Work

if TYPE_CHECKING:
    from relay.state.edit import Edit

_MOST_CONVERSATIONS = 100
_MOST_TRANSCRIPTS = 5


def client_process(tool_name: str) -> str:
    """What identifies the calling tool's process, if that has one conversation at a time."""
    if not agents.named(tool_name).has_one_conversation_at_a_time:
        return ""
    from relay.agents.ancestry import client_pid
    from relay.workspace import process

    pid = client_pid()
    return f"{pid} {process.identity(pid)}" if pid else ""


def known_conversations(project: Project) -> list[Conversation]:
    """Return the recent conversations, newest last."""
    return project.run_state.conversations.read() or []


def newest_in_process(project: Project, tool_name: str, process: str) -> Conversation | None:
    for known in reversed(known_conversations(project)):
        if process and (known.tool, known.process) == (tool_name, process):
            return known
    return None


def remember(edit: Edit, conversation: Conversation) -> None:
    others = [known for known in known_conversations(edit) if not known.is_same(conversation)]
    edit.store(edit.run_state.conversations, [*others, conversation][-_MOST_CONVERSATIONS:])


def calling_conversation(project: Project, given: str | None) -> Conversation | None:
    """The conversation behind a command. `given` is as `claim_task` takes its `tool`."""
    if given is None:
        detected = agents.detect()
        given = detected.name if detected else ""
    tool_name, _, conversation_id = given.partition(":")
    if not tool_name:
        return None

    process = client_process(tool_name)
    if not conversation_id:
        conversation_id = os.environ.get(agents.named(tool_name).session_variable, "")
        current = newest_in_process(project, tool_name, process)
        # An MCP server outlives `/clear`, so its environment names the first conversation.
        if current and (current.follows_another or not conversation_id):
            return current

    conversation = Conversation(tool=tool_name, id=conversation_id, process=process)
    for known in reversed(known_conversations(project)):
        if known.label == conversation.label:
            return known
    return conversation


def with_transcript(work: Work, transcript: str) -> Work:
    if not transcript:
        return work
    others = [path for path in work.transcripts if path != transcript]
    return replace(work, transcripts=(*others, transcript)[-_MOST_TRANSCRIPTS:])
