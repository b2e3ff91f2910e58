"""What real projects do that a gate can get wrong, in either direction."""

import json
import sys

import pytest
from stacks import (
    CTEST,
    FEE_C,
    FEE_JS,
    FEE_PY,
    FEE_TEST_C,
    UNITTEST_CASES,
    lend_node_tools,
    package,
)
from support import Folder, need, posix_only

from relay.state.project import Project
from relay.testing import linters

pytestmark = [posix_only, pytest.mark.slow]

BY_DAY = "from fee import fee\n\n\ndef test_by_day():\n    assert fee(3) == 60\n"
MORE = "\n\ndef test_more():\n    assert 1 + 1 == 2\n"
PYTHON = {"fee.py": FEE_PY, "tests/test_fee.py": BY_DAY}
NODE_TEST = (
    'require("node:test")("by day", () => require("assert").equal(require("../fee.js")(3), 60));\n'
)
CRATE = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n'
FEE_RS = "pub fn fee(days: u32) -> u32 {\n    days * 20\n}\n"
RUST_TEST = "#[test]\nfn by_day() {\n    assert_eq!(crate::fee(3), 60);\n}\n"


def begin(repo, files, *flags, ignored=None, later=""):
    """Onboard a project, and claim a task. `later` is a red test that another task waits for."""
    repo.commit(files)
    if ignored:
        repo.append(".git/info/exclude", "".join(f"/{name.split('/')[0]}\n" for name in ignored))
        repo.write(ignored)
    repo.ok("onboard", *flags)
    repo.ok("task", "add", "Work")
    if later:
        repo.ok("task", "add", "Later", "--acceptance", f"test:{later}")
    repo.ok("claim", "T1")
    return repo


def stopped(repo, code):
    head = repo.head
    ran = repo.done()
    assert ran.code == code, ran.text
    assert repo.head == head
    return ran.text


# Run what the project runs


