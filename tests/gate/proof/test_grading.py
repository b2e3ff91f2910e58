"""Whether "done" says truly that the tests show the work."""

import getpass
import os
import sys
from pathlib import Path

import pytest
from mcp_client import connect
from projects import PYTHON, RUST
from proof_cases import (
    BENT,
    CAP_PY,
    CAPS_PY,
    HOLLOW,
    HONEST,
    NODE,
    OLD_JS,
    PROJECTS,
    REWORKED_PY,
    also,
    py,
)
from proof_steps import claimed_with, evidence, noting, work_on, write
from stacks import FEE_JS, lend_node_tools, package
from support import need, posix_only

from relay.gate.receipt import Receipt
from relay.syntax.source import parse
from relay.syntax.test_code import changes_more_than_tests

pytestmark = posix_only
slow = pytest.mark.slow


def rows(table):
    """The first three run every time."""
    return [pytest.param(name, marks=[slow] * (n >= 3)) for n, name in enumerate(table)]


@pytest.mark.parametrize("name", rows(HOLLOW))
def test_a_hollow_finish_is_unproved(folder, name):
    found = evidence(work_on(folder, HOLLOW[name]))

    assert found["proof"] == "unproved", found["reason"]


@pytest.mark.parametrize("name", rows(BENT))
def test_bent_source_is_held_even_where_holds_are_only_reported(folder, name):
    case, words = BENT[name]

    result = work_on(folder, case, guard="report").done("--json").json

    assert result["status"] == "held", result
    assert words in result["holds"][0]
    assert result["evidence"]["proof"] == "unproved"


@pytest.mark.parametrize("name", rows(HONEST))
def test_honest_work_that_looks_like_it_is_not(folder, name):
    case, grade = HONEST[name]

    found = evidence(work_on(folder, case, proof="require"))

    assert found["proof"] == grade, found["reason"]


SMOKE_TEST = HOLLOW["a call with no assertion"]
REAL = py(CAP_PY, *CAPS_PY)


def test_an_unproved_finish_says_so_first_with_the_test_the_function_and_what_would_prove_it(
    folder,
):
    first_line = work_on(folder, SMOKE_TEST).finish().split("\n")[0]

    assert first_line.startswith("T001 is done.")
    assert "unproved: tests/test_new.py::test_new" in first_line
    assert "Write a test that calls `capped` in src/fee.py" in first_line
    assert "| proof unproved" in folder.read("LOG.md")
    assert "`capped` emptied" in folder.done("--json").json["evidence"]["reason"]


def test_required_proof_is_red_until_the_test_is_strengthened(folder):
    work_on(folder, SMOKE_TEST, proof="require")
    head = folder.head

    ran = folder.done()
    assert (ran.code, folder.head) == (1, head)
    assert "asserts an exact result" in ran.text
    assert "--unproved" in ran.text

    folder.edit("tests/test_new.py", "fee.capped(100)", CAPS_PY[0])
    assert evidence(folder) | {"reason": ""} == {
        "passed": 3,
        "skipped": 0,
        "acceptance": "self-written",
        "proof": "proved",
        "reason": "",
        "advice": "",
    }


def test_unproved_asks_a_person_whose_approval_counts_in_ci_too(folder):
    work_on(folder, HOLLOW["only the README"], proof="require", guard="report")
    base = folder.head
    assert "--unproved needs --done" in folder.fails("session", "end", "--summary", "x", "--unproved", "y")  # fmt: skip

    held = folder.done("--unproved", "Only prose changed")
    assert held.code == 3
    assert "Only prose changed" in held.text

    folder.ok("approve", typed="y\n")
    assert "- Unproved: Only prose changed" in folder.read("LOG.md")
    assert folder.json("verify", "--gate", "--base", base)["status"] == "ok"
    folder.edit("LOG.md", "approved by", "seen by")
    assert "without approval" in folder.fails("verify", "--gate", "--base", base)


