"""The table of test frameworks, what each says about files and commands, and stored jobs."""

import json
import os
import shlex
import shutil
import sys
from unittest import mock

import pytest
from real_projects import begin, stopped
from stacks import lend_node_tools, package
from support import CHECKOUT, need, posix_only

from relay.documents.manifest import Suite
from relay.state.project import Project
from relay.testing.file_kinds import Protection
from relay.testing.frameworks import vitest
from relay.testing.job import Job, JobFolder, Order
from relay.testing.results import FAILED, Outcome, SuiteResult
from relay.testing.suites import guess_runner

TOY_FRAMEWORK = '''
"""Shell scripts named *.toy, run by a script that prints a line for each."""

from relay.documents.manifest import Suite
from relay.testing.frameworks.base import Framework
from relay.testing.results import Outcome


class Toy(Framework):
    COMMAND_PATTERN = r"\\btoyrun$"
    TEST_NAME_PATTERN = r".*\\.toy"

    def detect(self, project, files):
        if "toyrun" in files:
            yield Suite("toy", ("sh", "toyrun"), runner="")

    def read(self, run, output):
        return [Outcome(*line.split()) for line in output.splitlines()]


FRAMEWORK = Toy()
'''
TOY_RUNNER = 'for f in *.toy; do sh $f && echo "$f main passed" || echo "$f main failed"; done\n'


@posix_only
def test_a_new_framework_is_one_file_and_one_line(repo, tmp_path):
    copy = tmp_path / "copy" / "relay"
    for name in ("relay", "templates", "presets"):
        shutil.copytree(CHECKOUT / name, copy.parent / name)
    (copy / "testing/frameworks/toy.py").write_text(TOY_FRAMEWORK)
    table = copy / "documents/manifest.py"
    table.write_text(table.read_text("utf-8").replace("\nRUNNERS = (\n", '\nRUNNERS = (\n"toy",\n'))

    def relay(*args, check=True):
        env = {**os.environ, "PYTHONPATH": str(copy.parent)}
        return repo.run(sys.executable, "-m", "relay", *args, env=env, check=check)

    repo.commit({"toyrun": TOY_RUNNER, "rate.toy": "grep -q 20 src/rate\n", "src/rate": "20\n"})
    relay("onboard")
    assert json.loads(repo.read(".relay/manifest.json"))["gate"]["suites"][0]["runner"] == "toy"
    relay("task", "add", "One")
    relay("claim")
    finish = ("session", "end", "--done", "T1", "--summary", "Change the rate")

    repo.write({"src/rate": "30\n", "rate.toy": "true\n"})
    weakened = relay(*finish, check=False)
    assert weakened.code == 3, weakened.text
    assert "rate.toy::main" in weakened.text

    repo.write({"src/rate": "20 a day\n", "rate.toy": "grep -q 20 src/rate\n"})
    assert "1 passed" in relay(*finish).out


def test_listing_tasks_imports_no_framework(project):
    script = "import sys, relay; relay.list_tasks('.'); print(*sys.modules)"

    modules = project.run(sys.executable, "-c", script).out

    assert "relay.documents.manifest" in modules
    assert "relay.testing" not in modules


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("src/fee.py", None),
        ("src/fee_test.go", "test"),
        ("src/__tests__/deep/fee.tsx", "test"),
        ("src/__tests__/fee.json", "support"),
        ("src/tests.rs", "support"),
        ("tests/package.json", "support"),
        ("tests/conftest.py", "settings"),
        ("pytest/__init__.py", "settings"),
        ("crate/.cargo/config.toml", "settings"),
        ("web/package.json", "mixed"),
    ],
)
def test_the_kind_of_a_file(path, kind):
    assert Protection().kind(path) == kind


@pytest.mark.parametrize(
    ("line", "runner"),
    [
        ("python -m pytest", "pytest"),
        ("node --test", "node"),
        ("node bin/jest --test", "jest"),
        ("vitest run jest", "vitest"),
        ("sh -c 'pytest | tee log'", "pytest"),
        ("sh -c 'go test ./... | tee log'", "command"),
        ("make check", "command"),
    ],
)
def test_the_framework_of_a_command(folder, line, runner):
    assert guess_runner(Project(folder.path), shlex.split(line)) == runner


def test_a_job_with_keys_from_another_version_is_read(tmp_path):
    folder = JobFolder(tmp_path)
    job = Job((Order(Suite("tests", ("pytest",)), ("test_a.py",)),), root="a", home="b")
    results = [SuiteResult("tests", (Outcome("test_a.py", "test_a", FAILED),))]
    folder.write_job(job, "")
    folder.write_results(results, ["a.py"])
    for path in tmp_path.glob("*.json"):
        path.write_text(path.read_text().replace('"name":', '"unknown": 1, "name":'))

    assert folder.read_job() == job
    assert folder.read_results() == (results, ["a.py"])


def test_results_with_an_unreadable_test_are_no_results(tmp_path):
    folder = JobFolder(tmp_path)
    folder.write_results([SuiteResult("tests", (Outcome("test_a.py", "test_a", FAILED),))], [])
    folder.results_path.write_text(folder.results_path.read_text().replace('"failed"', "null"))

    assert folder.read_results() is None


@posix_only
@pytest.mark.parametrize(("version", "can_bail"), [("0.29.7", False), ("0.31.0", True)])
def test_vitest_is_given_only_the_options_that_its_version_knows(folder, version, can_bail):
    folder.write(
        {".bin/vitest": "#!/bin/sh\n", "vitest/package.json": f'{{"version": "{version}"}}'}
    )
    run = mock.Mock(env={"PATH": str(folder / ".bin")}, steps=mock.Mock(lines=["vitest run"]))
    assert ("--bail=0" in vitest.FRAMEWORK.added_arguments(run)) == can_bail


@posix_only
@pytest.mark.slow
def test_a_vitest_test_that_throws_no_error_object_is_named_as_failing(repo):
    need("vitest")
    lend_node_tools(repo)
    test = 'test("by day", () => { expect(1).toBe(1); });\n'
    begin(repo, {"package.json": package("vitest run --globals"), "fee.test.ts": test})
    repo.edit("fee.test.ts", "expect(1).toBe(1)", "throw { status: 302 }")

    assert "fee.test.ts::by day" in stopped(repo, 1)
