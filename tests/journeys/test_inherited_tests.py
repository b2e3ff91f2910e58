"""Whatever the tests rely on is inherited, wherever a project keeps it."""

import pytest
from real_projects import BY_DAY, CRATE, FEE_RS, PYTHON, RUST_TEST, begin, stopped
from stacks import FEE_C, FEE_PY, FEE_TEST_C, lend_node_tools, package
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]


def test_load_tests_is_honoured_and_its_doctests_are_inherited(repo):
    source = 'def fee(days):\n    """\n    >>> fee(3)\n    60\n    """\n    return days * 20\n'
    loader = "import doctest, fee\n\ndef load_tests(loader, tests, _):\n    return doctest.DocTestSuite(fee)\n"
    begin(repo, {"fee.py": source, "test_fee.py": loader})
    repo.edit("fee.py", "20", "30")
    assert "fee.py::fee.fee" in stopped(repo, 1)

    repo.edit("fee.py", "60", "90")
    assert "inherited tests fail on the new code: fee.py::fee.fee" in stopped(repo, 3)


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
