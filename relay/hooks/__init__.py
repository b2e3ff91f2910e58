"""Adapters for coding tools' hooks. A hook never blocks by accident: every path exits 0.

This package runs before each edit, so it imports almost nothing until it must.
"""

import json
import os
import sys

from relay.hooks import answers, guard
from relay.hooks.event import Event

EVENTS = ("start", "compact", "stop", "edit", "shell", "tool")


def run_hook(arguments: list[str]) -> int:
    try:
        options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
        sent = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(50_000_000)
        event = Event(arguments[0], options.get("--tool", ""), options.get("--root", ""), sent)
        if answer := _answer(event):
            print(json.dumps(answer))
    except Exception:
        if os.environ.get("RELAY_DEBUG") == "1":
            import traceback

            traceback.print_exc()
    return 0


def _answer(event: Event) -> dict[str, object] | None:
    if event.name in ("edit", "shell", "tool"):
        reason = guard.objection(event)
        return answers.deny(event.tool, reason) if reason else None
    if event.name not in EVENTS or not event.root:
        return None
    from relay.hooks import session

    if event.name == "start":
        return answers.context(event.tool, session.briefing(event))
    if event.name == "compact":
        session.snapshot(event)
        return None
    reminder = session.reminder(event)
    return answers.keep_working(event.tool, reminder) if reminder else None