def test_the_environment_is_the_callers(repo, monkeypatch):
    for name in ("NO_COLOR", "CI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    test = "import os\n\ndef test_it():\n    assert {'NO_COLOR', 'CI', 'FORCE_COLOR'} & set(os.environ) == {'FORCE_COLOR'}\n"

    assert "1 passed" in begin(repo, {"test_env.py": test}).finish()


def test_a_module_in_src_does_not_hide_the_standard_library(repo):
    files = {
        "src/fee.py": FEE_PY,
        "src/random.py": "raise SystemExit\n",
        "tests/test_fee.py": BY_DAY,
    }

    assert "1 passed" in begin(repo, files).finish()


def test_load_tests_is_honoured_and_its_doctests_are_inherited(repo):
    source = 'def fee(days):\n    """\n    >>> fee(3)\n    60\n    """\n    return days * 20\n'
    loader = "import doctest, fee\n\ndef load_tests(loader, tests, _):\n    return doctest.DocTestSuite(fee)\n"
    begin(repo, {"fee.py": source, "test_fee.py": loader})
    repo.edit("fee.py", "20", "30")
    assert "fee.py::fee.fee" in stopped(repo, 1)

    repo.edit("fee.py", "60", "90")
    assert "inherited tests fail on the new code: fee.py::fee.fee" in stopped(repo, 3)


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


def _two_cases(marks, runner):
    """The second is too slow to be run again without need."""
    tests = (
        "import time\nimport unittest\nimport fee\n\nclass Case(unittest.TestCase):\n"
        "    def test_b(self):\n        assert fee.fee(0) == 0\n\n"
        f"    def test_c(self):\n        open({str(marks)!r}, 'a').write('x')\n"
        "        time.sleep(1.1)\n"
        "        assert fee.fee(3) == 60\n"
    )
    tox = f"[testenv]\ncommands = python -m {runner}\n"
    return {"fee.py": FEE_PY, "test_fee.py": tests, "tox.ini": tox}


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_a_files_slow_tests_run_once_when_it_gains_one(repo, tmp_path, runner):
    marks = tmp_path / "marks"
    begin(repo, _two_cases(marks, runner))
    marks.write_text("")
    repo.edit("test_fee.py", "import fee\n", "import fee\nimport math\n")
    repo.append(
        "test_fee.py", "\n    def test_d(self):\n        assert math.isfinite(fee.fee(7))\n"
    )

    assert "3 passed" in repo.finish()
    assert marks.read_text() == "x"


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
    files = _two_cases("unused", runner) | {
        "fee.py": source,
        "rates.py": "import fee\nfee.load()\n",
    }
    files["test_fee.py"] = (
        "import unittest\nimport fee\n\nclass Case(unittest.TestCase):\n"
        "    def test_b(self):\n        assert fee.fee(0) == 0\n\n"
        "    def test_c(self):\n        assert fee.fee(3) == 60\n"
    )
    begin(repo, files)
    repo.edit("fee.py", "    load()\n", "")
    repo.edit("test_fee.py", old, new)

    assert "fail on the new code: test_fee.py::Case::test_c" in stopped(repo, 3)


def test_dependencies_that_are_a_link_to_a_folder_are_borrowed(repo):
    need("mocha")
    test = 'it("by day", () => require("assert").equal(require("../fee.js")(3), 60));\n'
    lend_node_tools(repo)
    (repo / "node_modules").rename(repo.path.parent / "shared_modules")
    (repo / "node_modules").symlink_to(repo.path.parent / "shared_modules")
    files = {"package.json": package("mocha"), "fee.js": FEE_JS, "test/fee.js": test}
    begin(repo, {**files, ".gitignore": "node_modules\n"})
    repo.append("test/fee.js", test.replace("by day", "again"))

    assert "2 passed" in repo.finish()


def test_a_changed_expectation_is_held_without_running_the_slow_tests_again(repo, tmp_path):
    marks = tmp_path / "marks"
    files = _two_cases(marks, "pytest")
    files["test_fee.py"] += "\n    def test_d(self):\n        assert fee.fee(100) == 2000\n"
    begin(repo, files)
    marks.write_text("")
    repo.append("fee.py", "\n\ndef fee(days):\n    return min(500, days * 20)\n")
    repo.edit("test_fee.py", "2000", "500")

    assert "fail on the new code: test_fee.py::Case::test_d." in stopped(repo, 3)
    assert marks.read_text() == "x"


def test_a_test_may_be_freed_from_needing_another_to_run_first(repo):
    tests = (
        "import time\n\nseen = []\n\ndef test_a():\n    pass\n\n"
        "def test_b():\n    time.sleep(1.1)\n    seen.append(1)\n\n"
        "def test_c():\n    assert seen\n"
    )
    begin(repo, {"fee.py": FEE_PY, "test_fee.py": tests})
    repo.edit("test_fee.py", "    assert seen", "    seen.append(1)\n    assert seen")

    assert "3 passed" in repo.finish()


def test_an_import_that_is_dropped_with_the_name_it_reached_is_noticed(repo, tmp_path):
    files = _two_cases(tmp_path / "marks", "pytest")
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
def test_lines_that_are_added_to_a_test_file_hide_no_failure(repo, tmp_path, old, new):
    begin(repo, _two_cases(tmp_path / "marks", "unittest"))
    repo.write({"old_fee.py": FEE_PY})
    repo.append("fee.py", "\n\ndef fee(days):\n    return days\n")
    repo.edit("test_fee.py", old, new)

    assert "fail on the new code: test_fee.py::Case::test_c" in stopped(repo, 3)


def test_a_script_that_starts_the_tests_gives_named_results(repo):
    script = "import os, unittest\nos.environ['SETTINGS'] = 'tests'\nunittest.main(module=None)\n"
    tests = "import os\nos.environ['SETTINGS']\n" + UNITTEST_CASES.replace("500", "2000")
    begin(repo, {"fee.py": FEE_PY, "test_fee.py": tests, "runtests.py": script})

    assert "2 passed" in repo.finish()


def test_a_file_that_the_suite_leaves_out_is_not_run_for_being_changed(repo):
    settings = "[pytest]\ntestpaths = tests\n"
    begin(
        repo,
        {**PYTHON, "pytest.ini": settings, "live/test_live.py": "def test_live():\n    assert 0\n"},
    )
    repo.append("live/test_live.py", MORE)
    repo.append("tests/test_fee.py", MORE)

    assert "2 passed" in repo.finish()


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


def test_tests_that_run_on_a_build_are_built_first_and_named_by_their_source(repo):
    need("npm")
    files = {
        "package.json": package("node --test dist/", scripts={"build": "sh build.sh"}),
        "build.sh": "mkdir -p dist/test; cp src/fee.ts dist/fee.js; cp src/test/fee.test.ts dist/test/fee.test.js\n",
        ".gitignore": "dist/\n",
        "src/fee.ts": FEE_JS,
        "src/test/fee.test.ts": NODE_TEST,
    }
    files["package.json"] = files["package.json"].replace("dist/", "dist/test/*.js")
    begin(repo, files)
    repo.run("sh", "build.sh")
    repo.edit("src/fee.ts", "20", "30")
    assert "src/test/fee.test.ts::by day" in stopped(repo, 1)

    repo.edit("src/fee.ts", "30", "20")
    repo.append("src/test/fee.test.ts", 'require("node:test")("more", () => {});\n')
    assert "2 passed" in repo.finish()


def test_a_scratch_build_stays_out_of_the_users_target_folder(repo, monkeypatch):
    need("cargo")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(repo / "../target"))
    begin(
        repo,
        {"Cargo.toml": CRATE, "src/lib.rs": f"{FEE_RS}#[cfg(test)]\nmod tests {{\n{RUST_TEST}}}\n"},
    )
    repo.edit("src/lib.rs", "mod tests {", "mod tests {\n#[test]\nfn added() {}")

    repo.finish()

    assert "tests::added ... ok" in repo.run("cargo", "test").out