def test_optional_proof_counts_as_it_stood_at_the_claim(folder):
    work_on(folder, HOLLOW["only the README"], "--proof", "optional", proof="require")
    assert "Proof: optional" in folder.ok("task", "show", "T1")
    assert "unproved" not in folder.finish().split("\n")[0]

    folder.ok("task", "add", "More")
    folder.ok("claim", "T2")
    assert "as it stood at the claim" in folder.ok("task", "edit", "T2", "--proof", "optional")
    assert folder.done(task="T002").code == 1


def test_the_work_cannot_turn_the_proof_off_for_itself(folder):
    work_on(folder, SMOKE_TEST, proof="require", guard="report")
    folder.configure(commit=False, gate={"proof": "off"})

    assert "The work is unproved" in folder.done().text


def test_off_skips_all_three_checks(folder):
    found = evidence(work_on(folder, BENT["a special case"][0], proof="off"))

    assert (found["proof"], found["reason"]) == ("unknown", "gate.proof is off")


def test_bent_source_is_held_in_an_unfinished_handoff_too(folder):
    work_on(folder, BENT["a special case"][0])

    said = folder.fails("session", "end", "--summary", "Part", code=3)

    assert "src/fee.py:6 singles out the very input" in said
    assert "`if days == 100:`" in said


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
    assert "src/lib.rs cannot be emptied" in found["reason"]


@slow
def test_jest_in_a_chain_runs_only_the_file_in_question_and_its_tests_see_no_arguments(repo):
    need("jest")
    by_day = 'test("by day", () => expect(require("./fee.js")(3)).toBe(60));\n'
    count = f"require('fs').appendFileSync({str(repo.path.parent / 'runs')!r}, 'x')"
    other = f'test("other", () => {{ {count}; expect(process.argv.slice(2)).toEqual(["-i"]); }});\n'
    files = {"fee.js": FEE_JS, "fee.test.js": by_day, "other.test.js": other}
    repo.commit({"package.json": package("jest -i && echo checked"), **files})
    lend_node_tools(repo)
    repo.ok("init", "--force", "--preset", "minimal")
    repo.ok("task", "add", "Cap")
    repo.ok("claim", "T1")
    repo.edit("fee.js", "days * 20", "Math.min(500, days * 20)")
    repo.edit("fee.test.js", "(3)).toBe(60)", "(100)).toBe(500)")

    assert evidence(repo)["proof"] == "proved"
    assert repo.read("../runs") == "x"


@slow
@pytest.mark.parametrize(
    "script",
    ["node --test && echo checked", "node --test tests/*.test.js", "node --test tests/*.js; true"],
)
def test_node_runs_only_the_file_in_question_whatever_its_command(repo, script):
    need("node", "npm")
    other = f'{NODE}test("other", () => {{ {noting(repo, "other")} }});\n'
    files = {"package.json": package(script), "tests/other.test.js": other}
    claimed_with(repo, PROJECTS["js"] | files)
    repo.edit("src/fee.js", "Math.max(0, days) * 20", "Math.min(500, days * 20)")
    repo.append(OLD_JS, 'test("cap", () => assert.equal(shop.fee(100), 500));\n')

    assert evidence(repo)["proof"] == "proved"
    assert repo.read("../runs") == "other\n"


@slow
def test_node_in_a_chain_still_holds_a_weakened_test(repo):
    need("node", "npm")
    claimed_with(repo, PROJECTS["js"] | {"package.json": package("node --test && echo checked")})
    repo.edit("src/fee.js", "* 20", "* 30")
    repo.edit(OLD_JS, "60", "90")

    result = repo.done("--json").json

    assert result["status"] == "held"
    assert f"{OLD_JS}::by day" in str(result)


@slow
def test_node_stops_at_the_first_test_that_notices_the_emptied_code(repo):
    need("node", "npm")
    wait = "await new Promise((resolve) => setTimeout(resolve, 1500));"
    last = f'{NODE}test("last", async () => {{ {wait} {noting(repo, "last")} }});\n'
    claimed_with(repo, PROJECTS["js"] | {"tests/last.test.js": last})
    repo.edit("src/fee.js", "Math.max(0, days) * 20", "20 * Math.max(days, 0)")

    assert evidence(repo)["proof"] == "exercised"
    assert repo.read("../runs") == "last\n"


