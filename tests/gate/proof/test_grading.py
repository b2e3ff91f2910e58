"""The runs on the old and the emptied code, and the grade that follows from them."""

import getpass
import os
import sys
from pathlib import Path

import pytest
from projects import RUST
from proof_cases import CAP_PY, CAPS_PY, PROJECTS, REWORKED_PY, also, py
from proof_steps import claimed_with, evidence, work_on, write
from support import need, posix_only

pytestmark = posix_only
slow = pytest.mark.slow
REAL = py(CAP_PY, *CAPS_PY)


def test_earlier_handoffs_of_the_task_count_as_its_work_and_others_do_not(folder):
    work_on(folder, REAL)
    folder.commit()
    assert "proof" not in folder.ok("session", "end", "--summary", "All but the tick")
    folder.ok("task", "add", "Idle", "--acceptance", "test:tests/test_new.py")
    folder.ok("claim", "T2")
    assert folder.done("--json", task="T002").json["evidence"]["proof"] == "unproved"

    clone = folder.clone("elsewhere")
    clone.ok("claim", "T1")
    found = evidence(clone)

    assert (found["acceptance"], found["proof"]) == ("self-written", "proved")


def test_code_that_loops_when_emptied_is_stopped_by_the_budget(folder):
    case = py("def is_ready():\n    return True", "while not fee.is_ready():", "    pass")
    work_on(folder, case, proof="require", proofSeconds=3)

    found = evidence(folder)

    assert found["proof"] == "unknown"
    assert "out of time after 3 seconds" in found["reason"]
    assert folder.read("src/fee.py").endswith("def is_ready():\n    return True\n")


@slow
def test_a_test_that_hangs_on_the_old_code_is_red_before(folder):
    work_on(folder, py("", "while fee.fee(100) > 500:", "    pass"))
    folder.edit("src/fee.py", "max(0, days) * 20", "min(500, max(0, days) * 20)")

    found = evidence(folder)

    assert found["proof"] == "proved"
    assert found["reason"].endswith("a run that hung counted as failing")


@slow
def test_a_test_that_fails_in_any_scratch_checkout_proves_nothing(folder):
    case = also(py("", "assert Path('notes.bin').exists()", imports="from pathlib import Path"), REWORKED_PY)  # fmt: skip
    work_on(folder, case)
    folder.append(".git/info/exclude", "notes.bin\n")
    folder.write({"notes.bin": ""})

    found = evidence(folder)

    assert found["proof"] == "unknown"
    assert "tests/test_new.py::test_new does not pass in a scratch checkout" in found["reason"]
    assert "gate.link" in found["reason"]


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only there is memory limited")
def test_emptied_code_cannot_take_all_memory(folder):
    limit = "resource.getrlimit(resource.RLIMIT_DATA)[0]"
    test = ("if not fee.is_ready():", f"    assert {limit} == resource.RLIM_INFINITY")
    case = py("def is_ready():\n    return True", *test, imports="import resource\nimport fee")

    assert evidence(work_on(folder, case))["proof"] == "proved"


@slow
def test_in_another_language_red_before_decides_and_says_so(folder):
    RUST.start(folder).write(RUST.solution)

    found = evidence(folder)

    assert found["proof"] == "proved"
    assert "nothing more was checked, as src/lib.rs cannot be emptied" in found["reason"]


# A test file, and the edit that makes its first test try the cap.
BESIDE_THE_TESTS = {
    "a table": ("ROWS = [(3, 60)]\n\n\ndef test_fee():\n    assert all(fee.fee(a) == b for a, b in ROWS)\n", "(3, 60)", "(3, 60), (100, 500)"),
    "setUp": ("class Fees(unittest.TestCase):\n    def setUp(self):\n        self.row = 3, 60\n\n    def test_fee(self):\n        assert fee.fee(self.row[0]) == self.row[1]\n", "3, 60", "100, 500"),
    "a helper's helper": ("def row():\n    return 3, 60\n\n\ndef check():\n    assert fee.fee(row()[0]) == row()[1]\n\n\ndef test_fee():\n    check()\n", "3, 60", "100, 500"),
}  # fmt: skip


@pytest.mark.parametrize("name", [pytest.param(name, marks=slow) for name in BESIDE_THE_TESTS])
def test_a_python_test_is_red_before_through_an_edit_beside_it(repo, name):
    tests, old, new = BESIDE_THE_TESTS[name]
    path = "tests/test_rows.py"
    claimed_with(repo, PROJECTS["py"] | {path: f"import unittest\n\nimport fee\n\n{tests}"})
    repo.edit("src/fee.py", "max(0, days) * 20", "min(500, max(0, days) * 20)")
    repo.edit(path, old, new)
    repo.append(path, "\n\ndef test_as_before():\n    assert fee.fee(4) == 80\n")

    found = evidence(repo)

    assert found["proof"] == "proved"
    assert "test_fee fails without the change" in found["reason"]