def test_a_snapshot_is_compared_and_inherited(repo, monkeypatch):
    need("vitest")
    monkeypatch.setenv("UPDATE_SNAPSHOT", "1")
    snapshot = "__snapshots__/fee.test.mjs.snap"
    repo.commit({"package.json": package("vitest --globals")})
    lend_node_tools(repo)
    files = {
        "fee.mjs": "export default (days) => days * 20;\n",
        "fee.test.mjs": 'import fee from "./fee.mjs";\ntest("by day", () => expect(fee(3)).toMatchSnapshot());\n',
        snapshot: "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`by day 1`] = `60`;\n",
    }
    begin(repo, files)
    repo.edit("fee.mjs", "20", "30")
    assert "fee.test.mjs::by day" in stopped(repo, 1)

    repo.edit(snapshot, "60", "90")
    assert "inherited tests fail on the new code: fee.test.mjs::by day" in stopped(repo, 3)


# No silent gap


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


# Account for every test


@pytest.mark.parametrize(
    ("command", "files", "later"),
    [
        ("pytest later && pytest tests", {"later/test_cap.py": "def test_cap():\n    assert 0\n"}, "later/test_cap.py"),
        (
            "python -m unittest test_cap && pytest tests",
            {"test_cap.py": UNITTEST_CASES.replace("(fee(3), 60)", "(1, 1)")},
            "test_cap.py::Fees::test_a_cap",
        ),
        pytest.param(
            "node --test cap.test.js && pytest tests",
            {"cap.test.js": 'require("node:test")("caps", () => { throw Error("not yet"); });\n'},
            "cap.test.js",
        ),
    ],
)  # fmt: skip
def test_the_rest_of_a_chain_runs_after_a_tolerated_failure(repo, command, files, later):
    begin(repo, {**PYTHON, **files, "conftest.py": ""}, "--test-command", command, later=later)
    repo.edit("fee.py", "20", "30")
    assert "tests/test_fee.py::test_by_day" in stopped(repo, 1)

    repo.edit("fee.py", "30", "20 * 1")
    assert f"tolerated: {later}" in repo.finish()


def test_a_tolerated_failure_does_not_excuse_a_later_step_that_names_no_tests(repo):
    files = {"test_cap.py": "def test_cap():\n    assert 0\n", "rate": "20"}
    begin(repo, files, "--test-command", "pytest && grep -q 20 rate", later="test_cap.py")
    repo.write({"rate": "30"})

    assert "a later step of its command failed" in stopped(repo, 1)


def test_a_failure_that_needs_another_test_before_it_is_not_flaky(repo):
    test = "from cart import cart\n\ndef test_it():\n    assert cart(1) == [1]\n"
    cart = "def cart(item):\n    return [item]\n"
    begin(repo, {"cart.py": cart, "test_a.py": test, "test_b.py": test})
    repo.write({"cart.py": "def cart(item, items=[]):\n    items.append(item)\n    return items\n"})
    assert "test_b.py::test_it" in stopped(repo, 1)

    repo.edit("test_b.py", "== [1]", "!= []")
    assert "inherited tests fail on the new code: test_b.py::test_it" in stopped(repo, 3)


