"""Each result as text and as JSON, for all front ends alike."""

import json
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

from relay.engines.result import Payload, Result

_BRIEFING = "briefing.start.Briefing"
# Each result class in `relay.engines`, and the function in this package that renders it. They are
# given as paths, so that a command imports only its own engine and its own renderer.
_RENDERERS = {
    "setup.install.SetUp": "setup.set_up",
    "setup.restructure.Restructuring": "setup.restructuring",
    "setup.sync.Synced": "setup.synced",
    "reports.verify.Verification": "checks.verification",
    "reports.verify.RuleListing": "checks.rule_listing",
    "setup.allow.Allowed": "checks.allowed",
    "tasks.views.TaskResult": "tasks.task_result",
    "tasks.views.TaskListing": "tasks.task_listing",
    "tasks.claim.Claimed": "tasks.claimed",
    "tasks.release.Released": "tasks.released",
    "history.decide.Decided": "memory.decided",
    "session.note.Noted": "memory.noted",
    "rescue.rescue.Rescued": "rescue.rescued",
    _BRIEFING: "briefing.briefing",
    "history.recall.Recalled": "memory.recalled",
    "history.archive.Archived": "memory.archived",
    "reports.brief.Brief": "memory.brief",
    "tasks.importing.Imported": "imports.imported",
    "branches.land.Landed": "branches.landed",
    "branches.clean.Cleaned": "branches.cleaned",
    "pull_requests.sync.PullRequests": "branches.pull_requests",
    "run.report.RunReport": "run.report",
    "run.report.DryRun": "run.dry_run",
    "run.report.Planned": "run.planned",
    "demo.demo.Demo": "demo.demo",
    "reports.status.Status": "overview.status",
    "reports.board.Board": "overview.board",
    "reports.doctor.Diagnosis": "overview.diagnosis",
    "setup.connect.Connected": "setup.connected",
    "setup.eject.Ejected": "setup.ejected",
    "tasks.split.Split": "tasks.split",
    "review.review.Reviewed": "review.reviewed",
    "review.reject.Rejected": "review.rejected",
    "review.approve.Approved": "handoff.approved",
    "session.handoff.Ended": "handoff.ended",
}
# With those that reorder text, by which code can be made to read as other code.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\x9b\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def as_text(result: Result) -> str:
    """Return a result as plain Markdown, with nothing in it that could steer a terminal."""
    if isinstance(result, Payload):
        pretty = json.dumps(result.data, indent=2, ensure_ascii=False)
        return pretty.encode(errors="backslashreplace").decode()
    parts = [_renderer_for(result)(result)]
    for notice in result.notices:
        parts.append(f"Note: {notice}")
    if result.fix:
        parts.append(f"Fix: {result.fix}")
    return printable("\n".join(filter(None, parts)))


def as_json(result: Result) -> dict[str, Any]:
    if isinstance(result, Payload):
        return result.data
    data: dict[str, Any] = {"ok": result.ok, "status": result.status}
    if not result.ok:
        data["message"] = result.message
        data["fix"] = result.fix
    if _is_instance(result, _BRIEFING):
        # The facts behind a briefing are unbounded, so its text stands in for most of them.
        data["briefing"] = as_text(result)
        names = ["level", "next_action", "task"]
    else:
        names = [name for name in result.__dataclass_fields__ if name not in ("message", "fix")]
    for name in names:
        data[name] = _plain(getattr(result, name))
    return data


def printable(text: str) -> str:
    return _CONTROL.sub("?", text.replace("\r\n", "\n"))


def _renderer_for(result: Result) -> Callable[[Any], str]:
    for class_path, function_path in _RENDERERS.items():
        if _is_instance(result, class_path):
            module, _, function = function_path.partition(".")
            renderer: Callable[[Any], str] = getattr(
                import_module(f"relay.render.{module}"), function
            )
            return renderer
    return _message


def _is_instance(result: Result, class_path: str) -> bool:
    """`isinstance` that imports nothing: a class that was never loaded has no instances."""
    module_name, _, class_name = class_path.rpartition(".")
    module = sys.modules.get(f"relay.engines.{module_name}")
    result_class = getattr(module, class_name, None)
    return result_class is not None and isinstance(result, result_class)


def _message(result: Result) -> str:
    # The tools that relay replaces give a bare message with no fix, which their users match on.
    if not result.fix:
        return result.message
    return f"{result.status.capitalize()}: {result.message}"


def _plain(value: Any) -> Any:
    """The value in JSON's own types."""
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        return {name: _plain(getattr(value, name)) for name in value.__dataclass_fields__}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]
