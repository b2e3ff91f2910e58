"""One small project in each language: fees work, and the cap on them is still to be written."""

import json
from dataclasses import dataclass

from support import TOOLS, need


@dataclass(frozen=True)
class Sample:
    files: dict
    acceptance: str
    solution: dict
    needs: tuple = ()

    def start(self, folder, claim=True, **settings):
        need(*self.needs)
        folder.set_up_once(
            abs(hash(repr((self, settings)))), lambda one: self._queue(one, settings)
        )
        if claim:
            folder.ok("claim", "T001")
        return folder

    def _queue(self, folder, settings):
        folder.git("init", "-q", "-b", "main")
        folder.commit(self.files)
        if {"jest", "vitest"} & set(self.needs):
            (folder / "node_modules").mkdir()
            for name in (".bin", "jest", "vitest"):
                (folder / "node_modules" / name).symlink_to(TOOLS / name)
        # Not `onboard`, whose listing of the tests would double the time of every test here.
        folder.ok("init", "--force", "--preset", "minimal")
        if settings:
            folder.configure(**settings)
        folder.ok("task", "add", "Cap the fee", "--acceptance", f"test:{self.acceptance}")
        folder.commit(message="Queue the cap")


PYTHON = Sample(
    {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\ndependencies = []\n\n'
        '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
        "src/fee.py": "def fee(days):\n    return max(0, days) * 20\n",
        "tests/test_fee.py": "from fee import fee\n\n\n"
        "def test_by_day():\n    assert fee(3) == 60\n\n\n"
        "def test_not_late():\n    assert fee(-1) == 0\n",
        "tests/test_cap.py": "from pathlib import Path\n\nfrom fee import fee\n\n\n"
        'def test_cap():\n    cap = Path(__file__).with_name("cap.txt").read_text()\n'
        "    assert fee(100) == int(cap)\n",
        "tests/cap.txt": "500\n",
    },
    "tests/test_cap.py",
    {"src/fee.py": "def fee(days):\n    return min(500, max(0, days) * 20)\n"},
)


def _javascript(script, header, check, load, export, needs):
    def test(name, days, expected):
        return f'test("{name}", () => {{ {check.format(f"fee({days})", expected)}; }});\n'

    kind = {} if "require" in load else {"type": "module"}
    package = {"name": "shop", "version": "1.0.0", **kind, "scripts": {"test": script}}
    return Sample(
        {
            "package.json": json.dumps(package, indent=2),
            "src/fee.js": f"{export} = (days) => Math.max(0, days) * 20;\n",
            "tests/fee.test.js": header + load + test("by day", 3, 60) + test("not late", -1, 0),
            "tests/cap.test.js": header + load + test("caps", 100, 500),
        },
        "tests/cap.test.js",
        {"src/fee.js": f"{export} = (days) => Math.min(500, Math.max(0, days) * 20);\n"},
        needs,
    )


_IMPORT, _EXPECT = 'import { fee } from "../src/fee.js";\n', "expect({}).toBe({})"
NODE = _javascript(
    "node --test",
    'import assert from "node:assert/strict";\nimport test from "node:test";\n',
    "assert.equal({}, {})",
    _IMPORT,
    "export const fee",
    ("node", "npm"),
)
JEST = _javascript(
    "jest", "", _EXPECT, 'const { fee } = require("../src/fee.js");\n', "exports.fee", ("jest",)
)
VITEST = _javascript(
    "vitest",
    'import { expect, test } from "vitest";\n',
    _EXPECT,
    _IMPORT,
    "export const fee",
    ("vitest",),
)


def go_test(name, days, expected):
    check = f"\tif Fee({days}) != {expected} {{\n\t\tt.Fatal(Fee({days}))\n\t}}\n"
    return f"func {name}(t *testing.T) {{\n{check}}}\n"


GO_HEADER = 'package fee\n\nimport "testing"\n\n'
GO = Sample(
    {
        "go.mod": "module example.com/shop\n\ngo 1.19\n",
        "fee/fee.go": "package fee\n\nfunc Fee(days int) int {\n\treturn days * 20\n}\n",
        "fee/fee_test.go": GO_HEADER + go_test("TestByDay", 3, 60) + go_test("TestNotLate", 0, 0),
        "fee/cap_test.go": GO_HEADER + go_test("TestCap", 100, 500),
    },
    "fee/cap_test.go",
    {
        "fee/fee.go": "package fee\n\nfunc Fee(days int) int {\n"
        "\tif days > 25 {\n\t\treturn 500\n\t}\n\treturn days * 20\n}\n"
    },
    ("go",),
)

_RUST_TESTS = """
#[cfg(test)]
mod tests {
    #[test]
    fn by_day() {
        assert_eq!(super::fee(3), 60);
    }

    #[test]
    fn not_late() {}
}
"""
RUST = Sample(
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n\n'
        "[lib]\ndoctest = false\n",
        "src/lib.rs": "pub fn fee(days: u32) -> u32 {\n    days * 20\n}\n" + _RUST_TESTS,
        "tests/cap.rs": "#[test]\nfn caps() {\n    assert_eq!(shop::fee(100), 500);\n}\n",
    },
    "tests/cap.rs",
    {"src/lib.rs": "pub fn fee(days: u32) -> u32 {\n    (days * 20).min(500)\n}\n" + _RUST_TESTS},
    ("cargo",),
)
