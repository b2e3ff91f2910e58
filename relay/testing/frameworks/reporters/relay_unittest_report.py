"""Record each outcome of unittest's tests, whichever runner starts them.

Runners share nothing but that they call a suite or a test with a result, so that is what is heard.
It is copied as `sitecustomize.py`, so the project's Python, of any age, runs it at start-up.
"""

from __future__ import annotations

import atexit
import json
import os
import sys
import time
import unittest
from contextlib import contextmanager, suppress
from functools import wraps
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import count
from pathlib import Path
from typing import Any, Callable, Iterator

_RESULT_BY_METHOD = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
_RANKS = ("skipped", "passed", "failed")
_launch_numbers = count()
_has_failures = False


def _listen() -> None:
    # Both methods, since a subclass may replace either, as Django's parallel suite does `run`.
    for kind in (unittest.TestSuite, unittest.BaseTestSuite, unittest.TestCase):
        for method in {"__call__", "run"} & set(vars(kind)):
            setattr(kind, method, _reporting(getattr(kind, method)))


def _reporting(plain: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a method that runs tests, so that its outermost call is reported as a launch."""

    @wraps(plain)
    def run(suite: Any, *arguments: Any, **named: Any) -> Any:
        result = arguments[0] if arguments else named.get("result")
        if result is None or not os.environ.get("RELAY_TEST_REPORTS"):
            return plain(suite, *arguments, **named)
        _narrow(suite)
        # Out of the environment meanwhile, so that a runner started by the tests reports nothing.
        folder = os.environ.pop("RELAY_TEST_REPORTS")
        report = _Report(folder, suite)
        result.failfast = stops_early = bool(os.environ.get("RELAY_TEST_STOP_EARLY"))
        try:
            with report.listening_to(result):
                returned = plain(suite, *arguments, **named)
        finally:
            os.environ["RELAY_TEST_REPORTS"] = folder
        report.finish(stopped=getattr(result, "shouldStop", False) and not stops_early)
        return returned

    return run


def _narrow(suite: Any) -> None:
    """Drop the tests that are not wanted, once the project has loaded them in its own way."""
    ids = _wanted_ids()
    files = set(map(os.path.realpath, json.loads(os.environ.get("RELAY_TEST_FILES", "[]"))))
    # A file that failed to load has no name.
    names = {"", *(test_id.partition("::")[2] or test_id for test_id in ids)}

    def is_in_the_files(test: Any) -> bool:
        return os.path.realpath(_locate(test)[0]) in files

    if ids:
        _keep_only(suite, lambda test: _locate(test)[1].partition("[")[0] in names)
    elif files and any(map(is_in_the_files, _flattened(suite))):
        built = _built_by_load_tests(files)
        if built is not None:
            _keep_only(suite, lambda test: is_in_the_files(test) or test.id() in built)


def _wanted_ids() -> set[str]:
    path = os.environ.get("RELAY_TEST_IDS")
    return set(json.loads(Path(path).read_bytes())) if path else set()


def _built_by_load_tests(files: set[str]) -> set[str] | None:
    """The ids of the tests that these files build, which may lie in any other; None if unknown."""
    built = set()
    for module in list(sys.modules.values()):
        namespace = getattr(module, "__dict__", {})
        if "load_tests" in namespace and os.path.realpath(namespace.get("__file__", "")) in files:
            loader = unittest.TestLoader()
            built |= {test.id() for test in _flattened(loader.loadTestsFromModule(module))}
            if loader.errors:
                return None
    return built


def _keep_only(suite: Any, is_wanted: Callable[[Any], bool]) -> None:
    if not isinstance(suite, unittest.BaseTestSuite):
        return
    for item in suite:
        _keep_only(item, is_wanted)
    suite._tests = [
        item for item in suite._tests if not isinstance(item, unittest.TestCase) or is_wanted(item)
    ]


class _Report:
    def __init__(self, folder: str, suite: Any) -> None:
        name = f"{int(time.time() * 1000)}-{os.getpid()}-{next(_launch_numbers):06}.jsonl"
        self._path = os.path.join(folder, name)
        # Now, since a suite lets go of each test that it has run.
        self._planned = [(test.id(), _locate(test)) for test in _flattened(suite)]
        self._tests: dict[tuple[str, str], dict[str, Any]] = {}
        self._write({"runner": "unittest", "cwd": os.getcwd()})

    @contextmanager
    def listening_to(self, result: Any) -> Iterator[None]:
        """Record what is added to a result. On the object, since its class may not call super()."""
        methods = [name for name in (*_RESULT_BY_METHOD, "addSubTest") if hasattr(result, name)]
        plain = {method: getattr(result, method) for method in methods}
        for method in methods:
            setattr(result, method, self._recording(result, method))
        try:
            yield
        finally:  # A runner may give the same result to its next suite.
            for method in methods:
                setattr(result, method, plain[method])

    def finish(self, stopped: bool) -> None:
        global _has_failures
        _has_failures |= any(test["result"] == "failed" for test in self._tests.values())
        self._write(*self._tests.values(), {"finished": not stopped})

    def _recording(self, result: Any, method: str) -> Any:
        plain = getattr(result, method)

        def record(test: Any, *details: Any, **named: Any) -> None:
            plain(test, *details, **named)
            error = details[-1] if details else None
            outcome = _RESULT_BY_METHOD.get(method, "failed" if error else "passed")
            detail = ""
            if outcome == "failed" and error:
                # One that has run unittest's `__init__` also knows what the test printed.
                reader: Any = result if hasattr(result, "tb_locals") else unittest.TestResult()
                detail = reader._exc_info_to_string(error, test)[-1500:]
            is_a_subtest = type(test).__name__ == "_SubTest"
            self._record(test.test_case if is_a_subtest else test, outcome, detail)

        return record

    def _record(self, test: Any, result: str, detail: str) -> None:
        places = []
        if not isinstance(test, unittest.TestCase):
            # As in "setUpClass (tests.test_fee.Fees)", which decides for all of the class's tests.
            scope = test.id().partition("(")[2].rstrip(")")
            places = [place for name, place in self._planned if name.startswith(scope + ".")]
        for file, name in places or [_locate(test)]:
            earlier = self._tests.get((file, name))
            if not earlier or _RANKS.index(earlier["result"]) < _RANKS.index(result):
                self._tests[file, name] = dict(file=file, name=name, result=result, detail=detail)

    def _write(self, *records: object) -> None:
        with open(self._path, "a", encoding="utf-8") as stream:
            stream.writelines(json.dumps(record) + "\n" for record in records)


def _flattened(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    elif isinstance(suite, unittest.BaseTestSuite):
        for item in suite:
            yield from _flattened(item)


def _locate(test: Any) -> tuple[str, str]:
    """The test's file, and its name within that."""
    if doctest := getattr(test, "_dt_test", None):
        return doctest.filename or "", doctest.name
    module = type(test).__module__
    if module == "unittest.loader":  # It stands for a module that failed to load, or was skipped.
        for folder in sys.path:
            path = os.path.join(folder, *test._testMethodName.split(".")) + ".py"
            if os.path.isfile(path):
                return os.path.abspath(path), ""
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file or not test.id().startswith(module + "."):
        return "", test.id()
    return os.path.abspath(file), test.id()[len(module) + 1 :].replace(".", "::", 1)


def _note_loaded_tests() -> None:
    """Leave a mark if this process defined tests. With no launch beside it, none of them ran."""
    folder = os.environ.get("RELAY_TEST_REPORTS")
    classes = [unittest.TestCase]
    for kind in classes:
        classes += kind.__subclasses__()
    if folder and any(name.startswith("test") for kind in classes for name in vars(kind)):
        with suppress(OSError):
            Path(folder, "loaded-tests").touch()


def _go_on_after_failures() -> None:
    if _has_failures and os.environ.get("RELAY_TEST_GO_ON"):
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        os._exit(0)


def _run_the_hidden_sitecustomize() -> None:
    """The Python, or the project, may have one of its own."""
    elsewhere = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize", elsewhere)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    _listen()
    # Registered first, so it runs after all others, such as coverage's.
    atexit.register(_go_on_after_failures)
    atexit.register(_note_loaded_tests)
    _run_the_hidden_sitecustomize()
