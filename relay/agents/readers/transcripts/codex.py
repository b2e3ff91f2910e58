"""Codex's transcripts: `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from relay.agents.account import Cause
from relay.agents.readers.codex import CodexOutput, command_text
from relay.agents.readers.errors import tool_error
from relay.agents.readers.reset_times import timestamp
from relay.agents.readers.transcripts.base import TranscriptReader, tools_home
from relay.agents.readers.values import (
    Event,
    as_dict,
    as_integer,
    as_name,
    as_number,
    as_text,
    beginning,
    text_of,
)

_CAUSES: dict[str, Cause] = {
    "usage_limit_exceeded": "limit",
    "context_window_exceeded": "overflow",
    "unauthorized": "login",
}
_SUMMARY_PREAMBLE = r"\AAnother language model started[^\n]*\n"
_CALL_IN_SCRIPT = r"\btools\.(\w{1,200})\(\s*"


class CodexTranscript(TranscriptReader, CodexOutput):
    """Reads Codex's transcript. It has finished work as items, and all else only as calls."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._resets_at: float | None = None
        # The tools of the newest call, with their arguments, until it is answered.
        self._awaited: list[tuple[str, Event]] = []

    @classmethod
    def paths_for(cls, folder: Path) -> Iterable[Path]:
        return tools_home("CODEX_HOME", "~/.codex").glob("sessions/*/*/*/rollout-*.jsonl")

    def take(self, event: Event) -> None:
        kind, payload = event.get("type"), as_dict(event.get("payload"))
        if kind == "session_meta" and not self.folder:
            self.folder = as_name(payload.get("cwd"))
            self.account.session = as_name(payload.get("id"))
            self.is_subagents = "subagent" in as_dict(payload.get("source"))
        elif kind == "event_msg":
            self._take_event(payload, as_name(event.get("timestamp")))
        elif kind == "response_item":
            self._take_call(payload)
        elif kind == "compacted":
            summary = re.sub(_SUMMARY_PREAMBLE, "", as_text(payload.get("message")))
            self.account.summary = beginning(summary) or self.account.summary

    def _take_event(self, payload: Event, when: str) -> None:
        kind = payload.get("type")
        if kind == "item_completed":
            self._take_completed(as_dict(payload.get("item")))
        elif kind == "task_started":
            self.account.has_ended = False
        elif kind == "token_count":
            self.take_usage(as_dict(payload.get("info")).get("total_token_usage"))
            self._resets_at = _when_limits_lift(as_dict(payload.get("rate_limits")))
        elif kind == "task_complete":
            self._awaited = []
            self._take_task_complete(as_dict(payload.get("error")), when)

    def _take_completed(self, item: Event) -> None:
        if item.get("type") in ("UserMessage", "AgentMessage", "CommandExecution", "FileChange"):
            self.has_messages = True
        if item.get("type") == "UserMessage":
            self.add_request(text_of(item.get("content")))
            return
        if item.get("type") == "CommandExecution":
            ran = command_text(item.get("command"))
            self._awaited = [call for call in self._awaited if call[1].get("cmd") != ran]
        self.take_item(item, is_complete=True)

    def _take_task_complete(self, error: Event, when: str) -> None:
        if not error:
            self.end_turn()
            return
        info = error.get("codex_error_info")
        status = None
        for details in as_dict(info).values():
            status = as_integer(as_dict(details).get("http_status_code"))
        self.end_turn(
            tool_error(
                as_text(error.get("message")),
                status=status,
                cause=_CAUSES.get(as_name(info)),
                resets_at=self._resets_at,
                when=timestamp(when),
            )
        )

    def _take_call(self, payload: Event) -> None:
        kind = payload.get("type")
        if kind in ("custom_tool_call_output", "function_call_output"):
            self._awaited = []
            return
        if kind == "custom_tool_call":
            self._awaited = _calls_in_script(beginning(as_text(payload.get("input"))))
        elif kind == "function_call":
            arguments = _leading_object(as_text(payload.get("arguments")))
            self._awaited = [(as_name(payload.get("name")), arguments)]
        else:
            return
        for name, arguments in self._awaited:
            if name == "update_plan" and arguments:
                self.set_plan(arguments.get("plan"), "step")

    def close(self) -> None:
        for number, (name, arguments) in enumerate(self._awaited):
            if command := command_text(arguments.get("cmd") or arguments.get("command")):
                self.begin_command(f"awaited {number}", command)
            else:
                self.begin_call(f"awaited {number}", name)
        super().close()


def _when_limits_lift(limits: Event) -> float | None:
    """Return the latest reset among the windows that are used up, short or long."""
    times = []
    for name in ("primary", "secondary"):
        window = as_dict(limits.get(name))
        resets_at = as_number(window.get("resets_at"))
        if resets_at and (as_number(window.get("used_percent")) or 0) >= 100:
            times.append(resets_at)
    return max(times, default=None)


def _calls_in_script(script: str) -> list[tuple[str, Event]]:
    """Return the tools that the model's JavaScript calls, with any arguments that are JSON."""
    calls = []
    for call in re.finditer(_CALL_IN_SCRIPT, script):
        arguments = _leading_object(script[call.end() :])
        if not arguments and call[1] == "exec_command":
            arguments = {"cmd": script[call.end() :].partition("\n")[0]}
        calls.append((call[1], arguments))
    return calls


def _leading_object(text: str) -> Event:
    try:
        return as_dict(json.JSONDecoder().raw_decode(text)[0])
    except (ValueError, RecursionError):
        return {}
