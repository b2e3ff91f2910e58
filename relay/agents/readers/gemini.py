"""Gemini CLI: `-o stream-json`, whose calls are also those of its transcripts."""

import re
import time

from relay.agents.account import Account, Cause, ToolError
from relay.agents.readers.base import EventReader
from relay.agents.readers.errors import tool_error
from relay.agents.readers.values import (
    KEPT_CHARACTERS,
    Event,
    as_dict,
    as_name,
    as_text,
    end,
    total,
    without_tagged,
)

# After an API error, the exit code is the HTTP status modulo 256.
_STATUS_BY_EXIT_CODE = {status % 256: status for status in (400, 401, 403, 429, 500, 502, 503, 504)}
_CAUSE_BY_EXIT_CODE: dict[int | None, Cause] = {41: "login", 55: "untrusted"}
_ACCOUNT_NOT_SERVED = r"IneligibleTierError: .*"
_RETRY_DELAY = r"retryDelayMs\"?: ?(\d{1,12})"
_RETRY = r"(?m)^Attempt \d+ failed.*Retrying.*"


class GeminiOutput(EventReader):
    """Reads Gemini's events."""

    def __init__(self) -> None:
        super().__init__()
        # The message that is arriving in pieces.
        self._message = ""
        self._has_answered = False
        # The newest error as Gemini worded it.
        self._complaint = ""

    def take(self, event: Event) -> None:
        kind = event.get("type")
        if kind == "message" and event.get("role") == "assistant":
            self._take_words(event)
            return
        self._message = ""
        if kind == "init":
            self.account.session = as_name(event.get("session_id"))
        elif kind == "message":
            self.add_request(users_words(as_text(event.get("content"))))
        elif kind == "tool_use":
            self.model_answered()
            call_id, name = as_name(event.get("tool_id")), as_name(event.get("tool_name"))
            self.begin_tool(call_id, name, as_dict(event.get("parameters")))
        elif kind == "tool_result":
            output = as_text(event.get("output")) or _error_message(event)
            failed = event.get("status") != "success"
            self.end_tool(as_name(event.get("tool_id")), failed=failed, output=output)
        elif kind == "error" and event.get("severity") == "error":
            self._complaint = as_text(event.get("message"))
        elif kind == "result":
            self._take_result(event)

    def model_answered(self) -> None:
        super().model_answered()
        self._has_answered = True
        self._complaint = ""

    def begin_tool(self, call_id: str, name: str, given: Event) -> None:
        if name == "run_shell_command":
            self.begin_command(call_id, as_text(given.get("command")))
        elif name in ("write_file", "replace"):
            self.begin_edit(call_id, [as_name(given.get("file_path"))])
        elif name == "write_todos":
            self.set_plan(given.get("todos"), "description")
        else:
            self.begin_call(call_id, name)

    def end_tool(self, call_id: str, *, failed: bool, output: str) -> None:
        """End a call. A command is a "success" whatever its exit code, which follows its output."""
        exit_code = None
        if stated := re.findall(r"(?m)^Exit Code: (\d{1,3})$", output[-300:]):
            exit_code = int(stated[-1])
        self.end_call(call_id, failed=failed, output=output, exit_code=exit_code)

    def _take_words(self, event: Event) -> None:
        self.model_answered()
        if not event.get("delta"):
            self._message = ""
        if len(self._message) <= KEPT_CHARACTERS:
            self._message += as_text(event.get("content"))
            self.add_words(self._message)

    def _take_result(self, event: Event) -> None:
        if (tokens := total(event.get("stats"), "total_tokens")) is not None:
            self.account.tokens = tokens
        if event.get("status") == "error":
            self._complaint = _error_message(event) or self._complaint
            self.end_turn(tool_error(self._complaint))
        else:
            self.end_turn()

    def finish(self, exit_code: int | None = None, stderr: str = "") -> Account:
        account = super().finish(exit_code, stderr)
        if exit_code is None:
            account.error = self._error_when_stopped(stderr)
        elif account.error or not account.has_ended:
            account.error = self._error_at_exit(exit_code, stderr)
        return account

    def _error_when_stopped(self, stderr: str) -> ToolError | None:
        # Gemini answers the signal that stops it with an error result of its own.
        error = self.account.error
        if error and error.cause != "other":
            return error
        # Retries show only on stderr. Had the model ever answered, they might be long past.
        if not self._has_answered and (retries := re.findall(_RETRY, end(stderr))):
            return tool_error(retries[-1])
        return None

    def _error_at_exit(self, exit_code: int, stderr: str) -> ToolError | None:
        if turned_away := re.search(_ACCOUNT_NOT_SERVED, end(stderr)):
            return tool_error(turned_away[0], cause="unserved")
        status, cause = _STATUS_BY_EXIT_CODE.get(exit_code), _CAUSE_BY_EXIT_CODE.get(exit_code)
        if status is None and cause is None:
            return self.account.error
        resets_at = None
        if delays := re.findall(_RETRY_DELAY, stderr):
            resets_at = time.time() + int(delays[-1]) / 1000
        message = self._complaint or end(stderr) or f"It exited with {exit_code}."
        return tool_error(message, status=status, cause=cause, resets_at=resets_at)


def users_words(text: str) -> str:
    return without_tagged(text, "session_context", "hook_context")


def _error_message(event: Event) -> str:
    return as_text(as_dict(event.get("error")).get("message"))
