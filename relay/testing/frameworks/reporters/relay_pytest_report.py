"""A pytest plugin that records each outcome. It runs in the project's Python, of any age."""

from __future__ import annotations

import json
import os
from typing import Any

# Taken out of the environment, so that a pytest started by the tests writes nothing here.
_PATH = os.environ.pop("RELAY_TEST_REPORT", "")
_root = ""


def _write(**record: object) -> None:
    if _PATH:
        with open(_PATH, "a", encoding="utf-8") as stream:  # noqa: PTH123
            stream.write(json.dumps(record) + "\n")


def _record(report: Any, result: str) -> None:
    file, _, name = report.nodeid.partition("::")
    detail = report.longreprtext[-1500:] if result == "failed" else ""
    _write(root=_root, file=file, name=name, result=result, detail=detail)


def pytest_configure(config: Any) -> None:
    global _root
    _root = str(config.rootdir)


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        _record(report, report.outcome)


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        _record(report, "failed")
    elif report.skipped or hasattr(report, "wasxfail"):
        _record(report, "skipped")
    elif report.when == "call":
        _record(report, "passed")


def pytest_sessionfinish(session: Any) -> None:
    _write(collected=session.testscollected)
