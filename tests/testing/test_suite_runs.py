"""Test runs that misbehave or take long, and the results that are reused."""

import signal
import sys

import pytest
from projects import PYTHON
from support import posix_only, wait_until

from relay.workspace.process import is_alive

pytestmark = posix_only
COUNT = "echo run >> ../runs"


def with_suite(project, script, **suite):
    project.configure(gate={"suites": [{"command": ["sh", "-c", script], **suite}]})
    project.ok("task", "add", "One")
    project.ok("claim")
    project.write({"src/one.py": ""})
    return project


def test_a_command_that_never_ends_times_out_and_leaves_no_orphan(project):
    with_suite(project, "sleep 300 & echo $! > ../child; cat; wait", timeout=0.5)

    assert "timed out after 0.5 seconds" in project.done().text
    wait_until(lambda: not is_alive(int(project.read("../child"))), 5)


def test_a_child_that_keeps_the_output_open_does_not_hold_the_gate_up(project):
    with_suite(project, "sleep 300 & echo $! > ../child")

    assert "exit code only" in project.finish()
    wait_until(lambda: not is_alive(int(project.read("../child"))), 5)


def test_huge_binary_output_gives_a_few_lines_and_a_path(project):
    with_suite(project, "head -c 10000000 /dev/urandom; exit 1")

    said = project.done().text

    assert len(said) < 4000
    assert "Full output: " in said


def test_a_missing_runner_is_red(project):
    project.configure(gate={"suites": [{"command": ["nosuch"]}]})
    project.ok("task", "add", "One")

    assert "`nosuch` could not be started" in project.done().text


def test_a_green_verdict_is_reused_and_a_red_one_is_not(project):
    with_suite(project, f"{COUNT}; test -f ../mended")
    assert project.done().code == 1
    project.write({"../mended": ""})

    project.ok("verify", "--gate")
    project.finish()

    assert project.read("../runs") == "run\n" * 2


def test_files_that_the_tests_create_stay_out(project):
    with_suite(project, "date +%N > src/litter.txt; test -f ../mended")
    assert project.done().code == 1
    project.write({"../mended": ""})

    assert "src/litter.txt (created by the tests)" in project.finish()
    assert project.dirty == ["?? src/litter.txt"]


def test_a_file_that_changes_under_the_run_voids_it(project):
    with_suite(project, "echo more >> src/one.py")

    assert "void: src/one.py changed" in project.done().text


def test_a_killed_caller_attaches_to_the_same_run(project):
    with_suite(project, f"{COUNT}; touch src/litter.txt; until [ -f ../go ]; do sleep 0.05; done")
    end = ("session", "end", "--done", "T1", "--summary", "One")
    first = project.spawn(*end)
    wait_until((project / "src/litter.txt").exists)
    first.kill()
    first.communicate()

    second = project.spawn(*end)
    project.write({"../go": ""})

    assert "T001 is done" in second.communicate()[0]
    assert project.read("../runs") == "run\n"
    assert "src/litter.txt" not in project.committed()


def test_ctrl_c_cancels_the_tests(project):
    with_suite(project, "echo $$ > ../pid.new; mv ../pid.new ../pid; sleep 300")
    caller = project.spawn(
        *("session", "end", "--done", "T1", "--summary", "One"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until((project / "../pid").exists)

    caller.send_signal(signal.SIGINT)

    assert "Traceback" not in caller.communicate()[0]
    wait_until(lambda: not is_alive(int(project.read("../pid"))), 5)


def test_a_flaky_test_is_retried_once_and_named(shop):
    flaky = "import os\n\ndef test_flaky():\n    assert os.path.isdir('../seen') or os.mkdir('../seen')\n"
    shop.write({**PYTHON.solution, "tests/test_flaky.py": flaky})

    assert "flaky: tests/test_flaky.py::test_flaky" in shop.finish()


def test_any_command_with_junit_xml_gives_named_tests(folder):
    line = f"PYTHONPATH=src {sys.executable} -m pytest -p no:cacheprovider --junitxml=out.xml"
    shop = PYTHON.start(
        folder, gate={"suites": [{"command": ["sh", "-c", line], "report": "out.xml"}]}
    )
    assert "tests/test_cap.py::test_cap" in shop.done().text
    shop.write(PYTHON.solution)

    assert "3 passed, 0 skipped | acceptance inherited" in shop.finish()


def test_a_report_left_by_an_earlier_run_counts_for_nothing(project):
    project.commit({"src/out.xml": '<testsuite><testcase name="old"/></testsuite>'})
    with_suite(project, "true", report="src/out.xml")

    assert "did not write src/out.xml" in project.done().text


def test_setup_and_links_prepare_a_scratch_checkout(project):
    project.append(".gitignore", "dist/\n")
    project.commit({"dist/app": ""})
    project.configure(gate={"isolate": True, "link": ["dist"], "setup": ["touch", "built"]})
    with_suite(project, "test -f dist/app && test -f built")

    project.finish()
    assert not (project / "built").exists()


@pytest.mark.parametrize(
    "summary", ["Ran 0 tests in 0.000s\n\nOK", "Ran 2 tests in 0.1s\n\nOK (skipped=2)"]
)
def test_a_command_that_says_nothing_ran_is_red(project, summary):
    with_suite(project, f"echo '{summary}'")

    assert "ran no tests" in project.done().text
