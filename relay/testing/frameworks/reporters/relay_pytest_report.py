"""A pytest plugin that records each outcome. It runs in the project's Python, of any age."""

from __future__ import annotations

import json
import os
import time
from typing import Any

# A test's phases and subtests are reported one by one. The last of these that occurs is its result.
_RANKS = ("skipped", "passed", "failed")


def pytest_configure(config: Any) -> None:
    # Taken out of the environment, so that a pytest started by the tests reports nothing.
    folder = os.environ.pop("RELAY_TEST_REPORTS", "")
    _leave_plugin_list()
    if not folder:
        return
    config.pluginmanager.register(_Reporter(folder, str(config.rootdir)))
    # The project's -x, or one file that cannot be imported, would hide the later results.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True


def pytest_load_initial_conftests(args: list[str], early_config: Any) -> None:
    # A second run must have the order of the first.
    if early_config.pluginmanager.has_plugin("randomly"):
        args.insert(0, "--randomly-seed=" + os.environ.get("RELAY_TEST_SEED", "default"))


def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    """Narrow the run here and not with arguments, which could make it run more."""
    wanted = set(json.loads(os.environ.get("RELAY_TEST_ONLY", "[]")))
    if not wanted:
        return
    files = {item.nodeid.partition("::")[0] for item in items}
    root = str(config.rootdir)
    kept = {file for file in files if os.path.realpath(os.path.join(root, file)) in wanted}
    items[:] = [item for item in items if item.nodeid.partition("::")[0] in kept]


def _leave_plugin_list() -> None:
    plugins = os.environ.pop("PYTEST_PLUGINS", "").split(",")
    others = [name for name in plugins if name not in ("", __name__)]
    if others:
        os.environ["PYTEST_PLUGINS"] = ",".join(others)


class _Reporter:
    def __init__(self, folder: str, root: str) -> None:
        self._path = os.path.join(folder, f"{int(time.time() * 1000)}-{os.getpid()}.jsonl")
        self._tests: dict[str, dict[str, str]] = {}
        self._write({"runner": "pytest", "cwd": root})

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._record(report, report.outcome)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._record(report, "failed")
        elif report.skipped or hasattr(report, "wasxfail"):
            self._record(report, "skipped")
        elif report.when == "call":
            self._record(report, "passed")

    def pytest_sessionfinish(self, session: Any) -> None:
        self._write(*self._tests.values(), {"finished": True, "planned": session.testscollected})
        if session.exitstatus == 1 and os.environ.get("RELAY_TEST_GO_ON"):
            self._write({"exit": 1})
            session.exitstatus = 0

    def _record(self, report: Any, result: str) -> None:
        earlier = self._tests.get(report.nodeid)
        if earlier and _RANKS.index(earlier["result"]) >= _RANKS.index(result):
            return
        file, _, name = report.nodeid.partition("::")
        detail = report.longreprtext[-1500:] if result == "failed" else ""
        self._tests[report.nodeid] = dict(file=file, name=name, result=result, detail=detail)

    def _write(self, *records: object) -> None:
        with open(self._path, "a", encoding="utf-8") as stream:
            stream.writelines(json.dumps(record) + "\n" for record in records)
