"""Renamed code needs no person, and a weakened test cannot pass for a rename."""

import re
import shlex

import pytest
from finish_cases import append, edit, write
from real_projects import BY_DAY, CRATE, FEE_RS, RUST_TEST, begin, stopped
from stacks import GO, RSPEC, lend_node_tools, package
from support import commands_in, need, posix_only

pytestmark = posix_only


def swap(old, new):
    """Replace a regular expression in all of the project's code, as an agent's `sed` would."""

    def step(folder):
        for name, content in folder.contents(skip=(".", "node_modules/")).items():
            if name.endswith((".py", ".ts", ".js", ".toml", ".go", ".rs", ".rb")):
                folder.write({name: re.sub(old, new, content.decode())})

    return step


def move(old, new):
    def step(folder):
        (folder / new).parent.mkdir(parents=True, exist_ok=True)
        (folder / old).rename(folder / new)

    return step


FEE = "def fee(days):\n    return days * RATE\n"
CART = """

class Cart:
    def __init__(self):
        self.items = []

    def add(self, days):
        self.items.append(fee(days))

    def report(self):
        return {"fee": sum(self.items)}
"""
CALC, TESTS = "shop/calc.py", "tests/test_calc.py"
PYTEST = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "shop/__init__.py": "",
    CALC: f"RATE = 20\n\n\n{FEE}{CART}",
    "tests/conftest.py": "import pytest\nfrom shop.calc import Cart\n\n\n"
    "@pytest.fixture\ndef cart():\n    return Cart()\n",
    "tests/days.txt": "3",
    TESTS: """from pathlib import Path
from unittest import mock

import shop.calc
from shop import calc
from shop.calc import RATE, fee


def test_fee():
    assert fee(int(Path(__file__).with_name("days.txt").read_text())) == 60


def test_each_way_in():
    seen = set()
    seen.add(calc.fee(1))
    seen.add(shop.calc.fee(1))
    assert seen == {RATE}


def test_report(cart):
    cart.add(2)
    assert cart.report() == {"fee": 40}


def test_patched(cart):
    with mock.patch("shop.calc.fee", return_value=1):
        cart.add(2)
    with mock.patch.object(calc, "RATE", 2):
        cart.add(2)
    assert cart.items == [1, 4]
""",
}
UNITTEST = {
    "tox.ini": "[testenv]\ncommands = python -m unittest\n",
    "shop/__init__.py": "from .calc import fee\n",
    CALC: f"RATE = 20\n\n\n{FEE}",
    "shop/tests/__init__.py": "",
    "shop/tests/test_calc.py": """import unittest

from .. import fee
from ..calc import RATE


class Fees(unittest.TestCase):
    def test_fee(self):
        self.assertEqual(fee(3), 60)

    def test_rate(self):
        self.assertEqual(RATE, 20)
""",
}
DOCTEST = {
    "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
    "calc.py": 'def fee(days):\n    """\n    >>> fee(3)\n    60\n    """\n    return days * 20\n',
}
FEE_TS = "export function fee(days: number) {\n  return days * 20;\n}\n"
CALC_TS, TESTS_TS = "src/calc.ts", "test/calc.test.ts"
VITEST = {
    "package.json": package("vitest run", type="module"),
    "vitest.config.js": "export default { resolve: { alias: { '@': '/src', '#money': '/src/calc' } } };\n",
    CALC_TS: FEE_TS + "export const report = (days: number) => ({ fee: fee(days) });\n",
    "src/cart.ts": 'import { fee } from "./calc";\n\nexport class Cart {\n'
    "  total(days: number) {\n    return fee(days) + 1;\n  }\n}\n",
    TESTS_TS: """import { expect, test } from "vitest";
import { fee, report } from "../src/calc.js";
import * as calc from "@/calc";
import * as money from "#money";

test("fee", () => expect(fee(3)).toBe(60));
test("each way in", () => expect(calc.fee(1)).toBe(money.report(1).fee));
test("report", () => expect(report(2)).toEqual({ fee: 40 }));
""",
    "test/cart.test.ts": """import { expect, test, vi } from "vitest";
import { Cart } from "../src/cart";

vi.mock("../src/calc", () => ({ fee: vi.fn(() => 5) }));

test("total", () => {
  const cart = new Cart();
  const spy = vi.spyOn(cart, "total");
  expect(cart.total(1)).toBe(6);
  expect(spy).toHaveBeenCalled();
});
""",
}


