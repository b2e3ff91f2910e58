"""opencode: `run --format json`."""

import re

from relay.agents.account import Cause
from relay.agents.readers.base import EventReader
from relay.agents.readers.errors import tool_error
from relay.agents.readers.values import (
    Event,
    as_dict,
    as_integer,
    as_name,
    as_number,
    as_text,
    total,
)

_CAUSES: dict[str, Cause] = {"ContextOverflowError": "overflow", "ProviderAuthError": "login"}
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.{1,1000})$"
# "small" is true of side requests, such as that for the session's title.
_FAILED_REQUEST = rb'.*\blevel=ERROR .*message="stream error".* small=false .*error\.error="([^"]*)'
_LONGEST_LOG_LINE = 2000


class OpencodeOutput(EventReader):
    """Reads opencode's events."""

    def __init__(self) -> None:
        super().__init__()
        self._log_line = b""

    def feed_errors(self, data: bytes) -> None:
        """Look for a usage limit in its log on stderr, since no event tells of one."""
        *lines, rest = (self._log_line + data).split(b"\n")
        self._log_line = rest[:_LONGEST_LOG_LINE]
        for line in lines:
            if failed := re.match(_FAILED_REQUEST, line[:_LONGEST_LOG_LINE]):
                self.retrying = tool_error(failed[1].decode(errors="replace"))
                self.account.is_stalled = self.retrying.cause == "limit"

    def take(self, event: Event) -> None:
        self.account.session = self.account.session or as_name(event.get("sessionID"))
        kind, part = event.get("type"), as_dict(event.get("part"))
        if kind == "step_start":
            self.model_answered()
        elif kind == "text":
            self._take_text(part)
        elif kind == "tool_use":
            self.model_answered()
            self._take_tool_use(part)
        elif kind == "step_finish":
            self._take_step_finish(part)
        elif kind == "error":
            self._take_error(as_dict(event.get("error")))

    def _take_text(self, part: Event) -> None:
        if not part.get("synthetic"):
            self.model_answered()
            self.add_words(as_text(part.get("text")))
        elif as_dict(part.get("metadata")).get("compaction_continue"):
            # Only now does it show that the last text was a summary, and not the end of the turn.
            self.account.summary = self.account.last_words
            self.account.has_ended = False

    def _take_tool_use(self, part: Event) -> None:
        call_id, name = as_name(part.get("callID")), as_name(part.get("tool"))
        state = as_dict(part.get("state"))
        given = as_dict(state.get("input"))
        if name == "bash":
            self.begin_command(call_id, as_text(given.get("command")))
        elif name in ("write", "edit", "multiedit"):
            self.begin_edit(call_id, [as_name(given.get("filePath"))])
        elif name in ("patch", "apply_patch"):
            self.begin_edit(call_id, re.findall(_PATCHED_FILE, as_text(given.get("patchText"))))
        elif name == "todowrite":
            self.set_plan(given.get("todos"), "content")
        else:
            self.begin_call(call_id, name)
        if state.get("status") in ("completed", "error"):
            self.end_call(
                call_id,
                failed=state["status"] == "error",
                output=as_text(state.get("error")) or as_text(state.get("output")),
                exit_code=as_integer(as_dict(state.get("metadata")).get("exit")),
            )

    def _take_step_finish(self, part: Event) -> None:
        counts = as_dict(part.get("tokens"))
        tokens = total(counts, "total")
        if tokens is None and counts:
            cached = total(counts.get("cache"), "read", "write") or 0
            tokens = cached + (total(counts, "input", "output", "reasoning") or 0)
        self.add_tokens(tokens)
        if (cost := as_number(part.get("cost"))) is not None:
            self.account.cost = (self.account.cost or 0) + cost
        self.account.has_ended = part.get("reason") != "tool-calls"

    def _take_error(self, error: Event) -> None:
        name, data = as_name(error.get("name")), as_dict(error.get("data"))
        message = as_text(data.get("message")) or name
        status = as_integer(data.get("statusCode"))
        self.end_turn(tool_error(message, status=status, cause=_CAUSES.get(name)))
