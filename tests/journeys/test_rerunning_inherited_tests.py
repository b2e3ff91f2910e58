"""The inherited tests run again no more than they must, and that hides no failure."""

import pytest
from real_projects import BY_DAY, MORE, PYTHON, begin, stopped
from stacks import FEE_PY
from support import posix_only

pytestmark = [posix_only, pytest.mark.slow]


def test_unittest_runs_its_other_files_only_once_to_prove_a_change(repo, tmp_path):
    case = "import unittest\nimport fee\n\nclass Case(unittest.TestCase):\n    def test_it(self):\n"
    marks = tmp_path / "marks"
    files = {
        "fee.py": FEE_PY,
        "test_fee.py": "def load_tests(loader, tests, pattern):\n    return tests\n\n"
        + case
        + "        assert fee.fee(3) == 60\n",
        "test_other.py": case + f"        open({str(marks)!r}, 'a').write('x')\n",
        "tox.ini": "[testenv]\ncommands = python -m unittest\n",
    }
    begin(repo, files)
    marks.write_text("")
    repo.append("fee.py", "\n\ndef weekly(weeks):\n    return fee(7 * weeks)\n")
    repo.append("test_fee.py", "\n    def test_week(self):\n        assert fee.weekly(1) == 140\n")

    assert "| proof proved" in repo.finish()
    assert marks.read_text() == "x"


def _two_cases(runner):
    tests = (
        "import unittest\nimport fee\n\nclass Case(unittest.TestCase):\n"
        "    def test_b(self):\n        assert fee.fee(0) == 0\n\n"
        "    def test_c(self):\n        assert fee.fee(3) == 60\n"
    )
    tox = f"[testenv]\ncommands = python -m {runner}\n"
    return {"fee.py": FEE_PY, "test_fee.py": tests, "tox.ini": tox}


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    def test_b", "    def test_a(self):\n        assert fee.load()\n\n    def test_b"),
        ("import fee\n", "import fee\nimport rates\n"),
    ],
    ids=["a new test", "a new import"],
)
def test_an_old_test_may_not_lean_on_what_is_new_in_its_file(repo, runner, old, new):
    source = (
        "RATES = []\n\ndef load():\n    RATES.append(20)\n    return RATES\n\n"
        "def fee(days):\n    load()\n    return days * sum(RATES[:1])\n"
    )
    begin(repo, _two_cases(runner) | {"fee.py": source, "rates.py": "import fee\nfee.load()\n"})
    repo.edit("fee.py", "    load()\n", "")
    repo.edit("test_fee.py", old, new)

    assert "fail on the new code: test_fee.py::Case::test_c" in stopped(repo, 3)


def test_a_test_may_be_freed_from_needing_another_to_run_first(repo):
    tests = (
        "seen = []\n\ndef test_a():\n    pass\n\n"
        "def test_b():\n    seen.append(1)\n\n"
        "def test_c():\n    assert seen\n"
    )
    begin(repo, {"fee.py": FEE_PY, "test_fee.py": tests})
    repo.edit("test_fee.py", "    assert seen", "    seen.append(1)\n    assert seen")

    assert "3 passed" in repo.finish()


def test_an_import_that_is_dropped_with_the_name_it_reached_is_noticed(repo):
    files = _two_cases("pytest")
    files["fee.py"] += "\nRATE = 20\n"
    files["test_fee.py"] = "from fee import RATE\n" + files["test_fee.py"]
    begin(repo, files)
    repo.edit("fee.py", "RATE = 20", "")
    repo.edit("test_fee.py", "from fee import RATE\n", "")
    repo.append("test_fee.py", "\n    def test_d(self):\n        assert fee.fee(7) == 140\n")

    assert "fail on the new code: test_fee.py" in stopped(repo, 3)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    def test_b", "    def test_a(self):\n        vars(fee).update(fee=(20).__mul__)\n\n    def test_b"),
        ("    def test_b", "    def test_a(self):\n        fee.fee = lambda d: d * 20\n\n    def test_b"),
        ("    def test_b", "    def setUp(self):\n        vars(fee).update(fee=(20).__mul__)\n\n    def test_b"),
        ("import fee\n", "import fee\nimport old_fee as fee\n"),
        ("        assert fee.fee(3)", "        return\n        assert fee.fee(3)"),
    ],
    ids=["a leak through vars", "a test that leaks", "a new set-up", "an import that hides another", "an early return"],
)  # fmt: skip
def test_lines_that_are_added_to_a_test_file_hide_no_failure(repo, old, new):
    begin(repo, _two_cases("unittest"))
    repo.write({"old_fee.py": FEE_PY})
    repo.append("fee.py", "\n\ndef fee(days):\n    return days\n")
    repo.edit("test_fee.py", old, new)

    assert "fail on the new code: test_fee.py::Case::test_c" in stopped(repo, 3)


def test_a_path_in_the_command_and_a_changed_file_run_each_test_once(repo):
    counting = BY_DAY + "    open(__import__('os').environ['RUNS'], 'a').write('x')\n"
    begin(
        repo,
        {**PYTHON, "tests/test_fee.py": counting, "tests/test_other.py": counting},
        "--test-command",
        "pytest tests",
    )
    repo.append("tests/test_fee.py", MORE)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RUNS", str(repo / "../runs"))
        repo.finish()

    # Both tests of the work, and then the inherited one of the file that was extended.
    assert repo.read("../runs") == "xxx"