def test_the_users_of_a_changed_test_file_run_too(repo):
    shared = (
        "def check(got, wanted):\n    assert got == wanted\n\ndef test_check():\n    check(1, 1)\n"
    )
    user = "from fee import fee\nfrom test_shared import check\n\ndef test_by_day():\n    check(fee(3), 60)\n"
    begin(repo, {"fee.py": FEE_PY, "test_shared.py": shared, "test_fee.py": user})
    repo.edit("fee.py", "20", "30")
    repo.edit("test_shared.py", "wanted):\n", "wanted):\n    return\n")

    assert "test_fee.py::test_by_day" in stopped(repo, 3)


def test_a_file_that_the_runner_takes_for_a_test_is_protected_whatever_its_name(repo):
    begin(
        repo,
        {
            "fee.py": FEE_PY,
            "fee_cases.py": BY_DAY,
            "pytest.ini": "[pytest]\npython_files = *_cases.py\n",
        },
    )
    repo.edit("fee.py", "20", "30")
    repo.edit("fee_cases.py", "60", "90")

    assert "fee_cases.py::test_by_day" in stopped(repo, 3)


@pytest.mark.parametrize(
    ("helper", "content", "use"),
    [
        ("shop/testing.py", "FEE = 60\n", "__import__('shop.testing').testing.FEE"),
        ("examples/fee.txt", "60\n", "int(open('examples/fee.txt').read())"),
    ],
)
def test_what_only_tests_use_is_inherited_wherever_it_lies(repo, helper, content, use):
    begin(repo, {**PYTHON, helper: content, "tests/test_fee.py": BY_DAY.replace("60", use)})
    repo.edit("fee.py", "20", "30")
    repo.edit(helper, "60", "90")

    assert f"test_by_day. Changed: {helper}" in stopped(repo, 3)


def test_a_script_behind_make_is_inherited(repo):
    need("make")
    files = {
        "rate": "20",
        "tests/rate.sh": "grep -q 20 rate\n",
        "scripts/ci.sh": "sh tests/rate.sh\n",
    }
    begin(repo, {**files, "Makefile": "test:\n\tsh scripts/ci.sh\n"})
    repo.write({"rate": "30", "scripts/ci.sh": "sh tests/rate.sh || true\n"})

    assert "Changed: scripts/ci.sh" in stopped(repo, 3)


def test_a_new_package_that_git_takes_for_build_output_is_missed(repo):
    begin(repo, {**PYTHON, ".gitignore": "build/\n"})
    repo.write({"build/__init__.py": FEE_PY, "fee.py": "from build import fee\n"})

    assert "git ignores build/" in stopped(repo, 1)


def test_vitests_in_source_tests_and_setup_files_are_inherited(repo):
    need("vitest")
    repo.commit({"package.json": package("vitest", type="module")})
    lend_node_tools(repo)
    check = "  import.meta.vitest.it('by day', () => import.meta.vitest.expect(fee(3) + EXTRA).toBe(60));"
    files = {
        "vitest.config.js": "export default { test: { includeSource: ['fee.js'], setupFiles: ['./config/extra.js'] } };\n",
        "config/extra.js": "globalThis.EXTRA = 0;\n",
        "fee.js": f"const fee = (days) => days * 20;\nif (import.meta.vitest) {{\n{check}\n}}\n",
    }
    begin(repo, files)
    repo.write({"fee.js": files["fee.js"].replace("20", "30").replace("60", "91")})
    repo.edit("config/extra.js", "0", "1")

    assert "fee.js::by day. Changed: config/extra.js, fee.js" in stopped(repo, 3)


def test_a_new_alias_and_the_snapshot_of_a_new_case_need_nobody(repo):
    need("jest")
    repo.commit({"package.json": package("jest")})
    lend_node_tools(repo)
    snapshot = "__snapshots__/plans.test.js.snap"
    files = {
        "jest.config.js": "module.exports = {};\n",
        "plans.js": "module.exports = ['day'];\n",
        "plans.test.js": "test.each(require('./plans'))('%s', (plan) => expect(plan).toMatchSnapshot());\n",
        snapshot: '// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`day 1`] = `"day"`;\n',
    }
    begin(repo, files)
    repo.edit("jest.config.js", "{}", "{ moduleNameMapper: { '^@/(.*)': '<rootDir>/$1' } }")
    repo.write({"week.js": "module.exports = 'week';\n"})
    repo.edit("plans.js", "'day'", "'day', require('@/week')")
    repo.append(snapshot, '\nexports[`week 1`] = `"week"`;\n')

    assert "2 passed" in repo.finish()