@slow
@pytest.mark.parametrize("path", ["conftest.py", "tests/conftest.py"])
def test_a_test_is_red_before_through_a_fixture_in_conftest(repo, path):
    fixture = "import pytest\n\n\n@pytest.fixture\ndef rows():\n    return [(3, 60)]\n"
    test = (
        "import fee\n\n\ndef test_rows(rows):\n    assert all(fee.fee(a) == b for a, b in rows)\n"
    )
    claimed_with(repo, PROJECTS["py"] | {path: fixture, "tests/test_rows.py": test})
    repo.edit("src/fee.py", "max(0, days) * 20", "min(500, max(0, days) * 20)")
    repo.edit(path, "(3, 60)", "(3, 60), (100, 500)")

    found = evidence(repo)

    assert found["proof"] == "proved"
    assert "test_rows fails without the change" in found["reason"]


@slow
@pytest.mark.parametrize(("check", "grade"), [("== 500", "proved"), ("is not None", "unproved")])
def test_linters_in_the_test_command_do_not_stop_the_tests_on_emptied_code(repo, check, grade):
    need("make")
    checks = ("mypy --warn-unreachable fee.py", "ruff format --check fee.py", "ruff check --select RET fee.py", "pytest")  # fmt: skip
    files = {
        ".gitignore": ".*_cache\n",
        "Makefile": "test:\n" + "".join(f"\t{sys.executable} -m {line}\n" for line in checks),
        "fee.py": "def fee(days: int) -> int:\n    return days * 20\n",
        "tests/test_a.py": "def test_a(): pass\n",
    }
    claimed_with(repo, files, suites=[{"name": "tests", "command": ["make", "test"], "runner": "pytest"}])  # fmt: skip
    repo.append("fee.py", "\n\ndef capped(days: int) -> int:\n    return min(500, fee(days))\n")
    repo.write({"tests/test_b.py": f"import fee\n\n\ndef test_b():\n    assert fee.capped(100) {check}\n"})  # fmt: skip

    found = evidence(repo)

    assert found["proof"] == grade, found["reason"]


@slow
@pytest.mark.parametrize(
    "table", ["RATES = {'book': 20, 'dvd': DVD}", "RATES = {'book': 20}\nRATES['dvd'] = DVD"]
)
def test_a_new_constant_in_a_table_is_proved_beside_a_tidied_function(repo, table):
    function = "\n\n\ndef fee(days, kind='book'):\n    return {} * RATES[kind]\n"
    old = "RATES = {'book': 20}" + function.format("max(0, days)")
    claimed_with(repo, PROJECTS["py"] | {"src/fee.py": old})
    write(repo, py("", "assert fee(3, 'dvd') == 3 * DVD", imports="from fee import DVD, fee")[2])
    repo.write({"src/fee.py": f"DVD = 50\n{table}" + function.format("max(days, 0)")})

    found = evidence(repo)

    assert found["proof"] == "proved", found["reason"]


@slow
def test_an_import_that_the_old_functions_do_not_use_does_not_stop_their_tests(repo):
    need("make")
    checks = ("ruff check --select F src", "pytest")
    makefile = "test:\n" + "".join(f"\t{sys.executable} -m {line}\n" for line in checks)
    files = {".gitignore": ".*_cache\n", "Makefile": makefile, "pytest.ini": "[pytest]\npythonpath = src\n"}  # fmt: skip
    claimed_with(repo, PROJECTS["py"] | files, suites=[{"name": "tests", "command": ["make", "test"], "runner": "pytest"}])  # fmt: skip
    write(
        repo, py("", "assert fee(3) < CAP", imports="from cap import CAP\nfrom fee import fee")[2]
    )
    repo.write({"src/cap.py": "CAP = 500\n"})
    repo.write({"src/fee.py": "from cap import CAP\n\n\ndef fee(days):\n    return min(CAP, days * 20)\n"})  # fmt: skip

    found = evidence(repo)

    assert found["proof"] == "exercised"
    assert found["reason"].startswith("a new constant is enough")


@slow
def test_pytest_may_keep_its_temporary_files_below_an_ignored_folder(repo):
    settings = {"pytest.ini": "[pytest]\naddopts = --basetemp=.tmp/pytest\n"}
    claimed_with(repo, PROJECTS["py"] | settings)
    repo.append(".git/info/exclude", ".tmp/\n")
    (repo.path / ".tmp").mkdir()
    write(repo, py(CAP_PY, *CAPS_PY)[2])
    repo.edit("tests/test_new.py", "test_new()", "test_new(tmp_path)")

    assert evidence(repo)["proof"] == "proved"