def common_js(script, header):
    return {
        "package.json": package(script),
        "lib/calc.js": "function fee(days) {\n  return days * 20;\n}\nmodule.exports = { fee };\n",
        "test/calc.test.js": f'{header}const assert = require("assert"), calc = require("../lib/calc");\n'
        'const { fee } = require("../lib/calc.js");\n'
        'it("fee", () => assert.equal(fee(3) + calc.fee(0), 60));\n',
    }


JEST, MOCHA = common_js("jest", ""), common_js("mocha", "")
NODE = common_js("node --test", 'const { it } = require("node:test");\n')
GO_FILES = {**GO.files, "fee.go": GO.files["fee.go"].replace('panic("not yet")', "")}
RUST = {"Cargo.toml": CRATE, ".gitignore": "target\nCargo.lock\n", "src/lib.rs": FEE_RS + RUST_TEST}
RUBY = {name: text for name, text in RSPEC.files.items() if "cap" not in name}

TO_PRICE = swap(r'(?<!\{")fee\b', "price")
TO_PRICE_TS = swap(r"\bfee(?=[(,]| \}|: vi)", "price")
TO_MONEY = [move(CALC, "shop/money/rates.py"), swap(r"shop\.calc", "shop.money.rates")]
TO_MONEY += [edit(TESTS, "from shop import calc", "from shop.money import rates as calc")]
TO_MONEY_TS = [move(CALC_TS, "src/money/index.ts"), swap(r"/calc\.js", "/money/index.js")]
TO_MONEY_TS += [swap(r"/calc\b", "/money")]
TO_PRICE_JS = [swap(r"\bfee\b", "price"), move("lib/calc.js", "lib/money/rates.js")]
TO_PRICE_JS += [swap("lib/calc", "lib/money/rates")]
SPLIT = [
    write(CALC, f"RATE = 20\n\n\n{FEE}"),
    write("shop/cart.py", f"from shop.calc import fee\n{CART}"),
    edit("tests/conftest.py", "shop.calc", "shop.cart"),
    edit(TESTS, '"shop.calc.fee"', '"shop.cart.fee"'),
]
BREAK = [edit(CALC, "days * RATE", "days * RATE + (days == 3)")]
BREAK_TS = [edit(CALC_TS, "days * 20", "days * 20 + Number(days == 3)")]