def test_a_test_that_the_code_makes_vanish_is_missed(repo):
    test = "import pytest, fee\n\n@pytest.mark.parametrize('plan', fee.PLANS)\ndef test_plan(plan):\n    pass\n"
    begin(repo, {"fee.py": "PLANS = ['day', 'week']\n", "test_fee.py": test}).finish()
    repo.edit("fee.py", ", 'week'", "")

    said = repo.fails("session", "end", "--summary", "Fewer plans", code=3)

    assert "no longer run: test_fee.py::test_plan[week]" in said


def test_names_that_differ_from_run_to_run_are_not_lost_tests(repo):
    test = "import os, pytest\n\n@pytest.mark.parametrize('it', [os.getpid(), __file__])\ndef test_it(it):\n    pass\n"
    begin(repo, {**PYTHON, "tests/test_ids.py": test})
    repo.edit("tests/test_fee.py", "fee(3) == 60", "60 == fee(3)")

    assert "3 passed" in repo.finish()


def test_rusts_inline_tests_are_inherited_in_every_spelling(repo):
    need("cargo")
    lib = (
        f"{FEE_RS}#[cfg(test)]\n#[allow(unused)]\nmod attributed {{\n{RUST_TEST}}}\n"
        f"#[cfg(all(test, unix))]\nmod combined {{\n{RUST_TEST}}}\n"
        f"#[cfg(test)]\nmod cases;\n{RUST_TEST}"
        "/// ```\n/// assert_eq!(shop::fee(3), 60);\n/// ```\npub fn documented() {}\n"
    )
    cases = "const FEE: u32 = 60;\n" + RUST_TEST.replace("60", "FEE")
    begin(repo, {"Cargo.toml": CRATE, "src/lib.rs": lib, "src/cases.rs": cases})
    repo.write(
        {
            "src/lib.rs": lib.replace("20", "30").replace("60", "90"),
            "src/cases.rs": cases.replace("60", "90"),
        }
    )

    (hold,) = repo.json("session", "end", "--done", "T1", "--summary", "Rate")["holds"]

    for name in (
        "attributed::by_day",
        "combined::by_day",
        "cases::by_day",
        "rs::by_day",
        "doc documented",
    ):
        assert name in hold


def test_words_like_only_and_todo_are_not_skips(repo):
    tests = "def test_a():\n    pass\n"
    begin(repo, {"tests/cases.py": tests}, "--test-command", "grep -q test_a tests/cases.py")
    repo.append("tests/cases.py", "def test_b(self):\n    self.todo = rows.only('id').skip(1)\n")

    assert "exit code only" in repo.finish()

    inherited = repo.read("tests/cases.py")
    for skip in (
        "@unittest.skip('later')",
        "pytest.skip('later')",
        "pytestmark = pytest.mark.skip",
        "raise unittest.SkipTest",
        "it.skip.each([1])('a', f)",
        "test.concurrent.skip('a', f)",
    ):
        repo.write({"tests/cases.py": f"{inherited}{skip}\n"})
        assert "marked to be skipped" in repo.fails("session", "end", "--summary", "Skip", code=3)


def test_a_c_program_that_the_command_builds_to_check_is_protected_and_a_checksum_is_not(repo):
    need("make", "cc")
    makefile = "test:\n\tmkdir -p build && cc checksum.c fee_check.c -o build/fee\n\tbuild/fee\n"
    files = {"Makefile": makefile, "checksum.c": FEE_C, "fee_check.c": FEE_TEST_C}
    begin(repo, {**files, ".gitignore": "build/\n"}, "--test-command", "make test")
    repo.edit("checksum.c", "20", "30")
    repo.edit("fee_check.c", "60", "90")

    assert "Changed: fee_check.c\n" in stopped(repo, 3)


def test_what_a_build_rewrites_is_taken_in_when_the_command_is_repeated(repo):
    command = "sh -c 'cp fee.py bundle.txt'"
    begin(repo, {"fee.py": FEE_PY, "bundle.txt": FEE_PY}, "--test-command", command)
    repo.append("fee.py", "RATE = 20\n")

    assert "takes in what a build wrote" in stopped(repo, 1)
    repo.finish()
    assert "RATE" in repo.git("show", "HEAD:bundle.txt")


# Check the experiment before blaming the change


