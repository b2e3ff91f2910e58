"""Codex: `exec --json`, whose items are much like those of its transcripts."""

import re
import shlex

from relay.agents.readers.base import EventReader
from relay.agents.readers.errors import tool_error
from relay.agents.readers.values import (
    Event,
    as_dict,
    as_dicts,
    as_integer,
    as_name,
    as_text,
    beginning,
    text_of,
    total,
)

_SHELL = r"(.*/)?(ba|z|da)?sh"


class CodexOutput(EventReader):
    """Reads Codex's events."""

    def take(self, event: Event) -> None:
        kind = event.get("type")
        if kind == "thread.started":
            self.account.session = as_name(event.get("thread_id"))
        elif kind == "turn.started":
            self.account.has_ended = False
        elif kind in ("item.started", "item.updated", "item.completed"):
            self.take_item(as_dict(event.get("item")), is_complete=kind == "item.completed")
        elif kind == "error":  # Only `turn.failed` says that it has given up.
            self.retrying = tool_error(as_text(event.get("message")))
        elif kind == "turn.failed":
            self.end_turn(tool_error(as_text(as_dict(event.get("error")).get("message"))))
        elif kind == "turn.completed":
            self.take_usage(event.get("usage"))
            self.end_turn()

    def take_usage(self, usage: object) -> None:
        """Take the whole thread's count of tokens, whose input includes what was cached."""
        if (tokens := total(usage, "input_tokens", "output_tokens")) is not None:
            self.account.tokens = tokens

    def take_item(self, item: Event, *, is_complete: bool) -> None:
        # The output has `agent_message` where a transcript has `AgentMessage`.
        kind = as_name(item.get("type")).replace("_", "").lower()
        call_id = as_name(item.get("id"))
        if kind == "agentmessage":
            self.add_words(as_text(item.get("text")) or text_of(item.get("content")))
        elif kind == "commandexecution":
            self.begin_command(call_id, command_text(item.get("command")))
        elif kind == "filechange":
            self.begin_edit(call_id, _changed_paths(item.get("changes")))
        elif kind == "mcptoolcall":
            self.begin_call(call_id, as_name(item.get("tool")))
        elif kind == "todolist":
            self._take_todo_list(item)
        elif kind != "reasoning":  # That leaves items of type `error`, which are mere warnings.
            return
        self.model_answered()
        if is_complete:
            self.end_call(
                call_id,
                failed=item.get("status") in ("failed", "declined"),
                output=_output(item),
                exit_code=as_integer(item.get("exit_code")),
            )

    def _take_todo_list(self, item: Event) -> None:
        steps = []
        for step in as_dicts(item.get("items")):
            status = "completed" if step.get("completed") else "pending"
            steps.append({"text": step.get("text"), "status": status})
        self.set_plan(steps, "text")


def command_text(command: object) -> str:
    """What the model typed, without the `bash -c` that Codex puts around it."""
    if isinstance(command, list):
        words = [as_text(word) for word in command]
        whole = " ".join(words)
    else:
        whole = beginning(as_text(command))
        try:
            words = shlex.split(whole)
        except ValueError:
            return whole
    if len(words) == 3 and words[1] in ("-c", "-lc") and re.fullmatch(_SHELL, words[0]):
        return words[2]
    return whole


def _changed_paths(changes: object) -> list[str]:
    if isinstance(changes, dict):
        return [as_name(path) for path in changes]
    return [as_name(change.get("path")) for change in as_dicts(changes)]


def _output(item: Event) -> str:
    return (
        as_text(item.get("aggregated_output"))
        or as_text(item.get("stderr"))
        or as_text(as_dict(item.get("error")).get("message"))
        or text_of(as_dict(item.get("result")).get("content"))
    )
