"""The grades of work that changes no behaviour: imports, dependencies and types."""

import json
import shutil

import pytest
from proof_cases import NODE
from proof_steps import claimed_with, evidence
from stacks import lend_node_tools, package
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]

ROUNDS_PY = "\n\ndef fee(days):\n    return ceil(days) * 20\n"
TEST_PY = "from fee import fee\n\n\ndef test_fee():\n    assert fee(2.5) == 60\n"
TEST_JS = NODE + 'test("fee", () => assert.equal(shop.fee(2.5), 60));\n'


@pytest.mark.parametrize(
    ("new_import", "grade"),
    [
        ("from cmath import e\nfrom math import ceil", "unknown"),
        ("from up import ceil", "exercised"),
    ],
)
def test_a_swapped_import_is_exercised_through_the_functions_that_use_it(repo, new_import, grade):
    files = {"fee.py": "from math import ceil" + ROUNDS_PY, "up.py": "from math import ceil\n"}
    claimed_with(repo, files | {"tests/test_fee.py": TEST_PY})
    repo.write({"fee.py": new_import + ROUNDS_PY})

    assert evidence(repo)["proof"] == grade


def test_a_swapped_base_class_is_exercised_through_the_class(repo):
    colour = "\n\n\nclass Colour(Enum):\n    RED = 1\n"
    files = {
        "colour.py": f"from compat import Enum{colour}",
        "compat.py": "from enum import Enum\n",
        "tests/test_a.py": "from colour import Colour\n\n\ndef test_a():\n    assert Colour(1)\n",
    }
    claimed_with(repo, files)
    repo.edit("colour.py", "compat", "enum")

    found = evidence(repo)

    assert found["proof"] == "exercised"
    assert "`Colour` emptied" in found["reason"]


def test_a_swapped_base_class_in_javascript_is_exercised_through_its_methods(repo):
    need("node", "npm")
    source = 'const Emitter = require("events");\nexports.Bus = class extends Emitter { ping() { return this.emit("x"); } };\n'
    test = NODE + 'test("ping", () => assert.equal(new shop.Bus().ping(), false));\n'
    files = {"package.json": package("node --test"), "src/fee.js": source, "tests/a.test.js": test}
    claimed_with(repo, files)
    repo.edit("src/fee.js", '"events"', '"node:events"')

    found = evidence(repo)

    assert found["proof"] == "exercised"
    assert "`Bus.ping` emptied" in found["reason"]


def with_a_node_package(repo, script, test):
    need("npm", "mocha")
    lend_node_tools(repo)
    repo.write({"node_modules/round-up/index.js": "module.exports = Math.ceil;\n"})
    files = {
        "package.json": package(script, dependencies={"round-up": "1"}),
        "src/fee.js": 'const up = require("round-up");\nexports.fee = (days) => up(days) * 20;\n',
        "tests/fee.test.js": test,
    }
    claimed_with(repo, files)
    shutil.rmtree(repo.path / "node_modules/round-up")
    work = "exports.fee = (days) => Math.ceil(days) * 20;\n"
    repo.write({"package.json": package(script), "src/fee.js": work})


@pytest.mark.parametrize("script", ["node --test", "mocha tests", "jest"])
def test_a_package_that_was_uninstalled_does_not_make_a_test_red_before(repo, script):
    test = TEST_JS
    if script != "node --test":
        test = test.replace('require("node:test")', "it")
    with_a_node_package(repo, script, test)
    repo.edit("tests/fee.test.js", "2.5", "2.25")

    found = evidence(repo)

    assert found["proof"] == "exercised"
    assert "needs the package round-up" in found["reason"]


def test_dropping_a_package_does_not_excuse_a_hollow_test(repo):
    with_a_node_package(repo, "node --test", TEST_JS)
    repo.append("tests/fee.test.js", 'test("new", () => void shop.fee(1));\n')

    assert evidence(repo)["proof"] == "unproved"


def test_a_python_package_that_was_uninstalled_does_not_either(repo):
    files = {
        "fee.py": "from round_up import ceil" + ROUNDS_PY,
        "requirements.txt": "beautifulrounding4==1\n",
    }
    claimed_with(repo, files | {"tests/test_fee.py": TEST_PY})
    repo.write({"fee.py": "from math import ceil" + ROUNDS_PY, "requirements.txt": ""})
    repo.edit("tests/test_fee.py", "2.5", "2.25")

    found = evidence(repo)

    assert found["proof"] == "exercised"
    assert "needs the package round_up" in found["reason"]


def test_mending_an_import_that_never_worked_is_proved(repo):
    files = {"conftest.py": "", "tests/test_a.py": "def test_a(): pass\n"}
    claimed_with(repo, files | {"fee.py": "from maths import ceil" + ROUNDS_PY})
    repo.write({"fee.py": "from math import ceil" + ROUNDS_PY, "tests/test_fee.py": TEST_PY})

    assert evidence(repo)["proof"] == "proved"


@pytest.mark.parametrize(
    ("script", "grade", "words"),
    [
        ("node --test && tsc --noEmit", "unknown", "other types"),
        ("tsc --noEmit && node --test", "proved", "only fails to compile or load"),
    ],
)
def test_a_change_to_types_claims_no_more_than_the_tests_showed(repo, script, grade, words):
    need("npm", "tsc")
    lend_node_tools(repo)
    settings = {"compilerOptions": {"strict": True, "types": []}, "files": ["fee.test-d.ts"]}
    files = {
        "package.json": package(script),
        "tsconfig.json": json.dumps(settings),
        "src/fee.js": "exports.fee = (days) => Math.ceil(days) * 20;\n",
        "src/fee.d.ts": "export declare function fee(days: number): number;\n",
        "fee.test-d.ts": 'import { fee } from "./src/fee";\nfee(3);\n',
        "tests/fee.test.js": TEST_JS,
    }
    claimed_with(repo, files)
    repo.edit("src/fee.d.ts", "days: number", "days: number | string")
    repo.append("fee.test-d.ts", 'fee("3");\n')

    found = evidence(repo)

    assert found["proof"] == grade, found["reason"]
    assert words in found["reason"]


@pytest.mark.parametrize(
    ("check", "grade"), [('expect(same("a")).toBe("a")', "exercised"), ('same("a")', "unproved")]
)
def test_a_wider_signature_is_exercised_by_a_real_test(repo, check, grade):
    need("npm", "tsc", "vitest")
    lend_node_tools(repo)
    head = 'import { same } from "./same";\ndeclare const test: any, expect: any;\n'
    files = {
        "package.json": package("tsc --noEmit && vitest run --globals"),
        "tsconfig.json": json.dumps({"compilerOptions": {"strict": True, "types": []}}),
        "same.ts": "export function same(value: number): number {\n  return value;\n}\n",
        "same.test.ts": head + 'test("number", () => expect(same(1)).toBe(1));\n',
    }
    claimed_with(repo, files)
    repo.edit("same.ts", "(value: number): number", "<T>(value: T): T")
    repo.append("same.test.ts", f'test("text", () => {{ {check}; }});\n')

    found = evidence(repo)

    assert found["proof"] == grade, found["reason"]