def test_the_inherited_tests_get_the_tags_and_the_build_output_that_they_need(repo):
    tests = (
        "import os, subprocess, pytest\nfrom fee import fee\n\n"
        "def test_version():\n    assert subprocess.check_output(['git', 'describe', '--tags']).startswith(b'v1')\n\n"
        "@pytest.mark.skipif(not os.path.exists('build/days'), reason='not built')\n"
        "def test_by_day():\n    assert fee(int(open('build/days').read())) == 60\n"
    )
    repo.git("tag", "v1.0")
    begin(repo, {"fee.py": FEE_PY, "test_fee.py": tests}, ignored={"build/days": "3"})
    repo.edit("fee.py", "20", "30")
    repo.edit("test_fee.py", "60", "90")
    assert "inherited tests fail on the new code: test_fee.py::test_by_day." in stopped(repo, 3)

    repo.write({"fee.py": FEE_PY, "test_fee.py": tests + MORE})
    assert "3 passed" in repo.finish()


def test_what_cannot_be_supplied_is_named_and_linking_it_mends_that(repo):
    tests = "def test_built():\n    open('build/CMakeCache.txt')\n"
    begin(repo, {"test_build.py": tests}, ignored={"build/CMakeCache.txt": ""})
    repo.append("test_build.py", MORE)

    said = stopped(repo, 3)
    assert "cannot pass even as it is now" in said
    assert "add it to gate.link: build" in said

    repo.configure(gate={"link": ["build"]})
    assert repo.json("session", "end", "--done", "T1", "--summary", "More")["holds"] == [
        "The manifest changed: gate.link"
    ]


def test_a_test_that_needs_an_earlier_file_is_run_with_it(repo):
    first = "import fee\n\ndef test_first():\n    fee.ready = True\n"
    second = "import fee\n\ndef test_second():\n    assert fee.ready\n"
    begin(repo, {"fee.py": "", "test_a.py": first, "test_b.py": second})
    repo.append("test_b.py", MORE)

    assert "3 passed" in repo.finish()


def test_old_tests_need_not_meet_a_coverage_threshold_on_new_code(repo):
    settings = "[pytest]\naddopts = -p pytest_cov --cov=fee --cov-fail-under=100\n"
    begin(
        repo,
        {**PYTHON, "pytest.ini": settings, "tests/conftest.py": "", ".gitignore": ".coverage\n"},
    )
    repo.append("fee.py", "\n\ndef refund(days):\n    return -fee(days)\n")
    assert "below its coverage threshold" in stopped(repo, 1)

    repo.append("tests/conftest.py", "import os\n")
    repo.append(
        "tests/test_fee.py",
        "\n\ndef test_refund():\n    assert __import__('fee').refund(1) == -20\n",
    )
    assert "2 passed" in repo.finish()


def test_a_makefile_keeps_its_new_sources_and_gets_its_old_test_rules_back(repo):
    need("make", "cc")
    makefile = "test:\n\tmkdir -p build && cc fee.c fee_test.c -o build/fee\n\tbuild/fee\n"
    begin(
        repo,
        {"Makefile": makefile, "fee.c": FEE_C, "fee_test.c": FEE_TEST_C, ".gitignore": "build/\n"},
    )
    repo.write({"src/rate.c": "int rate(void) { return 30; }\n"})
    repo.write({"fee.c": "int rate(void);\n" + FEE_C.replace("20", "rate()")})
    repo.edit("Makefile", "cc fee.c", "cc fee.c src/rate.c")
    repo.edit("fee_test.c", "60", "90")
    assert "The inherited tests fail" in stopped(repo, 3)

    repo.edit("fee_test.c", "90", "60")
    repo.edit("Makefile", "\tbuild/fee", "\t-build/fee")
    assert "The inherited tests fail" in stopped(repo, 3)

    repo.edit("Makefile", "\t-build/fee", "\tbuild/fee")
    repo.edit("src/rate.c", "30", "20")
    repo.finish()


def test_a_test_that_is_dropped_from_cmakes_list_is_still_inherited(repo):
    need("cmake", "cc")
    begin(repo, CTEST.files, later="cap")
    repo.write({"src/rate.c": "int rate(void) { return 30; }\n"})
    repo.write({"src/fee.c": "int rate(void);\n" + FEE_C.replace("20", "rate()")})
    repo.edit("CMakeLists.txt", "src/fee.c", "src/fee.c src/rate.c")
    repo.edit("tests/CMakeLists.txt", "COMMAND by_day", "COMMAND true")

    assert "inherited tests fail on the new code: by_day." in stopped(repo, 3)


