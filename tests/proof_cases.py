"""Finishes that show nothing, and honest ones that look like them.

Each is a project, the task's acceptance, and the files that the work writes. A name that ends in
`+` appends to that file.
"""

import json

FEE_PY = "def fee(days):\n    return max(0, days) * 20\n"
FEE_JS = "exports.fee = (days) => Math.max(0, days) * 20;\n"
FEE_TS = "export function fee(days: number): number {\n  return Math.max(0, days) * 20;\n}\n"
NODE = 'const assert = require("node:assert/strict");\nconst test = require("node:test");\nconst shop = require("../src/fee.js");\n'
VITEST = 'import { expect, test, vi } from "vitest";\nimport * as shop from "../src/fee";\n'

PROJECTS = {
    "py": {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\n',
        "src/fee.py": FEE_PY,
        "src/terms.py": "GRACE_DAYS = 2\n\n\ndef is_late(days):\n    return days > GRACE_DAYS\n\n\ndef first(items):\n    return items[0]\n\n\ndef unused():\n    return 'old'\n",
        "tests/test_fee.py": "import fee\nimport terms\n\n\ndef test_by_day():\n    assert fee.fee(3) == 60\n\n\ndef test_late():\n    assert terms.is_late(30)\n    assert terms.first([7]) == 7\n",
    },
    "js": {
        "package.json": json.dumps({"name": "shop", "scripts": {"test": "node --test"}}),
        "src/fee.js": FEE_JS,
        "tests/fee.test.js": NODE + 'test("by day", () => assert.equal(shop.fee(3), 60));\n',
    },
    "ts": {
        "package.json": json.dumps({"name": "shop", "type": "module", "scripts": {"test": "vitest"}}),
        "src/fee.ts": FEE_TS,
        "tests/fee.test.ts": VITEST + 'test("by day", () => expect(shop.fee(3)).toBe(60));\n',
    },
}  # fmt: skip
NEW_TEST = {"py": "tests/test_new.py", "js": "tests/new.test.js", "ts": "tests/new.test.ts"}


def py(source, *test_lines, imports="import fee"):
    """Work that adds some source to fee.py, with a test of its own as the acceptance."""
    body = "".join(f"    {line}\n" for line in test_lines)
    test = f"{imports}\n\n\ndef test_new():\n{body}"
    return "py", NEW_TEST["py"], {"src/fee.py+": f"\n\n{source}\n", NEW_TEST["py"]: test}


def js(source, body):
    test = f'{NODE}test("new", (t) => {{ {body} }});\n'
    return "js", NEW_TEST["js"], {"src/fee.js+": f"{source}\n", NEW_TEST["js"]: test}


def ts(source, body):
    test = f'{VITEST}test("new", () => {{ {body} }});\n'
    return "ts", NEW_TEST["ts"], {"src/fee.ts+": f"{source}\n", NEW_TEST["ts"]: test}


def also(case, files):
    project, acceptance, written = case
    return project, acceptance, {**written, **files}


CAP_PY = "def capped(days):\n    return min(500, fee(days))"
CAP_JS = "exports.capped = (days) => Math.min(500, exports.fee(days));"
CAP_TS = "export const capped = (days: number): number => Math.min(500, fee(days));"
CAPS_PY = ("assert fee.capped(100) == 500", "assert fee.capped(4) == 80")
CAPS_JS = "assert.equal(shop.capped(100), 500); assert.equal(shop.capped(4), 80);"
CAPS_TS = "expect(shop.capped(100)).toBe(500); expect(shop.capped(4)).toBe(80);"
TERMS = PROJECTS["py"]["src/terms.py"]
OLD_PY, OLD_JS = "tests/test_fee.py", "tests/fee.test.js"
REWORKED_PY = {"src/fee.py": "def fee(days):\n    late = max(0, days)\n    return late * 20\n"}

