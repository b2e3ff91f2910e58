"""Tests that nothing runs are named, and stop a finish."""

import pytest
from real_projects import CRATE, NODE_TEST, PYTHON, begin, stopped
from stacks import FEE_C, FEE_JS, FEE_PY, FEE_TEST_C, UNITTEST_CASES, package
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"lib/fee.ex": "", "mix.exs": "", "test/fee_test.exs": "assert fee(3) == 60"}, "test/fee_test.exs"),
        ({"fee.c": FEE_C, "fee_test.c": FEE_TEST_C, "Makefile": "test:\n\t./demo\n"}, "fee_test.c"),
        ({"fee.js": FEE_JS, "test/fee.js": NODE_TEST, "package.json": package("eslint . && echo ok")}, "test/fee.js"),
        ({**PYTHON, "app/App.csproj": "", "app/FeeTests.cs": "Assert.Equal(60, Fee(3));"}, "app/FeeTests.cs"),
    ],
)  # fmt: skip
def test_tests_that_nothing_runs_are_named_first_and_refuse_a_finish(repo, files, named):
    repo.commit(files)

    first_line = repo.ok("onboard").split("\n")[0]

    assert first_line.startswith("WARNING: The project has tests that relay found no way to run")
    assert named in first_line
    assert named in repo.relay("doctor").text
    repo.ok("task", "add", "Work")
    repo.ok("claim")
    assert "relay onboard --test-command" in stopped(repo, 1)
    repo.ok("session", "end", "--park", "--summary", "Later")


def test_naming_the_command_closes_the_gap_and_the_tests_are_still_inherited(repo):
    begin(repo, {"rate": "20", "tests/rate.sh": "test $(cat rate) = 20\n"})
    repo.write({"rate": "30", "tests/rate.sh": None})
    assert "tests/rate.sh" in stopped(repo, 1)

    repo.write({"tests/rate.sh": "test $(cat rate) = 30\n"})
    repo.ok("onboard", "--test-command", "sh tests/rate.sh")
    assert "The inherited tests fail" in stopped(repo, 3)

    repo.git("checkout", "rate", "tests")
    assert "exit code only" in repo.finish()


def test_an_agent_cannot_close_the_gap_with_a_command_that_tests_nothing(repo):
    begin(repo, {"rate": "20", "tests/rate.sh": "test $(cat rate) = 20\n"})
    repo.ok("onboard", "--test-command", "true")

    assert "gate.suites" in stopped(repo, 3)


def test_a_detected_script_that_starts_no_runner_is_red(repo):
    begin(
        repo, {"fee.py": FEE_PY, "test_fee.py": UNITTEST_CASES, "runtests.py": "import test_fee\n"}
    )

    said = stopped(repo, 1)

    assert "wrote no report (exit code 0)" in said
    assert "relay onboard --test-command" in said


def test_a_detected_command_that_passes_with_every_test_broken_is_refused(repo):
    need("make")
    begin(repo, {"tests/rate.sh": "test 1 = 2\n", "Makefile": "test:\n\tls tests\n"})

    assert "no way to run: tests/rate.sh" in stopped(repo, 1)


def test_a_command_that_a_person_named_is_respected(repo):
    begin(repo, {"fee.c": FEE_C, "fee_test.c": FEE_TEST_C}, "--test-command", "true")

    assert "exit code only" in repo.finish()


def test_tests_in_a_language_that_the_project_has_gained_are_run(repo):
    need("npm")
    begin(repo, PYTHON)
    repo.write(
        {"src/package.json": package("node --test"), "src/fee.js": FEE_JS.replace("20", "30")}
    )
    repo.write({"src/test/fee.js": NODE_TEST})

    assert "src/test/fee.js::by day" in stopped(repo, 1)


def test_a_crate_with_no_tests_must_only_compile(repo):
    need("cargo")
    begin(repo, {"Cargo.toml": CRATE, "src/main.rs": "fn main() {}\n"})
    repo.append("src/main.rs", "not Rust\n")
    assert "did not compile" in stopped(repo, 1)

    repo.edit("src/main.rs", "not Rust", "// Rust")
    assert "no tests" in repo.finish()


def test_a_cmake_project_that_registers_no_test_has_its_test_program_run(repo):
    need("cmake", "cc")
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(shop C)\nadd_executable(fee_tests fee.c fee_test.c)\n"
    conan = "class Package:\n    def test(self):\n        pass\n"
    files = {"CMakeLists.txt": lists, "fee.c": FEE_C, "fee_test.c": FEE_TEST_C}
    begin(repo, {**files, "test_package/conanfile.py": conan})
    repo.edit("fee.c", "20", "30")
    stopped(repo, 1)
    repo.edit("fee_test.c", "60", "90")
    assert "The inherited tests fail" in stopped(repo, 3)

    repo.write(files)
    repo.append("fee.c", "int rate(void) { return 20; }\n")
    repo.finish()
