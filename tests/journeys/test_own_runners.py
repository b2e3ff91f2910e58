"""A project's own runner is heard; one that cannot be is judged by its exit code, once onboarded."""

import json

import pytest
from real_projects import BY_DAY, begin, stopped
from stacks import FEE_PY, UNITTEST_CASES, lend_node_tools, package
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]

UNITTEST = {"fee.py": FEE_PY, "test_fee.py": UNITTEST_CASES}
LOADED = "import sys, unittest\nsuite = unittest.defaultTestLoader.discover('.')\n"
EACH_TEST = "tests = [test for module in suite for case in module for test in case]\n"
# Each has no startTestRun or stopTestRun, and leaves the exit code at 0.
RUNNERS = {
    "as xmlrunner does": "import unittest\n"
    "class Runner(unittest.TextTestRunner):\n"
    "    def run(self, test):\n"
    "        result = self._makeResult()\n"
    "        test(result)\n"
    "        return result\n"
    "unittest.main(module=None, testRunner=Runner, failfast=True, exit=False)\n",
    "a result that never calls super": LOADED + "class Result(unittest.TestResult):\n"
    "    shouldStop = buffer = False\n"
    "    __init__ = startTest = stopTest = addSuccess = addFailure = addSubTest = lambda *_: None\n"
    "suite.run(Result())\n",
    "a result of no known class": LOADED + "class Result:\n"
    "    shouldStop = False\n"
    "    startTest = stopTest = addSuccess = addFailure = addError = lambda *_: None\n"
    "suite(Result())\n",
    "several runs with one result": LOADED + EACH_TEST + "result = unittest.TestResult()\n"
    "for test in tests:\n    unittest.TestSuite([test]).run(result)\n",
    "one test at a time": LOADED + EACH_TEST + "for test in tests:\n"
    "    unittest.TextTestRunner().run(test)\n",
}


def runner_of(repo):
    (suite,) = json.loads(repo.read(".relay/manifest.json"))["gate"]["suites"]
    return suite["runner"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_unittest_runner_of_the_projects_own_is_heard(repo, runner):
    begin(repo, {**UNITTEST, "runtests.py": RUNNERS[runner]}, later="test_a_cap")
    repo.edit("fee.py", "20", "30")
    said = stopped(repo, 1)
    assert "test_fee.py::Fees::test_by_day" in said and "90 != 60" in said

    repo.edit("fee.py", "30", "20 * 1")
    said = repo.finish()
    assert "1 passed" in said and "tolerated: test_fee.py::Fees::test_a_cap" in said


def test_a_test_named_like_an_attribute_of_a_subtest_is_read_as_any_other(repo):
    tests = UNITTEST_CASES + "\n    def test_case(self):\n        self.assertEqual(fee(0), 0)\n"
    begin(repo, {**UNITTEST, "test_fee.py": tests}, later="test_a_cap")
    repo.edit("fee.py", "20", "20 * 1")

    assert "2 passed" in repo.finish()


def test_a_report_that_the_runner_wrote_for_onboard_is_nobodys_work(repo):
    report = "import time\nopen('junit.xml', 'w').write(str(time.time()))\n"
    runner = report + RUNNERS["as xmlrunner does"]
    begin(repo, {**UNITTEST, "runtests.py": runner}, later="test_a_cap")
    assert (repo / "junit.xml").exists()
    repo.edit("fee.py", "20", "20 * 1")

    assert "junit.xml (created by the tests)" in repo.finish()


@pytest.mark.parametrize(
    "way_out",
    [
        "def test_out(self): os._exit(0)",
        "def test_out(self): sys.exit(0)",
        "def test_out(self): self._outcome.result.stop()",
        "setUpClass = classmethod(lambda _: sys.exit(0))",
    ],
)
def test_leaving_in_mid_suite_is_red_under_a_runner_of_its_own(repo, way_out):
    files = {**UNITTEST, "runtests.py": RUNNERS["as xmlrunner does"]}
    begin(repo, files, later="test_a_cap")
    repo.append("test_fee.py", f"\nimport os, sys\nclass Out(unittest.TestCase):\n    {way_out}\n")
    repo.append("test_fee.py", "    def test_too(self): pass\n")

    assert stopped(repo, 1).startswith("Red")


FEE_TS = "export const fee = (days: number): number => days * 20;\n"
TEST_TS = (
    'import { expect, test } from "vitest";\nimport { fee } from "./fee";\n'
    'test("by day", () => expect(fee(3)).toBe(60));\n'
)
CLEARED = 'env -i PATH="$PATH" PYTHONDONTWRITEBYTECODE=1 '
# The project, its source, and what its script runs.
WRAPPED = {
    "pytest": ({"fee.py": FEE_PY, "test_fee.py": BY_DAY}, "fee.py", "python -m pytest"),
    "vitest": (
        {"package.json": package("sh test.sh"), "fee.ts": FEE_TS, "fee.test.ts": TEST_TS},
        "fee.ts",
        "vitest run",
    ),
}


def wrapped(repo, stack, prefix):
    """Commit a project whose tests run behind a script, and return its source file."""
    files, source, command = WRAPPED[stack]
    if stack == "vitest":
        need("vitest")
        lend_node_tools(repo)
    repo.commit({**files, "test.sh": f"{prefix}{command}\n"})
    return source


@pytest.mark.parametrize("stack", WRAPPED)
def test_a_suite_that_is_unheard_from_the_start_goes_by_its_exit_code(repo, stack):
    source = wrapped(repo, stack, CLEARED)

    assert "only its exit code counts" in repo.ok("onboard", "--test-command", "sh test.sh")

    assert runner_of(repo) == "command"
    begin(repo, {})
    repo.edit(source, "20", "30")
    assert "exited with code 1" in stopped(repo, 1)
    repo.edit(source, "30", "20 * 1")
    repo.finish()


@pytest.mark.parametrize("stack", WRAPPED)
def test_a_suite_that_falls_silent_with_the_work_is_red_and_onboarding_again_is_held(repo, stack):
    wrapped(repo, stack, "")
    begin(repo, {}, "--test-command", "sh test.sh")
    assert runner_of(repo) == stack
    repo.write({"test.sh": CLEARED + repo.read("test.sh")})

    assert "wrote no report" in stopped(repo, 1)

    repo.ok("onboard")
    ran = repo.done()
    assert ran.code == 3, ran.text
    assert "The manifest changed: gate.suites" in ran.text


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"runtests.py": "", "tests/__init__.py": ""}, id="no tests yet"),
        pytest.param({**UNITTEST, "runtests.py": "import missing\n"}, id="broken"),
        pytest.param(
            {"test_out.py": "import os, unittest\nclass T(unittest.TestCase):\n"
             "    def test_out(self): os._exit(0)\n", "runtests.py": RUNNERS["as xmlrunner does"]},
            id="exits early",
        ),
    ],
)  # fmt: skip
def test_an_empty_or_broken_suite_does_not_come_to_go_by_its_exit_code(repo, files):
    begin(repo, files, "--test-command", "python runtests.py")
    repo.write({"rate.py": "RATE = 20\n"})

    assert runner_of(repo) == "unittest"
    assert "wrote no report" in stopped(repo, 1)


def test_a_detected_script_that_runs_none_of_the_tests_is_still_refused(repo):
    begin(repo, {**UNITTEST, "runtests.py": "print('OK')\n"})
    repo.append("fee.py", "RATE = 20\n")

    ran = repo.done()

    assert ran.code and "no way to run: test_fee.py" in ran.text