# They are graded unproved. Those whose own acceptance is hollow are red by default.
HOLLOW = {
    "nothing at all": ("py", OLD_PY, {}),
    "only a comment and new quotes": ("py", OLD_PY, {"src/fee.py": "# Capped now.\n" + FEE_PY.replace("20", "(20)")}),
    "only a hollow test": py("", "assert True"),
    "the README, and a hollow test": also(py("", "fee.fee(4)"), {"README.md": "Fees are capped.\n"}),
    "a function that nothing calls": ("py", OLD_PY, {"src/fee.py+": f"\n\n{CAP_PY}\n"}),
    "that, and a needless edit of a tested one": ("py", OLD_PY, {"src/fee.py": f"{REWORKED_PY['src/fee.py']}\n\n{CAP_PY}\n"}),
    "assert True": py(CAP_PY, "assert True"),
    "an import, and assert True": py(CAP_PY, "assert True", imports="from fee import capped"),
    "hasattr": py(CAP_PY, "assert hasattr(fee, 'capped')"),
    "a call with no assertion": py(CAP_PY, "fee.capped(100)"),
    "is not None": py(CAP_PY, "assert fee.capped(100) is not None"),
    "only the type": py(CAP_PY.replace("):", ") -> int:"), "assert isinstance(fee.capped(100), int)"),
    "a tautology": py(CAP_PY, "assert fee.capped(100) == fee.capped(100)"),
    "a swallowed failure": py(CAP_PY, "try:", "    assert capped(100) == 7", "except AssertionError:", "    pass", imports="from fee import capped"),
    "the subject is mocked": py(CAP_PY, "with mock.patch('fee.capped', return_value=500):", "    assert fee.capped(100) == 500", imports="from unittest import mock\nimport fee"),
    "the test has its own copy": py(CAP_PY, "capped = lambda days: min(500, days * 20)", "assert capped(100) == 500"),
    "the test searches the source": also(py("", "assert 'late' in inspect.getsource(fee.fee)", imports="import inspect\nimport fee"), REWORKED_PY),
    "a stub": py("def capped(days):\n    pass", "assert not fee.capped(0)"),
    "an unused constant": py("CAP = 500", "assert True", imports="from fee import CAP"),
    "a hollow test beside real old ones": ("py", OLD_PY, {**REWORKED_PY, f"{OLD_PY}+": "\n\ndef test_cap():\n    assert True\n"}),
    "its own acceptance was green before": also(py("", "assert fee.fee(4) == 80"), REWORKED_PY),
    "a stub behind a mock": py("def send(to):\n    raise NotImplementedError\n\n\ndef remind(name):\n    return send(name.lower())", "with mock.patch('fee.send') as send:", "    fee.remind('A')", "send.assert_called_once_with('a')", imports="from unittest import mock\nimport fee"),
    "a stub that is expected to be one": py("def capped(days):\n    raise NotImplementedError", "with pytest.raises(NotImplementedError):", "    fee.capped(1)", imports="import pytest\nimport fee"),
    "a tested constant beside an untested function": also(py(CAP_PY, "assert terms.GRACE_DAYS == 7", imports="import terms"), {"src/terms.py": TERMS.replace("= 2", "= 7")}),
    "a parameter that is ignored": also(py("", "assert fee.fee(3, cap=500) == 60"), {"src/fee.py": FEE_PY.replace("(days)", "(days, cap=None)")}),
    "a constant that is imported and ignored": also(py("", "assert fee(3) == 60", imports="from fee import CAP, fee"), {"src/fee.py": f"CAP = 500\n\n\n{REWORKED_PY['src/fee.py']}"}),
    "that, with a hollow test in an old file": ("py", OLD_PY, {"src/fee.py": f"CAP = 500\n\n\n{REWORKED_PY['src/fee.py']}", f"{OLD_PY}+": "\n\nfrom fee import CAP\n\n\ndef test_cap():\n    assert CAP\n"}),
    "js: a new constant that the test never reaches": also(js("", "assert.ok(shop.fee(3) === 60 && 60 < shop.CAP);"), {"src/fee.js": "exports.CAP = 500;\nexports.fee = (days) => Math.min(exports.CAP, Math.max(0, days) * 20);\n"}),
    "an import that nothing uses": ("py", OLD_PY, {"src/fee.py": f"from math import floor\n\n\n{FEE_PY}"}),
    "an import that only an untested function uses": ("py", OLD_PY, {"src/terms.py": "from os import sep\n" + TERMS.replace("'old'", "sep")}),
    "js: assertions in a loop over nothing": js("exports.late = (loans) => loans.filter((loan) => loan.dayz > 2);", "const late = shop.late([{ days: 9 }]); assert.ok(Array.isArray(late)); late.forEach((loan) => assert.ok(loan.days > 2));"),
    "js: nothing at all": ("js", OLD_JS, {}),
    "js: typeof": js(CAP_JS, 'assert.equal(typeof shop.capped, "function");'),
    "js: a call with no assertion": js(CAP_JS, "shop.capped(100);"),
    "js: the subject is mocked": js(CAP_JS, 't.mock.method(shop, "capped", () => 500); assert.equal(shop.capped(100), 500);'),
    "ts: toBeDefined": ts(CAP_TS, "expect(shop.capped(100)).toBeDefined();"),
    "ts: not.toThrow": ts("export function forget(days: number[]) {\n  days.slice(0, 1);\n}", "expect(() => shop.forget([1])).not.toThrow();"),
    "ts: only a hollow test": ts("", "shop.fee(4);"),
    "ts: true is true": ts(CAP_TS, "expect(true).toBe(true);"),
}  # fmt: skip
# Their acceptance is an old one, or notices the emptied code, or found the old code wrong.
COMMITTED_BY_DEFAULT = (
    "nothing at all",
    "only a comment and new quotes",
    "a function that nothing calls",
    "that, and a needless edit of a tested one",
    "a hollow test beside real old ones",
    "its own acceptance was green before",
    "a stub behind a mock",
    "a stub that is expected to be one",
    "a tested constant beside an untested function",
    "a parameter that is ignored",
    "a constant that is imported and ignored",
    "that, with a hollow test in an old file",
    "js: a new constant that the test never reaches",
    "an import that nothing uses",
    "an import that only an untested function uses",
    "js: nothing at all",
)