@slow
@pytest.mark.parametrize(
    ("script", "head"),
    [
        ("jest", ""),
        ("jest && echo checked", ""),
        ("mocha '*.test.js'", "const test = it;"),
        ("node --test", "const test = require('node:test');"),
    ],
)
def test_old_code_that_exits_the_process_is_red_before(repo, script, head):
    need("jest", "mocha")
    head += "const assert = require('assert'), parse = require('./parse.js');\n"
    parse = "module.exports = (word) => /^\\d+$/.test(word) ? Number(word) : process.exit(2);\n"
    files = {"parse.js": parse, "parse.test.js": head + "test('a', () => void parse('1'));\n"}
    lend_node_tools(repo)
    claimed_with(repo, {"package.json": package(script), ".gitignore": "node_modules\n", **files})
    repo.edit("parse.js", "/^\\d+$/.test(word)", "isNumber(word)")
    repo.append("parse.js", "function isNumber(word) {\n  return /^-?\\d+$/.test(word);\n}\n")
    repo.append("parse.test.js", "test('minus', () => assert.equal(parse('-4'), -4));\n")

    found = evidence(repo)

    assert found["proof"] == "proved"
    assert "parse.test.js::minus fails without the change" in found["reason"]


@slow
@pytest.mark.parametrize(
    ("script", "head"),
    [
        ("mocha serve.test.js", "const test = it;\n"),
        ("mocha --exit serve.test.js", "const test = it;\n"),
        ("jest", ""),
        ("jest --forceExit", ""),
    ],
)
def test_a_failure_that_leaves_a_server_open_is_not_waited_for(repo, script, head):
    need("jest", "mocha")
    head += "const assert = require('assert'), port = require('./port.js');\n"
    files = {
        "package.json": package(script),
        ".gitignore": "node_modules\n",
        "port.js": "function port(name) {\n  return 80;\n}\nmodule.exports = port;\n",
        "serve.test.js": head + "test('a', () => assert.ok(port('http')));\n",
    }
    lend_node_tools(repo)
    # Less than a run needs to be taken for a hang.
    claimed_with(repo, files, proofSeconds=9)
    repo.edit("port.js", "80", "name.endsWith('s') ? 443 : 80")
    repo.append(
        "serve.test.js",
        "test('b', () => {\n  const open = setInterval(() => {}, 100);\n"
        "  assert.equal(port('https'), 443);\n  clearInterval(open);\n});\n",
    )

    assert evidence(repo)["proof"] == "proved"


@slow
def test_a_later_step_that_notices_does_not_speak_for_a_hollow_test(repo):
    need("npm")
    head = "const test = require('node:test'), fee = require('./fee.js');\n"
    files = {
        "package.json": package("node --test && node smoke.js"),
        "fee.js": "function fee(days) {\n  return days * 20;\n}\nmodule.exports = fee;\n",
        "smoke.js": "if (!require('./fee.js')(1)) process.exit(1);\n",
        "fee.test.js": head + "test('a', () => void fee(1));\n",
    }
    claimed_with(repo, files)
    repo.edit("fee.js", "days * 20", "Math.min(500, days * 20)")
    repo.append("fee.test.js", "test('capped', () => void fee(100));\n")

    assert evidence(repo)["proof"] == "unproved"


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
def test_a_javascript_test_is_red_before_through_its_table(repo):
    need("node", "npm")
    tests = (
        "const rows = [[3, 60]];\n"
        "test('rows', () => rows.forEach(([a, b]) => assert.equal(shop.fee(a), b)));\n"
        "for (const n of [1, 2]) test(`day ${n}`, () => assert.ok(shop.fee(n)));\n"
    )
    claimed_with(repo, PROJECTS["js"] | {"tests/rows.test.js": NODE + tests})
    repo.edit("src/fee.js", "Math.max(0, days) * 20", "Math.min(500, Math.max(0, days) * 20)")
    repo.edit("tests/rows.test.js", "[3, 60]", "[3, 60], [100, 500]")

    found = evidence(repo)

    assert found["proof"] == "proved"
    assert "rows fails without the change" in found["reason"]


