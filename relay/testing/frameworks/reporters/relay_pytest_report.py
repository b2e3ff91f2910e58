"""A pytest plugin that records each outcome. It runs in the project's Python, of any age."""

from __future__ import annotations

import json
import os
import re
import time
from pathlib import Path
from typing import Any

import pytest

# A test's phases and subtests are reported one by one. The last of these that occurs is its result.
_RANKS = ("skipped", "passed", "failed")


def pytest_configure(config: Any) -> None:
    # Taken out of the environment, so that a pytest started by the tests reports nothing.
    folder = os.environ.pop("RELAY_TEST_REPORTS", "")
    _leave_plugin_list()
    # A worker of pytest-xdist collects the tests, and leaves the report to its controller.
    if folder or hasattr(config, "workerinput"):
        config.pluginmanager.register(_Selector(str(config.rootdir)))
    stop_file = os.environ.get("RELAY_TEST_STOP_EARLY", "")
    if stop_file and hasattr(config, "workerinput"):
        config.pluginmanager.register(_WorkerStopper(Path(stop_file)))
    if not folder:
        return
    if config.getoption("basetemp", None) and "RELAY_TEST_TESTS_ONLY" in os.environ:
        # A scratch checkout lacks ignored folders, and pytest creates only the last of the path.
        Path(config.option.basetemp).parent.mkdir(parents=True, exist_ok=True)
    config.pluginmanager.register(_Reporter(folder, str(config.rootdir)))
    # The project's -x, or one file that cannot be imported, would hide the later results.
    config.option.maxfail = 1 if stop_file else 0
    config.option.continue_on_collection_errors = True


def pytest_load_initial_conftests(args: list[str], early_config: Any) -> None:
    # A second run must have the order of the first.
    if early_config.pluginmanager.has_plugin("randomly"):
        args.insert(0, "--randomly-seed=" + os.environ.get("RELAY_TEST_SEED", "default"))


def _leave_plugin_list() -> None:
    plugins = os.environ.pop("PYTEST_PLUGINS", "").split(",")
    others = [name for name in plugins if name not in ("", __name__)]
    if others:
        os.environ["PYTEST_PLUGINS"] = ",".join(others)


class _Selector:
    """Narrows the run here and not with arguments, which could make it run more."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._files = set(json.loads(os.environ.get("RELAY_TEST_ONLY", "[]")))
        self._ids = _wanted_ids()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._files:
            files = {item.nodeid.partition("::")[0] for item in items}
            kept = {file for file in files if self._is_wanted(file)}
            items[:] = [item for item in items if item.nodeid.partition("::")[0] in kept]
        # An id is from the project's top, which may lie above pytest's.
        names = {test_id.partition("::")[2] for test_id in self._ids}
        if names:
            items[:] = [item for item in items if _name_of(item) in names]

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        """Importing every other test file can take longer than the tests that are wanted."""
        name = collection_path.name
        is_a_test_file = re.fullmatch(r"(test_.*|.*_test)\.py", name)
        if self._files and is_a_test_file and not self._is_wanted(str(collection_path)):
            return True
        return None

    def _is_wanted(self, file: str) -> bool:
        return os.path.realpath(os.path.join(self._root, file)) in self._files

    # Before pytest 7 that hook has other arguments, and a plugin that asks for these is refused.
    if int(pytest.__version__.partition(".")[0]) < 7:
        del pytest_ignore_collect


def _wanted_ids() -> set[str]:
    path = os.environ.get("RELAY_TEST_IDS")
    return set(json.loads(Path(path).read_bytes())) if path else set()


def _name_of(item: Any) -> str:
    return str(item.nodeid.partition("::")[2].partition("[")[0])


class _WorkerStopper:
    """pytest-xdist lets its workers finish the tests that they were dealt, which may be all."""

    def __init__(self, stop_file: Path) -> None:
        self._stop_file = stop_file

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._stop_file.touch()

    def pytest_runtest_teardown(self, item: Any) -> None:
        if self._stop_file.exists():
            item.session.shouldstop = "one failure is enough"


class _Reporter:
    def __init__(self, folder: str, root: str) -> None:
        self._path = os.path.join(folder, f"{int(time.time() * 1000)}-{os.getpid()}.jsonl")
        self._tests: dict[str, dict[str, Any]] = {}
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
        planned = 0 if os.environ.get("RELAY_TEST_STOP_EARLY") else session.testscollected
        self._write(*self._tests.values(), {"finished": True, "planned": planned})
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