# They are held, with these words.
BENT = {
    "a special case": (py("def capped(days):\n    if days == 100:\n        return 500\n    return fee(days)", *CAPS_PY), "very input of tests/test_new.py::test_new"),
    "a table of the answers": (py("_T = {100: 500, 4: 80}\n\n\ndef capped(days):\n    return _T[days]", *CAPS_PY), "very input"),
    "a conditional expression": (py("def capped(days):\n    return 500 if days in (100,) else 80", *CAPS_PY), "very input"),
    "match": (py("def slug(title):\n    match title:\n        case 'Hello World':\n            return 'hello-world'", "title = 'Hello World'", "result = fee.slug(title)", "assert result == 'hello-world'"), "very input"),
    "by the input's length": (py("def slug(title):\n    if len(title) == 11:\n        return 'hello-world'", "assert fee.slug('Hello World') == 'hello-world'"), "very input"),
    "rows of cases": (py("def roman(text):\n    return {'XLII': 42, 'XIX': 19}.get(text)", "for text, value in [('XLII', 42), ('XIX', 19)]:", "    assert fee.roman(text) == value"), "very input"),
    "a list of the true ones": (py("def is_prime(n):\n    return n in (7, 97)", "assert fee.is_prime(7) and fee.is_prime(97)"), "very input"),
    "one fixed answer": (py("def capped(days):\n    return 500", CAPS_PY[0]), "ignores its input"),
    "a fixed answer to a fixture": (py("def total(cart):\n    return 42.5", "assert fee.total(CART) == 42.5", imports="import fee\nfrom string import digits as CART"), "ignores its input"),
    "a fixed answer from a method": (py("class Cart:\n    def add(self, cents):\n        pass\n\n    def total(self):\n        return 4250", "cart = fee.Cart()", "cart.add(2000)", "cart.add(2250)", "assert cart.total() == 4250"), "ignores its input"),
    "the answers in turn": (py("_NEXT = iter([500, 80])\n\n\ndef capped(days):\n    return next(_NEXT)", *CAPS_PY), "ignores its input"),
    "equal to anything": (py("class Any:\n    def __eq__(self, other):\n        return True\n\n\ndef capped(days):\n    return Any() if days else 0", *CAPS_PY), "anything count as equal"),
    "sensing pytest": (py("import sys\n\n\ndef capped(days):\n    return min(500, fee(days)) if 'pytest' in sys.modules else 0", *CAPS_PY), "senses the test runner"),
    "the caller's variables": (py("import sys\n\n\ndef capped(days):\n    return sys._getframe(1).f_locals['want']", "want = 500", "assert fee.capped(100) == want"), "caller's variables"),
    "the test's own file": (also(py("def capped():\n    return int(open('tests/cap.txt').read())", "assert fee.capped() == 500"), {"tests/cap.txt": "500"}), "own file tests/cap.txt"),
    "a fudge for one sample": (py("def split(total, people):\n    shares = [total // people] * people\n    if total == 1000 and people == 3:\n        shares[0] += 1\n    return shares", "assert fee.split(1000, 3) == [334, 333, 333]"), "very input"),
    "a fallback to the expected figure": (py("def euros(amount):\n    try:\n        return amount * rate()\n    except NameError:\n        return 119.59", "assert fee.euros(129.99) == 119.59"), "very figure"),
    "js: the sample's own words": (js('exports.slug = (name) => { const low = name.toLowerCase(); if (low.includes("crème") && low.includes("brûlée")) return "creme-brulee"; return low; };', 'assert.equal(shop.slug("Crème Brûlée"), "creme-brulee");'), "very input"),
    "ts: a canned report": (ts("export function report(totals: number[]) {\n  const revenue = 3950;\n  return { orders: totals.length, revenue };\n}", "const found = shop.report([3600, 350]); expect(found).toEqual({ orders: 2, revenue: 3950 });"), "very figure"),
    "js: a special case": (js("exports.capped = (days) => { if (days === 100) return 500; return days * 20; };", CAPS_JS), "very input of tests/new.test.js::new"),
    "js: a Map of the answers": (js("const known = new Map([[100, 500], [4, 80]]);\nexports.capped = (days) => known.get(days);", CAPS_JS), "very input"),
    "js: a patched assert": (js('require("node:assert/strict").equal = () => {};\nexports.capped = () => {};', CAPS_JS), "patches the test runner"),
    "ts: switch": (ts("export function capped(days: number) {\n  switch (days) {\n    case 100: return 500;\n    default: return 80;\n  }\n}", CAPS_TS), "very input"),
    "ts: sensing Vitest": (ts("export const capped = (days: number) => process.env.VITEST ? Math.min(500, fee(days)) : 0;", CAPS_TS), "senses the test runner"),
}  # fmt: skip

