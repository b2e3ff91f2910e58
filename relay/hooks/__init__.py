"""Adapters for coding tools' hooks. A hook never blocks by accident: every path exits 0.

This package runs before each edit, so it imports almost nothing until it must.
"""

import json
import sys

from relay.hooks import guard
from relay.hooks.event import Event

_SESSION_EVENTS = ("start", "compact", "stop")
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
    from relay.hooks import session

    if event.name == "start":
        return event.sender().add_context(session.briefing(event))
    if event.name == "compact":
        session.snapshot(event)
    elif reminder := session.reminder(event):
        return event.sender().keep_working(reminder)
    return None


def _report_quietly(error: Exception, arguments: list[str], root: str | None) -> None:
    from contextlib import suppress

    with suppress(Exception):  # Even a broken installation must not block the tool.
        from relay.engines import failures

        failures.report(error, command=["relay", "hook", *arguments], root=root)