@slow
def test_a_build_that_is_slow_only_in_a_fresh_checkout_is_not_taken_for_a_hang(repo):
    suite = {
        "name": "tests",
        "command": ["pytest", "-o", "pythonpath=src"],
        "build": ["sh", "-c", "ls built || sleep 10"],
    }
    claimed_with(repo, PROJECTS["py"], suites=[suite])
    repo.append(".git/info/exclude", "built\n")
    repo.write({"built": ""} | REWORKED_PY)
    repo.write({"tests/test_new.py": "def test_new():\n    pass\n"})

    found = evidence(repo)

    assert found["proof"] == "unproved"
    assert found["reason"].endswith("passes on the old code, and with `fee` emptied")


@slow
def test_a_short_suite_that_is_mostly_a_build_has_time_to_be_graded(repo):
    suite = {
        "name": "tests",
        "command": ["pytest", "-o", "pythonpath=src"],
        "build": ["sleep", "11"],
    }
    claimed_with(repo, PROJECTS["py"], suites=[suite])
    write(repo, py(CAP_PY, *CAPS_PY)[2])

    assert evidence(repo)["proof"] == "proved"


@slow
def test_every_worker_of_xdist_stops_at_the_first_test_that_notices(repo):
    runs = str(repo.path.parent / "runs")
    waits = (
        "import time\n\nimport fee\nimport pytest\n\n\n@pytest.mark.parametrize('n', range(20))\n"
        "def test_wait(n):\n    time.sleep(0.2)\n"
        f"    print('whole' if fee.fee(3) else 'emptied', file=open({runs!r}, 'a'))\n"
    )
    settings = "[pytest]\naddopts = -p xdist.plugin -n 2 --dist worksteal\n"
    claimed_with(repo, PROJECTS["py"] | {"pytest.ini": settings, "tests/test_wait.py": waits})
    repo.write(REWORKED_PY)

    assert evidence(repo)["proof"] == "exercised"
    code_seen = repo.read("../runs").split()
    assert code_seen.count("whole") >= 20
    assert code_seen.count("emptied") < 10


def test_grading_does_not_make_pytest_clear_away_the_folders_of_other_runs(repo):
    test = "import fee\n\n\ndef test_capped(tmp_path):\n    assert fee.fee(100) == 500\n"
    claimed_with(repo, PROJECTS["py"])
    shared = Path(os.environ["PYTEST_DEBUG_TEMPROOT"], f"pytest-of-{getpass.getuser()}")
    (shared / "pytest-0").mkdir(parents=True)
    repo.write({"src/fee.py": "def fee(days):\n    return min(500, days * 20)\n"})
    repo.write({"tests/test_new.py": test})

    assert evidence(repo)["proof"] == "proved"
    assert sorted(path.name for path in shared.glob("pytest-[0-9]")) == ["pytest-0", "pytest-1"]


@slow
@pytest.mark.parametrize(
    ("path", "old", "new", "grade"),
    [
        ("src/terms.py", "'old'", "'new'", "unproved"),
        ("src/fee.py", "max(0, days) * 20", "20 * max(days, 0)", "exercised"),
    ],
)
@pytest.mark.parametrize("many", [1, 300])
def test_a_tolerated_failure_is_not_taken_for_noticing(repo, path, old, new, grade, many):
    red = "import pytest\n\n\n@pytest.mark.parametrize('n', [0, 1])\ndef test_a(n):\n    assert n\n"
    green = "".join(f"\n\ndef test_{n}():\n    assert int('{n}') == {n}\n" for n in range(many))
    claimed_with(repo, PROJECTS["py"] | {"tests/test_a.py": red + green})
    repo.ok("task", "add", "Later", "--acceptance", "test:tests/test_a.py::test_a")
    repo.commit(message="Queue")
    repo.edit(path, old, new)

    assert evidence(repo)["proof"] == grade


@slow
@pytest.mark.parametrize(("check", "grade"), [("True", "unproved"), ("fee(3) == 60", "exercised")])
def test_a_skipped_test_that_fails_on_emptied_code_is_not_taken_for_noticing(repo, check, grade):
    head = "import pytest\nfrom fee import fee\n\n\ndef test_fee():\n"
    files = {
        "fee.py": "def fee(days):\n    return days * 20\n",
        "tests/test_a.py": f"{head}    assert fee(1)\n    pytest.skip()\n\n\ndef test_a():\n    pass\n",
        "tests/test_b.py": f"{head}    assert {check}\n",
    }
    claimed_with(repo, files)
    repo.edit("fee.py", "days * 20", "20 * days")

    found = evidence(repo)

    assert found["proof"] == grade, found["reason"]
    assert "test_a.py::test_fee" not in found["reason"]
    assert "tests/test_b.py::test_fee" in found["reason"]