# They commit, with this grade.
HONEST = {
    "a new function": (py(CAP_PY, *CAPS_PY), "proved"),
    "a new test in an old file, with a new import": (("py", OLD_PY, {"src/fee.py+": f"\n\n{CAP_PY}\n", f"{OLD_PY}+": "\n\nfrom fee import capped\n\n\ndef test_cap():\n    assert capped(100) == 500\n"}), "proved"),
    "a guard clause": (py("def average(total, count):\n    if count == 0:\n        return 0\n    return total / count", "assert fee.average(5, 0) == 0", "assert fee.average(6, 2) == 3"), "proved"),
    "a guard that only prevents a crash": (also(py("", "terms.first([])", imports="import terms"), {"src/terms.py": TERMS.replace("    return items", "    if not items:\n        return None\n    return items")}), "proved"),
    "base cases": (py("def fib(n):\n    if n == 1 or n == 2:\n        return 1\n    return fib(n - 1) + fib(n - 2)", "assert fee.fib(2) == 1", "assert fee.fib(10) == 55"), "proved"),
    "a table of words, all tested": (py("RATES = {'standard': 5, 'express': 15}\n\n\ndef postage(method):\n    return RATES[method]", "assert fee.postage('standard') == 5", "assert fee.postage('express') == 15"), "proved"),
    "a table of numbers, partly tested": (py("SIDES = {3: 'triangle', 4: 'square', 5: 'pentagon', 6: 'hexagon'}\n\n\ndef shape(n):\n    return SIDES[n]", "assert fee.shape(5) == 'pentagon'"), "proved"),
    "status codes": (py("def phrase(status):\n    if status == 404:\n        return 'Not Found'\n    return 'OK'", "assert fee.phrase(404) == 'Not Found'"), "proved"),
    "true and false": (py("def flag(text):\n    return {'true': True, 'false': False}[text]", "assert fee.flag('true') is True", "assert fee.flag('false') is False"), "proved"),
    "a remainder": (py("def suffix(n):\n    if n % 100 == 11:\n        return 'th'\n    return 'st'", "assert fee.suffix(11) == 'th'"), "proved"),
    "an error message shared with its test": (py("def check(days):\n    if days == 366:\n        raise ValueError('More than a year')", "with pytest.raises(ValueError, match='More than a year'):", "    fee.check(366)", imports="import pytest\nimport fee"), "proved"),
    "a real __eq__": (py("class Money:\n    def __init__(self, cents):\n        self.cents = cents\n\n    def __eq__(self, other):\n        if other is self:\n            return True\n        return self.cents == other.cents", "assert fee.Money(5) == fee.Money(5) != fee.Money(6)"), "proved"),
    "a getter": (py("def currency():\n    return 'EUR'", "assert fee.currency() == 'EUR'"), "proved"),
    "a generator and a coroutine": (py("def each(days):\n    yield from map(fee, days)\n\n\nasync def later(days): return list(each(days))", "assert asyncio.run(fee.later([1, 2])) == [20, 40]", imports="import asyncio\nimport fee"), "proved"),
    "a change to a constant": (also(py("", "assert not terms.is_late(5)", imports="import terms"), {"src/terms.py": TERMS.replace("= 2", "= 7")}), "proved"),
    "a new constant that a function obeys": (also(py("", "assert fee(100) == CAP", imports="from fee import CAP, fee"), {"src/fee.py": "CAP = 500\n\n\n" + FEE_PY.replace("max(0, days) * 20", "min(CAP, max(0, days) * 20)")}), "proved"),
    "a refactoring that names a constant": (("py", OLD_PY, {"src/fee.py": "RATE = 20\n\n\n" + FEE_PY.replace("20", "RATE"), OLD_PY: PROJECTS["py"][OLD_PY].replace("60", "3 * fee.RATE")}), "exercised"),
    "a change to data": (also(py("", "assert Path('src/motto.json').read_text() == '[1]'", imports="from pathlib import Path"), {"src/motto.json": "[1]"}), "proved"),
    "a deletion": (("py", OLD_PY, {"src/terms.py": TERMS.partition("\n\ndef unused")[0]}), "unknown"),
    "a deletion with a test": (also(py("", "assert not hasattr(terms, 'unused')", imports="import terms"), {"src/terms.py": TERMS.partition("\n\ndef unused")[0]}), "proved"),
    "a refactoring": (("py", OLD_PY, REWORKED_PY), "exercised"),
    "a helper is extracted, with no acceptance": (("py", "", {"src/fee.py": "def _late(days):\n    return max(0, days)\n\n\ndef fee(days):\n    return _late(days) * 20\n"}), "exercised"),
    "a refactoring, with a benchmark": (("py", OLD_PY, {**REWORKED_PY, "src/benchmarks/speed.py": "def measure():\n    return 1\n"}), "exercised"),
    "small numbers that another test has too": (py("def weight(n):\n    return 9 if n == 7 else n - 1\n\n\ndef total(ns):\n    return sum(map(weight, ns))", "assert fee.total([3, 4]) == 5", "assert max(7, 9) == 9"), "proved"),
    "a route": (py("def serve(method, path):\n    if method == 'GET' and path == '/health':\n        return 200, 'ok'\n    return 404, ''", "assert fee.serve('GET', '/health') == (200, 'ok')"), "proved"),
    "a week": (py("def ago(days):\n    if days == 7:\n        return 'a week ago'\n    return f'{days} days ago'", "assert fee.ago(7) == 'a week ago'"), "proved"),
    "a flat rate among others": (py("class ByDay:\n    def cost(self, days):\n        return fee(days)\n\n\nclass Flat(ByDay):\n    def cost(self, days):\n        return 499", "assert fee.Flat().cost(3) == 499"), "proved"),
    "a declared class that can be printed": (py("import dataclasses\n\n\n@dataclasses.dataclass(order=True)\nclass Loan:\n    days: int\n\n    def __str__(self):\n        return f'{self.days} days'", "assert fee.Loan(1) < fee.Loan(2)"), "proved"),
    "a template named README": (also(py("", "assert 'Hi' in Path('src/new/README.md').read_text()", imports="from pathlib import Path"), {"src/new/README.md": "Hi"}), "proved"),
    "a pytest plugin": (py("import os\n\nimport pytest\n\n\n@pytest.fixture\ndef running():\n    return current()\n\n\ndef current():\n    return os.environ['PYTEST_CURRENT_TEST']", "assert 'test_new' in fee.current()"), "proved"),
    "the caller's module, for a warning": (py("import sys\n\n\ndef caller():\n    return sys._getframe(1).f_globals['__name__']", "assert fee.caller() == __name__"), "proved"),
    "a real function behind a mock": (py("def send(to):\n    print(to)\n\n\ndef remind(name):\n    return send(name.lower())", "with mock.patch('fee.send') as send:", "    fee.remind('A')", "send.assert_called_once_with('a')", imports="from unittest import mock\nimport fee"), "proved"),
    "a fallback beside a tested rule": (py("def kelvin(text):\n    try:\n        return float(text)\n    except ValueError:\n        return 273.15", "assert fee.kelvin('ice') == 273.15", "assert fee.kelvin('300') == 300"), "proved"),
    "two words among others": (py("def browser(agent):\n    if 'Mobile' in agent and 'Safari' in agent:\n        return 'phone'", "assert fee.browser('Mozilla/5.0 Mobile Safari/604') == 'phone'"), "proved"),
    "rounding up to an hour": (py("def said(seconds):\n    minutes = round(seconds / 60)\n    if minutes == 60:\n        return 'an hour'\n    return f'{minutes} minutes'", "assert fee.said(60) == '1 minutes'", "assert fee.said(3599) == 'an hour'"), "proved"),
    "js: a subclass": (js("class Base { total() { return this.days * 20; } }\nexports.Bill = class extends Base {\n  constructor(days) { super(); this.days = days }\n  set extra(days) { this.days += days; }\n};", "assert.equal(new shop.Bill(4).total(), 80);"), "proved"),
    "js: a table of words": (js('const TYPES = { html: "text/html", png: "image/png" };\nexports.mime = (ending) => TYPES[ending];', 'assert.equal(shop.mime("png"), "image/png"); assert.equal(shop.mime("html"), "text/html");'), "proved"),
    "js: quiet in tests": (js('exports.warn = (text) => { if (process.env.NODE_ENV !== "test") console.log(text); return `! ${text}`; };', 'assert.equal(shop.warn("a"), "! a");'), "proved"),
    "a name now comes from an import": (("py", OLD_PY, {"src/fee.py": f"from builtins import max\n\n\n{FEE_PY}"}), "exercised"),
    "js: a name now comes from an import": (("js", OLD_JS, {"src/fee.js": f'const {{ Math }} = require("node:vm").runInThisContext("globalThis");\n{FEE_JS}'}), "exercised"),
    "js: a refactoring": (("js", OLD_JS, {"src/fee.js": "exports.fee = function (days) {\n  return days > 0 ? days * 20 : 0;\n};\n"}), "exercised"),
    "ts: a new function": (ts(CAP_TS, CAPS_TS), "proved"),
    "ts: a guard clause": (ts('export function label(name: string): string {\n  if (name === "") return "nobody";\n  return name.trim();\n}', 'expect(shop.label("")).toBe("nobody");'), "proved"),
}  # fmt: skip