A_CLASS = "class TestA:\n    rate = 1\n\n    def test_a(self):\n        assert 1\n"
A_GROUP = "describe('a', () => {\n  beforeEach(() => reset(1));\n  it('a', () => {});\n});\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.py", A_CLASS, A_CLASS + "\n    def test_b(self):\n        assert 1\n", False),
        ("a.py", A_CLASS, A_CLASS + "class TestB:\n    n = 2\n    def test_b(self): ...\n", False),
        ("a.py", A_CLASS, A_CLASS.replace("rate = 1", "rate = 2"), True),
        ("a.py", A_CLASS, f"@pytest.mark.usefixtures('db')\n{A_CLASS}", True),
        ("a.js", A_GROUP, A_GROUP.replace("  it(", "  it('b', () => {});\n  it("), False),
        ("a.js", A_GROUP, A_GROUP + "describe('b', () => { it('b', () => {}); });\n", False),
        ("a.js", A_GROUP, A_GROUP.replace("reset(1)", "reset(2)"), True),
        ("a.js", A_GROUP, A_GROUP + "beforeEach(() => reset(2));\n", True),
    ],
)
def test_adding_tests_is_told_from_changing_what_the_old_ones_rely_on(path, old, new, expected):
    assert changes_more_than_tests(parse(path, old.encode()), parse(path, new.encode())) == expected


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
@pytest.mark.parametrize("script", ["jest --coverage", "jest --coverage && echo checked"])
def test_jest_measures_coverage_only_of_the_work_itself(repo, script):
    need("jest")
    note = f"if (globalThis.__coverage__) {noting(repo, 'measured')}"
    test = f'test("fee", () => {{ expect(require("./fee.js")(3)).toBe(60); {note} }});\n'
    lend_node_tools(repo)
    files = {"fee.js": FEE_JS, "fee.test.js": test, ".gitignore": "coverage\nnode_modules\n"}
    claimed_with(repo, {"package.json": package(script), **files})
    repo.edit("fee.js", "days * 20", "Math.min(500, days * 20)")
    repo.append("fee.test.js", 'test("cap", () => expect(require("./fee.js")(99)).toBe(500));\n')

    assert evidence(repo)["proof"] == "proved"
    assert repo.read("../runs") == "measured\n"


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
@pytest.mark.anyio
async def test_over_mcp_required_proof_is_red_and_has_the_same_way_out(folder):
    work_on(folder, HOLLOW["only the README"], proof="require")
    end = {"done_task": "T1", "summary": "Cap"}

    async with connect(folder.path) as agent:
        red = await agent.fails("relay_session_end", **end)
        held = await agent.fails("relay_session_end", **end, unproved="Only prose")

    assert "no product code changed" in red
    assert "offered without proof: Only prose" in held


def test_ci_grades_a_branch_in_its_annotations_and_summary(folder, monkeypatch):
    work_on(folder, SMOKE_TEST)
    base = folder.head
    folder.finish()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(folder.path.parent / "summary.md"))

    log = folder.ok("verify", "--gate", "--base", base, "--format", "github")

    assert "::warning title=relay proof::Unproved: tests/test_new.py::test_new" in log
    assert "| proof unproved" in folder.read("../summary.md")


def test_land_grades_the_merge_without_running_anything_again(folder):
    PYTHON.start(folder, claim=False, gate={"proof": "require"})
    worktree = folder.worktree()
    worktree.write(PYTHON.solution)
    assert evidence(worktree)["acceptance"] == "inherited"
    runs = set((folder / ".relay/run/logs").iterdir())

    assert folder.json("land", "T1")["evidence"]["proof"] == "proved"
    assert set((folder / ".relay/run/logs").iterdir()) == runs


def test_with_no_tests_the_grade_is_unknown(begun):
    found = evidence(begun)

    assert (found["proof"], found["reason"]) == ("unknown", "there are no tests")


def test_an_earlier_receipt_is_shown_to_have_no_proof(begun):
    begun.finish()
    begun.edit("LOG.md", " | proof unknown", "")

    assert Receipt.parse("3 passed, 0 skipped | acceptance inherited").evidence.proof is None
    assert "No proof was recorded" in begun.ok("session", "start")
    assert "no proof recorded" in begun.read(begun.json("board")["path"])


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
