"""Adapters for coding tools' hooks. A hook never blocks by accident: every path exits 0.

This package runs before each edit, so it imports almost nothing until it must.
"""

import json
import sys

from relay.hooks import detach, guard, throttle
from relay.hooks.event import Event

_SESSION_EVENTS = ("start", "prompt", "compact", "stop", "failure")
_TOOL_CALL_EVENTS = ("edit", "shell", "tool")
_PAYLOAD_LIMIT = 50_000_000


def run_hook(arguments: list[str]) -> int:
    """Handle `EVENT [--tool NAME] [--root DIR]`, with the tool's payload on standard input."""
    if not arguments:
        return 0
    root = None
    try:
        event = _read_event(arguments)
        root = event.root
        if reply := _reply_to(event):
            print(json.dumps(reply))
    except Exception as error:
        _report_quietly(error, arguments, root)
    return 0


def _read_event(arguments: list[str]) -> Event:
    options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
    payload = b""
    if not sys.stdin.isatty():
        payload = sys.stdin.buffer.read(_PAYLOAD_LIMIT)
    return Event(
        arguments[0], payload, tool=options.get("--tool", ""), root=options.get("--root", "")
    )


def _reply_to(event: Event) -> dict[str, object] | None:
    if event.name in _TOOL_CALL_EVENTS:
        if reason := guard.objection(event):
            return event.sender().deny(reason)
        return None
    if event.name not in _SESSION_EVENTS or not event.root:
        return None
    if event.name == "compact" and not throttle.is_snapshot_due(event):
        return None
    if event.name == "failure":
        # `claude -p` does not wait for this hook: it ends it and exits within a quarter second.
        detach.continue_detached()
    return _reply_to_session_event(event)


def _reply_to_session_event(event: Event) -> dict[str, object] | None:
    from relay.hooks import session
    from relay.state.caller import is_reviewing_or_planning

    if is_reviewing_or_planning():  # A briefing would send them off to claim a task.
        return None
    sender = event.sender()
    if event.name == "start" and (briefing := session.briefing(event)):
        return sender.add_context(briefing)
    if event.name == "prompt" and (briefing := session.briefing_with_first_prompt(event)):
        return sender.add_to_prompt(briefing)
    if event.name == "stop" and (reminder := session.reminder(event)):
        return sender.keep_working(reminder)
    if event.name in ("compact", "failure"):
        session.snapshot(event)
    return None


def _report_quietly(error: Exception, arguments: list[str], root: str | None) -> None:
    from contextlib import suppress

    with suppress(Exception):  # Even a broken installation must not block the tool.
        from relay.engines import failures

        failures.report(error, command=["relay", "hook", *arguments], root=root)