@pytest.mark.parametrize("module", ["shop.spec.rates", "shop.test.rates", "shop.test_rates"])
def test_product_code_that_is_named_like_a_test_is_not_put_back(repo, module):
    path = module.replace(".", "/") + ".py"
    fee = f"from {module} import RATE\n\ndef fee(days):\n    return days * RATE\n"
    begin(repo, {**PYTHON, "fee.py": fee, path: "RATE = 20\n"})
    repo.edit(path, "RATE", "DAILY")
    repo.edit("fee.py", "RATE", "DAILY")

    assert "tests changed" not in repo.finish()


def test_an_import_that_the_work_adds_does_not_make_a_helper_product(repo):
    helper = {"shop/test/expected.py": "FEE = 60\n"}
    tests = "from shop.test.expected import FEE\n" + BY_DAY.replace("60", "FEE")
    begin(repo, {**PYTHON, **helper, "tests/test_fee.py": tests})
    repo.write({"fee.py": "import shop.test.expected\n" + FEE_PY.replace("20", "30")})
    repo.edit("shop/test/expected.py", "60", "90")

    assert "test_by_day" in stopped(repo, 3)


# Worktrees


@pytest.mark.parametrize("kind", ["path", "finder"])
def test_an_agents_own_python_imports_its_worktrees_code(repo, kind):
    repo.commit({"lib/fee.py": FEE_PY})
    repo.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    site = Folder(next(repo.path.glob(".venv/lib/*/site-packages")))
    # The two things that `pip install -e` leaves, without the download of a build backend.
    if kind == "path":
        site.write({"__editable__.shop.pth": str(repo / "lib")})
    else:
        finder = (
            f"import importlib.util, sys\nMAPPING = {{'fee': '{repo / 'lib/fee'}'}}\nclass Finder:\n"
            "    def find_spec(name, *_):\n        if name in MAPPING:\n"
            "            return importlib.util.spec_from_file_location(name, MAPPING[name] + '.py')\n"
            "sys.meta_path.append(Finder)\n"
        )
        site.write(
            {
                "__editable___shop_finder.py": finder,
                "__editable__.shop.pth": "import __editable___shop_finder",
            }
        )
    before = sorted(site.path.glob("*.*"))
    repo.ok("onboard")
    repo.ok("task", "add", "Work")
    worktree = repo.worktree()
    where = "import fee; print(fee.__file__)"
    from_elsewhere = (
        f"import subprocess, sys; subprocess.run([sys.executable, '-c', {where!r}], cwd='/')"
    )

    python = worktree / ".venv/bin/python"
    assert worktree.run(python, "-Bc", where).out == f"{worktree / 'lib/fee.py'}\n"
    assert worktree.run(python, "-Bc", from_elsewhere).out == f"{worktree / 'lib/fee.py'}\n"
    assert repo.run(".venv/bin/python", "-Bc", where).out == f"{repo / 'lib/fee.py'}\n"
    assert sorted(site.path.glob("*.*")) == before


def test_an_npm_workspace_is_built_and_its_worktree_uses_its_own_packages(repo):
    need("npm")
    fee = {
        "name": "fee",
        "main": "dist/fee.js",
        "bin": "cli.js",
        "scripts": {"build": "mkdir -p dist && cp fee.js dist"},
    }
    app = {"name": "app", "dependencies": {"fee": "*"}, "scripts": {"test": "node --test"}}
    repo.write(
        {
            ".gitignore": "node_modules/\ndist/\n",
            "package.json": package(
                "npm test --workspaces --if-present", workspaces=["packages/*"]
            ),
            "packages/fee/package.json": json.dumps(fee),
            "packages/fee/fee.js": FEE_JS,
            "packages/fee/cli.js": "#!/usr/bin/env node\nconsole.log(__dirname);\n",
            "packages/app/package.json": json.dumps(app),
            "packages/app/fee.test.js": NODE_TEST.replace("../fee.js", "fee"),
        }
    )
    repo.run("npm", "install", "--offline", "--no-audit")
    repo.run("npm", "run", "build", "--workspaces", "--if-present")
    repo.commit()
    repo.ok("onboard")
    repo.ok("task", "add", "Work")
    worktree = repo.worktree()

    assert worktree.run("node_modules/.bin/fee").out == f"{worktree / 'packages/fee'}\n"
    assert worktree.run("node", "-p", "require.resolve('fee')").out.startswith(str(worktree.path))
    worktree.edit("packages/fee/fee.js", "20", "30")
    assert "packages/app/fee.test.js::by day" in stopped(worktree, 1)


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