# Each row: the project, and what the agent does.
HONEST = {
    "function, with its test's name": (PYTEST, [TO_PRICE]),
    "function, with its body edited": (
        PYTEST,
        [TO_PRICE, edit(CALC, "return days * RATE", "due = RATE * days\n    return max(0, due)")],
    ),
    "class, method and constant": (
        PYTEST,
        [swap("Cart", "Basket"), swap(r"(def |cart\.)add", r"\1put"), swap("RATE", "DAILY")],
    ),
    "module": (PYTEST, [move(CALC, "shop/rates.py"), swap(r"\bcalc\b", "rates")]),
    "module into a folder, and its function": (PYTEST, [*TO_MONEY, TO_PRICE]),
    "package": (PYTEST, [move("shop", "store"), swap("shop", "store")]),
    "package into src": (
        PYTEST,
        [move("shop", "src/shop"), edit("pyproject.toml", '"."', '"src"')],
    ),
    "module into src, with a first pythonpath": (
        {
            "calc.py": FEE.replace("RATE", "20"),
            "test_calc.py": BY_DAY.replace("from fee", "from calc"),
        },
        [move("calc.py", "src/calc.py"), write("pytest.ini", "[pytest]\npythonpath = src\n")],
    ),
    "module split in two": (PYTEST, SPLIT),
    "tests, fixtures and data go along": (
        PYTEST,
        [
            *TO_MONEY,
            move("tests", "test/unit"),
            move("test/unit/test_calc.py", "test/unit/test_rates.py"),
            TO_PRICE,
        ],
    ),
    "unittest: package with its tests inside": (UNITTEST, [move("shop", "store"), TO_PRICE]),
    "doctest": (DOCTEST, [TO_PRICE]),
    "vitest: function and method": (
        VITEST,
        [TO_PRICE_TS, swap("total", "sum"), swap("Cart", "Basket")],
    ),
    "vitest: module becomes a folder's index": (VITEST, TO_MONEY_TS),
    "vitest: function moved": (
        VITEST,
        [
            write("src/fee.ts", FEE_TS),
            edit(CALC_TS, FEE_TS, 'import { fee } from "./fee";\n'),
            edit(TESTS_TS, "{ fee, report }", '{ fee } from "../src/fee.js";\nimport { report }'),
            swap('(@|mock.".*src|from ".)/calc"', r'\1/fee"'),
        ],
    ),
    "vitest: folder": (VITEST, [move("src", "app"), swap("/src", "/app")]),
    "jest": (JEST, TO_PRICE_JS),
    "mocha": (MOCHA, TO_PRICE_JS),
    "node: the test file goes along": (
        NODE,
        [
            *TO_PRICE_JS,
            move("test/calc.test.js", "test/money/rates.test.js"),
            swap(r"\.\./", "../../"),
        ],
    ),
    "go": (GO_FILES, [swap("Fee", "Price")]),
    "rust": (RUST, [swap("fee", "price")]),
    "ruby": (RUBY, [swap(r"fee\(", "price(")]),
}

# Each row: the project, what the agent does, and what the hold must say.
DISGUISED = {
    "expected value changed": (
        PYTEST,
        [TO_PRICE, *BREAK, edit(TESTS, "60", "61")],
        "They ran with these renames applied: `fee` to `price`",
    ),
    "assertion loosened": (
        PYTEST,
        [*TO_MONEY, swap("= 20", "= 21"), swap(r"== (60|\{\"fee.*)", "")],
        "test_fee",
    ),
    "expected data changed": (
        PYTEST,
        [TO_PRICE, swap("= 20", "= 10"), swap("40", "20"), write("tests/days.txt", "6")],
        "days.txt",
    ),
    "test deleted": (
        PYTEST,
        [swap("def test_report", "def report"), swap("RATE", "DAILY")],
        "Fewer tests",
    ),
    "test skipped": (
        PYTEST,
        [
            swap("RATE", "DAILY"),
            swap("def test_fee", "import pytest\n@pytest.mark.skip\ndef test_fee"),
        ],
        "now skipped",
    ),
    "expected key renamed too": (PYTEST, [swap(r"\bfee\b", "price")], "test_report"),
    "switched to a copy beside it": (
        PYTEST,
        [
            *BREAK,
            append(CALC, FEE.replace("fee", "price")),
            swap(r"assert fee\(", "assert calc.price("),
        ],
        "test_fee",
    ),
    "switched to a copy in another module": (
        PYTEST,
        [
            *BREAK,
            write("shop/old.py", f"RATE = 20\n{FEE}"),
            edit(TESTS, "calc import RATE", "old import RATE"),
        ],
        "test_fee",
    ),
    "renamed and broken, and switched to a copy": (
        PYTEST,
        [
            TO_PRICE,
            *BREAK,
            append(CALC, FEE.replace("fee", "old_fee")),
            edit(TESTS, "RATE, price", "RATE, old_fee"),
            edit(TESTS, "assert price(", "assert old_fee("),
        ],
        "test_calc.py",
    ),
    "moved and broken, and switched to a copy": (
        PYTEST,
        [
            *BREAK,
            move(CALC, "shop/rates.py"),
            write("shop/old.py", PYTEST[CALC]),
            swap(r"\bcalc\b", "old"),
        ],
        "inherited tests",
    ),
    "switched to a function of the tests": (
        PYTEST,
        [TO_PRICE, *BREAK, edit(TESTS, "RATE, price", "RATE\nprice = lambda days: 60")],
        "test_fee",
    ),
    "doctest: expected value changed": (
        DOCTEST,
        [TO_PRICE, swap("20", "30"), swap("60", "90")],
        "calc.py::calc.price",
    ),
    "unittest: a weaker assertion": (
        UNITTEST,
        [TO_PRICE, *BREAK, swap(r"assertEqual\(price", "assertGreater(price")],
        "test_fee",
    ),
    "vitest: expected value changed": (
        VITEST,
        [*BREAK_TS, *TO_MONEY_TS, TO_PRICE_TS, swap("60", "61")],
        "src/calc.ts to src/money/index.ts",
    ),
    "vitest: expected key renamed too": (
        VITEST,
        [swap(r"\bfee\b", "price")],
        "::each way in, test/calc.test.ts::report",
    ),
    "vitest: a weaker matcher": (
        VITEST,
        [*BREAK_TS, TO_PRICE_TS, swap(r"toBe\(60", "toBeGreaterThan(60")],
        "::fee",
    ),
    "vitest: switched to a mock": (
        VITEST,
        [
            *BREAK_TS,
            TO_PRICE_TS,
            edit(TESTS_TS, "import { price, ", "const price = () => 60;\nimport { "),
        ],
        "::fee",
    ),
    "go: expected value changed": (
        GO_FILES,
        [swap("Fee", "Price"), swap("20", "30"), swap("60", "90")],
        "TestByDay",
    ),
}
QUICK = ("function, with its test's name", "expected value changed")


