"""What a finish starts, in which order, and what it spares."""

import subprocess

import pytest
from projects import PYTHON
from support import RELAY, posix_only, wait_until

from relay.engines.session import formatting
from relay.gate.checks import own_tests_first
from relay.state.project import Project
from relay.testing.job import live_jobs

pytestmark = posix_only
CONFTEST = """import os


def pytest_collection_finish(session):
    files = sorted({{item.path.name for item in session.items}})
    with open({log!r}, "a") as log:
        print(os.getppid(), *files, file=log)
"""
BOTH = "test_cap.py test_fee.py"
CAP = "test_cap.py"
RAISED_RATE = {"src/fee.py": "def fee(days):\n    return min(500, max(0, days) * 21)\n"}


@pytest.fixture
def shop(folder):
    """The Python shop, in which each start of pytest notes its parent and its test files."""
    PYTHON.start(folder, claim=False)
    folder.commit({"conftest.py": CONFTEST.format(log=str(folder / "../starts"))})
    folder.ok("claim", "T001")
    return folder


@pytest.fixture
def slow_shop(shop, monkeypatch):
    """The same, once relay has seen its suite to be slow."""
    monkeypatch.setattr(own_tests_first, "SLOW_SECONDS", 0.01)
    assert shop.done().code == 1
    assert starts(shop) == [BOTH]
    return shop


def starts(shop):
    """Return the test files of each start of pytest since the last call."""
    lines = shop.read("../starts").splitlines()
    shop.write({"../starts": ""})
    return [line.partition(" ")[2] for line in lines]


def test_one_worker_makes_every_run_of_a_finish(shop):
    shop.write(PYTHON.solution)

    assert "proof proved" in shop.finish()

    assert len({line.split()[0] for line in shop.read("../starts").splitlines()}) == 1
    assert starts(shop) == [BOTH, CAP, CAP, CAP]


def test_a_red_acceptance_is_reported_before_a_slow_suite_runs(slow_shop):
    slow_shop.append("src/fee.py", "LIMIT = 500\n")

    said = slow_shop.done()

    assert said.code == 1
    assert "The acceptance of T001, test:tests/test_cap.py, fails" in said.text
    assert "assert 2000 == 500" in said.text
    assert starts(slow_shop) == [CAP]


def test_a_green_acceptance_spares_no_other_test(slow_shop):
    slow_shop.write(RAISED_RATE)

    said = slow_shop.done()

    assert said.code == 1 and "test_by_day" in said.text
    assert starts(slow_shop)[:2] == [CAP, BOTH]


def test_a_test_that_needs_the_others_passes_when_the_command_is_repeated(slow_shop):
    needy = "import sys\n\n\ndef test_last():\n    assert 'test_fee' in sys.modules\n"
    slow_shop.write({**PYTHON.solution, "tests/test_last.py": needy})

    said = slow_shop.done()

    assert said.code == 1 and "change nothing and repeat the command" in said.text
    assert "4 passed" in slow_shop.finish()


def test_a_test_that_waits_for_the_others_holds_up_nothing(slow_shop, monkeypatch):
    monkeypatch.setattr(own_tests_first, "SPARE_SECONDS", 1)
    waits = "    while 'test_fee' not in sys.modules:\n        time.sleep(0.1)\n"
    test = f"import sys\nimport time\n\n\ndef test_last():\n{waits}    assert sys.modules\n"
    slow_shop.write({**PYTHON.solution, "tests/test_last.py": test})

    assert "4 passed" in slow_shop.finish()


def test_a_test_that_is_flaky_before_the_suite_is_reported(slow_shop):
    mark = slow_shop / "../has-failed"
    body = f"    mark = Path({str(mark)!r})\n    was_there = mark.exists()\n    mark.touch()\n"
    test = f"from pathlib import Path\n\n\ndef test_once():\n{body}    assert was_there\n"
    slow_shop.write({**PYTHON.solution, "tests/test_once.py": test})

    assert "flaky: tests/test_once.py::test_once" in slow_shop.finish()


def test_the_run_that_a_killed_finish_left_is_stopped_once_the_code_changes(shop):
    shop.write(PYTHON.solution)
    shop.append("src/fee.py", "import time\n\ntime.sleep(600)\n")
    command = [RELAY, "session", "end", "--done", "T001", "--summary", "Cap"]
    with subprocess.Popen(command, cwd=shop.path) as killed:
        wait_until(lambda: live_jobs(Project(shop.path).run_state))
        killed.kill()
    shop.write(PYTHON.solution)

    assert "T001 is done" in shop.run(*command, timeout=90).out
    assert live_jobs(Project(shop.path).run_state) == []


def test_a_green_run_that_can_be_reused_is_not_preceded_by_another(slow_shop):
    slow_shop.write(PYTHON.solution)
    slow_shop.ok("verify", "--gate")
    starts(slow_shop)

    slow_shop.finish()

    assert starts(slow_shop) == []


def test_a_new_sql_sample_does_not_repeat_the_suite(shop):
    shop.write({**PYTHON.solution, "tests/data/sample.sql": "select 1\n"})

    shop.finish()

    assert starts(shop).count(BOTH) == 1


def test_one_failing_inherited_test_needs_no_whole_suite_as_its_control(shop):
    shop.write({**RAISED_RATE, "tests/cap.txt": "500 \n"})
    shop.edit("tests/test_fee.py", "60", "63")

    said = shop.done()

    assert said.code == 3 and "tests/test_fee.py::test_by_day" in said.text
    assert starts(shop)[:3] == [BOTH, BOTH, "test_fee.py"]


def finish_with_the_hook(project, number):
    """Finish a task, and return how often the pre-commit hook ran."""
    project.ok("task", "add", f"Task {number}")
    project.ok("claim")
    project.write({f"src/file{number}.txt": "ugly\n", "../hook-runs": ""})
    project.finish(task=f"T00{number}")
    return len(project.read("../hook-runs").splitlines())


def test_a_slow_hook_runs_once_until_it_is_seen_to_format(project, monkeypatch):
    monkeypatch.setattr(formatting, "SLOW_SECONDS", 0)
    count = "echo run >> ../hook-runs\n"
    project.hook("pre-commit", count)
    assert [finish_with_the_hook(project, number) for number in (1, 2)] == [2, 1]

    project.hook("pre-commit", f"{count}echo neat > src/file3.txt && git add src/file3.txt\n")
    finish_with_the_hook(project, 3)

    assert project.git("show", "HEAD:src/file3.txt").strip() == "neat"
    assert finish_with_the_hook(project, 4) == 2


def test_a_slow_hook_that_fails_because_it_formats_costs_no_second_command(project, monkeypatch):
    monkeypatch.setattr(formatting, "SLOW_SECONDS", 0)
    project.hook("pre-commit", "! grep -qs ugly src/file2.txt || ! echo neat > src/file2.txt\n")

    for number in (1, 2):
        finish_with_the_hook(project, number)

    assert project.git("show", "HEAD:src/file2.txt").strip() == "neat"


def test_a_tree_with_no_new_work_is_not_called_unproved(folder):
    said = PYTHON.start(folder, claim=False).ok("verify", "--gate")

    assert "there is no new work to grade" in said and "nproved" not in said
