"""Each result as text and as JSON, for all front ends alike."""

import json
import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

from relay import secrets
from relay.engines.result import Payload, Result
from relay.errors import RelayError, from_os_error

# A result's class, and the function that renders it. By name, so that nothing unused is imported.
_RENDERERS = {
    "SetUp": "setup.set_up",
    "Restructuring": "setup.restructuring",
    "Synced": "setup.synced",
    "Verification": "checks.verification",
    "RuleListing": "checks.rule_listing",
    "TaskResult": "tasks.task_result",
    "TaskListing": "tasks.task_listing",
    "Claimed": "tasks.claimed",
    "Released": "tasks.released",
    "Decided": "memory.decided",
    "Noted": "memory.noted",
    "Briefing": "briefing.briefing",
    "Recalled": "memory.recalled",
    "Archived": "memory.archived",
    "Brief": "memory.brief",
    "Imported": "tasks.imported",
    "Landed": "parallel.landed",
    "Cleaned": "parallel.cleaned",
    "Status": "overview.status",
    "Board": "overview.board",
    "Diagnosis": "overview.diagnosis",
    "Connected": "setup.connected",
    "Ejected": "setup.ejected",
    "Ended": "handoff.ended",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\x9b\ud800-\udfff]")


def as_text(result: Result) -> str:
    """Plain Markdown, with nothing in it that could steer a terminal."""
    if isinstance(result, Payload):
        pretty = json.dumps(result.data, indent=2, ensure_ascii=False)
        return pretty.encode(errors="backslashreplace").decode()
    if type(result) is Result:
        # The tools that relay replaces give a bare message, which their users match on.
        parts = [
            f"{result.status.capitalize()}: {result.message}" if result.fix else result.message
        ]
    else:
        module, _, function = _RENDERERS[type(result).__name__].partition(".")
        parts = [getattr(import_module(f"relay.render.{module}"), function)(result)]
    parts += [f"Note: {notice}" for notice in result.notices]
    parts += [f"Fix: {result.fix}"] if result.fix else []
    return printable("\n".join(filter(None, parts)))


def as_json(result: Result) -> dict[str, Any]:
    if isinstance(result, Payload):
        return result.data
    data = _plain(result) if type(result).__name__ != "Briefing" else _briefing(result)
    head = {"ok": result.ok, "status": result.status}
    failure = {} if result.ok else {"message": result.message, "fix": result.fix}
    return {**head, **failure, **{k: v for k, v in data.items() if k not in ("message", "fix")}}


def failure(error: Exception) -> Result:
    """Any exception as a result, so that no user meets a traceback."""
    if isinstance(error, OSError):
        error = from_os_error(error)
    if isinstance(error, RelayError):
        return Result(status=error.status, message=secrets.redact(error.message), fix=error.fix)
    return Result(
        status="error",
        message=f"relay failed unexpectedly: {type(error).__name__}: {secrets.redact(str(error))}",
        fix="Repeat the command with RELAY_DEBUG=1, and report the traceback.",
    )


def printable(text: str) -> str:
    return _CONTROL.sub("?", text.replace("\r\n", "\n"))


def _briefing(result: Any) -> dict[str, Any]:
    # The facts behind a briefing are unbounded; the text is the result.
    keys = ("level", "next_action", "task")
    return {"briefing": as_text(result), **{key: _plain(getattr(result, key)) for key in keys}}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        return {name: _plain(getattr(value, name)) for name in value.__dataclass_fields__}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]