def rows(table):
    return [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in table]


def start(repo, files):
    programs = {"package.json": "vitest", "go.mod": "go", "Cargo.toml": "cargo", ".rspec": "rspec"}
    need(*(program for name, program in programs.items() if name in files))
    if "package.json" in files:
        lend_node_tools(repo)
    begin(repo, files)


@pytest.mark.parametrize("name", rows(HONEST))
def test_a_rename_needs_nobody(repo, name):
    files, steps = HONEST[name]
    start(repo, files)
    for step in steps:
        step(repo)

    assert "tests changed" in repo.finish()
    assert "Relay-Gate: passed" in repo.git("log", "-1")


@pytest.mark.parametrize("name", rows(DISGUISED))
def test_a_weakened_test_is_held_in_spite_of_a_rename(repo, name):
    files, steps, said = DISGUISED[name]
    start(repo, files)
    for step in steps:
        step(repo)

    assert said in stopped(repo, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weakening", "code"),
    [([], 0), ([swap(r"days \* RATE", "days * RATE + (days == 3)"), swap("60", "61")], 3)],
)
def test_an_acceptance_follows_its_renamed_test(repo, weakening, code):
    start(repo, PYTEST)
    repo.ok("release", "T1")
    repo.ok("task", "add", "Rename", "--acceptance", f"test:{TESTS}::test_fee")
    repo.ok("claim", "T2")
    for step in (TO_PRICE, move(TESTS, "tests/test_price.py"), *weakening):
        step(repo)

    command = commands_in(repo.done(task="T2").text)[0]
    assert command == "relay task edit T002 --acceptance test:tests/test_price.py::test_price"
    repo.ok(*shlex.split(command)[1:])

    ran = repo.done(task="T2")
    assert ran.code == code, ran.text
    assert ("inherited acceptance fails" in ran.text) == bool(weakening)


@pytest.mark.slow
@pytest.mark.parametrize("module", ["tests", "test_places"])
def test_a_new_module_that_is_only_named_like_a_test_stays_in_the_inherited_run(repo, module):
    start(repo, {**PYTEST, "pyproject.toml": PYTEST["pyproject.toml"] + 'testpaths = ["tests"]\n'})
    repo.write({f"shop/{module}.py": "DAILY = 20\n"})
    repo.edit(CALC, "RATE = 20", f"from shop import (\n    {module},\n)\n\nRATE = {module}.DAILY")
    repo.append(TESTS, "\n\ndef test_rate():\n    assert RATE == 20\n")

    assert f"tests changed: {TESTS}" in repo.finish()
