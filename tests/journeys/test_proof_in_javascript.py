"""Grading with the JavaScript runners."""

import pytest
from proof_cases import NODE, OLD_JS, PROJECTS
from proof_steps import claimed_with, evidence, noting
from stacks import FEE_JS, lend_node_tools, package
from support import need, posix_only

pytestmark = posix_only
slow = pytest.mark.slow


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