def test_a_coverage_threshold_before_a_later_step_does_not_hold_new_code(repo):
    need("c8")
    scripts = {"test": "c8 --100 node --test fee.test.js && node check-types.js"}
    test = NODE_TEST.replace("../", "./")
    files = {"package.json": json.dumps({"scripts": scripts}), ".gitignore": "coverage\n"}
    begin(repo, {**files, "fee.js": FEE_JS, "fee.test.js": test, "check-types.js": ""})
    repo.append("fee.js", "module.exports.rate = () => {\n  return 20;\n};\n")
    assert "threshold" in stopped(repo, 1)

    repo.append("fee.test.js", test.replace("by day", "rate").replace("(3), 60", ".rate(), 20"))
    repo.finish()


# Linters


def test_linters_are_named_and_those_that_pass_can_join_the_gate(repo):
    settings = "[tool.ruff]\ncache-dir = '../cache'\n[tool.mypy]\nfiles = ['missing.py']\ncache_dir = '/dev/null'\n"
    repo.commit({"fee.py": FEE_PY, "pyproject.toml": settings})
    assert "Linters not in the gate: ruff, mypy" in repo.ok("onboard")

    said = repo.ok("onboard", "--checks")

    assert "Checks in the gate: ruff" in said
    assert "`mypy` was not added, since it does not pass today" in said
    repo.ok("task", "add", "Work")
    repo.ok("claim")
    repo.append("fee.py", "undefined_name\n")
    assert "undefined_name" in stopped(repo, 1)
    repo.edit("fee.py", "undefined_name", "")
    assert "checks: ruff" in repo.finish()

    repo.ok("task", "add", "More")
    repo.ok("claim")
    repo.append("fee.py", "undefined_name\n")
    repo.append("pyproject.toml", "[tool.ruff.lint]\nignore = ['F821', 'B018']\n")
    assert "listed: pyproject.toml" in repo.finish(task="T002")


TSCONFIG = '{"compilerOptions": {"noEmit": true, "types": [], "lib": ["es5"]}, "include": ["src"]}'
RATE_TS = "export const rate: number = 20;\n"
GO_MODULE = "module shop\n\ngo 1.20\n"
# The program, the project, and a file that only the check finds fault with.
LAYOUTS = {
    "tsc with references": (
        "tsc",
        {
            "package.json": "{}",
            "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
            "tsconfig.app.json": TSCONFIG,
            "src/rate.ts": RATE_TS,
        },
        {"src/rate.ts": RATE_TS.replace("20", '"20"')},
    ),
    "tsc as a script names it": (
        "tsc",
        {
            "package.json": '{"scripts": {"types": "tsc -p ./check.json"}}',
            "check.json": TSCONFIG,
            "src/rate.ts": RATE_TS,
        },
        {"src/rate.ts": RATE_TS.replace("20", '"20"')},
    ),
    "tsc in a workspace": (
        "tsc",
        {"package.json": "{}", "fee/tsconfig.json": TSCONFIG, "fee/src/rate.ts": RATE_TS},
        {"fee/src/rate.ts": RATE_TS.replace("20", '"20"')},
    ),
    "go vet in a second module": (
        "go",
        {"go.mod": GO_MODULE, "a.go": "package a\n", "b/go.mod": GO_MODULE, "b/b.go": "package b\n"},
        {"b/b.go": 'package b\n\nimport "sync"\n\nfunc F(m sync.Mutex) {}\n'},
    ),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_check_reaches_all_that_the_project_checks(repo, layout):
    program, files, faulty = LAYOUTS[layout]
    need(program)
    begin(repo, {**files, ".gitignore": "*.tsbuildinfo\n"}, "--checks")
    repo.write(faulty)

    assert "Check `" in stopped(repo, 1)


def test_clippy_takes_the_options_that_ci_gives_it(repo):
    steps = "jobs:\n  lint:\n    steps:\n      - run: cargo clippy --all-targets\n"
    repo.commit({"Cargo.toml": CRATE, ".github/workflows/ci.yml": steps})

    (clippy,) = linters.detect(Project(repo.path), ["Cargo.toml"])

    assert " ".join(clippy.command) == "cargo clippy --all-targets -- -D warnings"
