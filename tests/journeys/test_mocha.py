"""Mocha runs only the files in question, and nothing gets through because of that."""

import pytest
from proof_steps import claimed_with, evidence, noting
from stacks import lend_node_tools, package
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]

HEAD = "const assert = require('assert'), shop = require('../fee.js');\n"
FEE = "exports.fee = (days) => days * 20;\n"
BY_DAY = HEAD + "describe('fee', () => {\n  it('by day', () =>\n    assert.equal(shop.fee(3), 60));\n});\n"  # fmt: skip


def begin(repo, files, script="mocha"):
    need("npm", "mocha", "nyc")
    lend_node_tools(repo)
    project = {"package.json": package(script), "fee.js": FEE, "test/fee.js": BY_DAY}
    claimed_with(repo, project | {".gitignore": "node_modules\n.nyc_output\n"} | files)


def cap_the_fee(repo):
    repo.edit("fee.js", "days * 20", "Math.min(500, days * 20)")
    repo.append("test/fee.js", "it('cap', () => assert.equal(shop.fee(100), 500));\n")


@pytest.mark.parametrize("script", ["mocha", "mocha test/ && echo checked", "nyc mocha -R dot"])
def test_the_other_files_run_once(repo, script):
    begin(repo, {"test/other.js": f"it('other', () => {{ {noting(repo, 'other')} }});\n"}, script)
    cap_the_fee(repo)

    found = evidence(repo)

    assert (found["proof"], found["passed"]) == ("proved", 3)
    assert repo.read("../runs") == "other\n"


def test_a_hook_in_another_file_still_runs(repo):
    other = "before(() => { global.rate = 20; });\nit('other', () => {});\n"
    begin(repo, {"test/a.js": other, "test/fee.js": BY_DAY.replace("60", "3 * rate")})
    cap_the_fee(repo)

    assert evidence(repo)["proof"] == "proved"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test/fee.js", BY_DAY.replace("describe", "describe.only")),
        ("test/new.js", "it.only('new', () => {});\n"),
    ],
)
def test_only_is_held_for_the_tests_that_it_silences(repo, path, text):
    begin(repo, {"test/other.js": HEAD + "it('long', () => assert.equal(shop.fee(99), 1980));\n"})
    repo.edit("fee.js", "days * 20", "Math.min(500, days * 20)")
    repo.write({path: text})

    result = repo.done("--json").json

    assert result["status"] == "held"
    assert "test/other.js::long" in result["holds"][0]


def test_an_edited_assertion_that_fails_only_after_another_file_is_held(repo):
    begin(repo, {"test/a.js": HEAD + "it('first', () => assert.equal(shop.fee(1), 20));\n"})
    repo.write({"fee.js": "let owed = 0;\nexports.fee = (days) => (owed += days * 20);\n"})
    repo.edit("test/fee.js", "60", "80")

    result = repo.done("--json").json

    assert result["status"] == "held"
    assert "fee > by day" in result["holds"][0]


@pytest.mark.parametrize(
    ("old", "new", "runs"),
    [("// It should be 60.", "// Three days.", 1), ("assert.equal(", "/*\nassert.equal(", 2)],
)
def test_the_whole_suite_runs_again_for_a_lost_assertion_but_not_for_a_comment(
    repo, old, new, runs
):
    test = f"{HEAD}// It should be 60.\nit('by day', () => {{\nassert.equal(shop.fee(3), 60);\n// */\n}});\n"
    other = f"it('other', () => {{ {noting(repo, 'other')} }});\n"
    begin(repo, {"test/fee.js": test, "test/other.js": other})
    repo.edit("test/fee.js", old, new)
    cap_the_fee(repo)

    evidence(repo)

    assert repo.read("../runs") == "other\n" * runs


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("afterEach(() => shop.audit());", ""),
        ("global.LONG = 1980;", "global.LONG = 500;"),
        ("describe('x', () => { global.LONG = 1980; });", "describe('x', () => { global.LONG = 500; });"),
        ("", "beforeEach(() => { global.LONG = 500; });"),
    ],
)  # fmt: skip
def test_changed_set_up_that_hides_a_failure_in_another_file_is_held(repo, old, new):
    audit = "exports.audit = () => { if (exports.capped) throw Error('capped'); };\n"
    expected = "shop.fee(99)" if "audit" in old else "global.LONG || 1980"
    other = f"{HEAD}it('long', () => assert.equal(shop.fee(99), {expected}));\n"
    begin(repo, {"fee.js": FEE + audit, "test/by_day.js": BY_DAY + old, "test/other.js": other})
    repo.edit("fee.js", "days * 20", "(exports.capped = days > 25) ? 500 : days * 20")
    repo.write({"test/by_day.js": BY_DAY + new})

    result = repo.done("--json").json

    assert result["status"] == "held", result


def test_a_crash_in_a_chain_is_told_with_its_own_exit_code(repo):
    begin(repo, {}, "echo built && mocha")
    repo.append("test/fee.js", "require('absent');\n")

    assert "(exit code 1)" in repo.done("--json").json["message"]
