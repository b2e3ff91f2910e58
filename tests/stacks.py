"""One small project for each runner. Its first test is red, and it is set to stop at a failure."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from support import TOOLS, need


@dataclass(frozen=True)
class Stack:
    """`source` has the rate, 20, and `tests` the fee for three days, 60. `red` names the red test."""

    files: dict
    runner: str
    source: str
    tests: str
    red: str
    by_day: str
    needs: tuple = ()
    env: dict = field(default_factory=dict)

    def onboard(self, folder):
        need(*self.needs)
        folder.commit(self.files)
        if "package.json" in self.files:
            lend_node_tools(folder)
        return folder.json("onboard")


def lend_node_tools(folder):
    (folder / "node_modules").mkdir(exist_ok=True)
    for name in (".bin", "ava", "jest", "mocha", "nyc", "tap", "tape", "vitest"):
        (folder / "node_modules" / name).symlink_to(TOOLS / name)
    folder.append(".git/info/exclude", "node_modules/\n.tap/\n")


def package(script, **more):
    return json.dumps(
        {"name": "shop", "scripts": {"test": script, **more.pop("scripts", {})}, **more}
    )


FEE_PY = "def fee(days):\n    return days * 20\n"
UNITTEST_CASES = """import unittest

from fee import fee


class Fees(unittest.TestCase):
    def test_a_cap(self):
        self.assertEqual(fee(100), 500)

    def test_by_day(self):
        with self.subTest(days=3):
            self.assertEqual(fee(3), 60)
"""
UNITTEST = Stack(
    {
        "fee.py": FEE_PY,
        "test_fee.py": UNITTEST_CASES,
        "tox.ini": "[testenv]\ncommands = coverage run --branch -m unittest -f {posargs}\n",
    },
    runner="unittest",
    source="fee.py",
    tests="test_fee.py",
    red="test_fee.py::Fees::test_a_cap",
    by_day="test_fee.py::Fees::test_by_day",
)
DJANGO = Stack(
    {
        "fee.py": FEE_PY,
        "tests/__init__.py": "",
        "tests/settings.py": "",
        "tests/test_fee.py": UNITTEST_CASES,
        "tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = tests.settings\n"
        "commands = python -m django test --failfast\n",
    },
    runner="unittest",
    source="fee.py",
    tests="tests/test_fee.py",
    red="tests/test_fee.py::Fees::test_a_cap",
    by_day="tests/test_fee.py::Fees::test_by_day",
)

FEE_JS = "module.exports = (days) => days * 20;\n"


def _javascript(runner, script, header, test, needs, **settings):
    tests = header + 'const fee = require("../fee.js");\n'
    tests += test.format(name="caps", days=100, fee=500) + test.format(
        name="by day", days=3, fee=60
    )
    return Stack(
        {"package.json": package(script, **settings), "fee.js": FEE_JS, "test/fee.js": tests},
        runner=runner,
        source="fee.js",
        tests="test/fee.js",
        red="test/fee.js::caps",
        by_day="test/fee.js::by day",
        needs=(needs,),
    )


_WITH_T = 'test("{name}", async (t) => {{ t.equal(fee({days}), {fee}); }});\n'
MOCHA = _javascript(
    "mocha",
    "npm run unit && echo tidy",
    'const assert = require("assert");\n',
    'it("{name}", () => assert.equal(fee({days}), {fee}));\n',
    "mocha",
    scripts={"unit": "mocha --bail --reporter spec"},
    mocha={"bail": True},
)
TAPE = _javascript(
    "tap", "tape test/*.js | cat", 'const test = require("tape");\n', _WITH_T, "tape"
)
NODE_TAP = _javascript(
    "tap",
    "tap --bail --disable-coverage --allow-empty-coverage",
    'const { test } = require("tap");\n',
    _WITH_T,
    "tap",
)
AVA = _javascript(
    "ava",
    "ava --serial",
    'const test = require("ava");\n',
    _WITH_T.replace("t.equal", "t.is"),
    "ava",
    ava={"failFast": True},
)
JEST = _javascript(
    "jest",
    "NODE_OPTIONS=--no-warnings jest",
    "",
    'test("{name}", () => expect(fee({days})).toBe({fee}));\n',
    "jest",
    jest={"bail": 1, "testMatch": ["**/test/*.js"]},
)

BUN = Stack(
    {
        "package.json": package("bun test --bail"),
        "bun.lock": "",
        "fee.ts": "export function fee(days: number) {\n  return days * 20;\n}\n",
        "fee.test.ts": 'import { describe, expect, test } from "bun:test";\n'
        'import { fee } from "./fee";\n'
        'describe("shop", () => describe("fees", () => {\n'
        '  test("caps", () => expect(fee(100)).toBe(500));\n'
        '  test("by day", () => expect(fee(3)).toBe(60));\n}));\n',
    },
    runner="bun",
    source="fee.ts",
    tests="fee.test.ts",
    red="fee.test.ts::shop > fees > caps",
    by_day="fee.test.ts::shop > fees > by day",
    needs=("bun",),
)
BUN_WITHOUT_A_SCRIPT = replace(BUN, files={**BUN.files, "package.json": "{}"})

GO = Stack(
    {
        "go.mod": "module shop\n\ngo 1.19\n",
        "fee.go": 'package shop\n\nfunc Fee(days int) int { return days * 20 }\n\nfunc Cap() { panic("not yet") }\n',
        "fee_test.go": 'package shop\n\nimport "testing"\n\nfunc TestCap(t *testing.T) { Cap() }\n\n'
        "func TestByDay(t *testing.T) {\n\tif Fee(3) != 60 {\n\t\tt.Fail()\n\t}\n}\n",
    },
    runner="go",
    source="fee.go",
    tests="fee_test.go",
    red="fee_test.go::TestCap",
    by_day="fee_test.go::TestByDay",
    needs=("go",),
)

FEE_RB = "def fee(days)\n  days * 20\nend\n"
RAKEFILE = (
    'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }\n'
)
RSPEC = Stack(
    {
        ".rspec": "--fail-fast\n",
        "lib/fee.rb": FEE_RB,
        "spec/cap_spec.rb": 'require "cap"\n',
        "spec/fee_spec.rb": 'require "fee"\n\nRSpec.describe "fee" do\n'
        '  it("by day") { expect(fee(3)).to eq(60) }\nend\n',
    },
    runner="rspec",
    source="lib/fee.rb",
    tests="spec/fee_spec.rb",
    red="spec/cap_spec.rb",
    by_day="spec/fee_spec.rb::fee > by day",
    needs=("rspec",),
)


def _with_rake(runner, library, base_class, rakefile=RAKEFILE):
    tests = (
        f'require "{library}"\nrequire "fee"\n\nclass FeeTest < {base_class}\n'
        "  def test_a_cap\n    assert_equal 500, fee(100)\n  end\n\n"
        "  def test_by_day\n    assert_equal 60, fee(3)\n  end\nend\n"
    )
    return Stack(
        {"Rakefile": rakefile, "lib/fee.rb": FEE_RB, "test/fee_test.rb": tests},
        runner=runner,
        source="lib/fee.rb",
        tests="test/fee_test.rb",
        red="test/fee_test.rb::FeeTest::test_a_cap",
        by_day="test/fee_test.rb::FeeTest::test_by_day",
        needs=("rake",),
    )


MINITEST = _with_rake("minitest", "minitest/autorun", "Minitest::Test")
TEST_UNIT = _with_rake(
    "testunit",
    "test/unit",
    "Test::Unit::TestCase",
    RAKEFILE.replace("|task|", '|task| task.ruby_opts << "-rtest/unit";'),
)

PHPUNIT = Stack(
    {
        "composer.json": '{"scripts": {"test": "phpunit --coverage-text"}}',
        "phpunit.xml.dist": '<phpunit bootstrap="src/fee.php"><testsuites><testsuite name="all">'
        "<directory>tests</directory></testsuite></testsuites></phpunit>",
        "src/fee.php": "<?php\nfunction fee($days) { return $days * 20; }\n",
        "tests/FeeTest.php": "<?php\nclass FeeTest extends PHPUnit\\Framework\\TestCase {\n"
        "  function testCap() { $this->assertSame(500, fee(100)); }\n"
        "  function testByDay() { $this->assertSame(60, fee(3)); }\n}\n",
        ".gitignore": ".phpunit*cache\n",
    },
    runner="phpunit",
    source="src/fee.php",
    tests="tests/FeeTest.php",
    red="tests/FeeTest.php::FeeTest::testCap",
    by_day="tests/FeeTest.php::FeeTest::testByDay",
    needs=("phpunit",),
)

FEE_C = "int fee(int days) { return days * 20; }\n"
FEE_TEST_C = "int fee(int);\nint main(void) { return fee(3) != 60; }\n"
CTEST = Stack(
    {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(shop C)\n"
        'add_library(fee src/fee.c)\noption(SHOP_BUILD_TESTS "Tests" OFF)\n'
        "if(SHOP_BUILD_TESTS)\n  enable_testing()\n  add_subdirectory(tests)\nendif()\n",
        "tests/CMakeLists.txt": "add_test(NAME cap COMMAND true)\n"
        "set_tests_properties(cap PROPERTIES PASS_REGULAR_EXPRESSION 500)\nadd_executable(by_day by_day.c)\n"
        "target_link_libraries(by_day fee)\nadd_test(NAME by_day COMMAND by_day)\n",
        "Makefile": "test:\n\t@echo A demo\n",
        "src/fee.c": FEE_C,
        "tests/by_day.c": FEE_TEST_C,
    },
    runner="ctest",
    source="src/fee.c",
    tests="tests/by_day.c",
    red="cap",
    by_day="by_day",
    needs=("cmake", "cc"),
)

_JAVA_SOURCE, _JAVA_TESTS = "src/main/java/shop/Fee.java", "src/test/java/shop/FeeTest.java"
_JAVA = {
    _JAVA_SOURCE: "package shop;\nclass Fee { static int of(int days) { return days * 20; } }\n",
    _JAVA_TESTS: "package shop;\nimport org.junit.*;\npublic class FeeTest {\n"
    "  @Test public void cap() { Assert.assertEquals(500, Fee.of(100)); }\n"
    "  @Test public void byDay() { Assert.assertEquals(60, Fee.of(3)); }\n}\n",
    ".gitignore": "target/\nbuild/\n.gradle/\n",
}
_QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xshare:auto"


def _java(runner, program, files):
    return Stack(
        {**_JAVA, **files},
        runner=runner,
        source=_JAVA_SOURCE,
        tests=_JAVA_TESTS,
        red=f"{_JAVA_TESTS}::cap",
        by_day=f"{_JAVA_TESTS}::byDay",
        needs=(program,),
        # Gradle's daemon would otherwise outlive the tests by hours.
        env={
            "JAVA_TOOL_OPTIONS": _QUICK_START,
            "GRADLE_OPTS": "-Dorg.gradle.daemon.idletimeout=8000",
        },
    )


def _debian_plugin(name):
    versions = sorted(DEBIAN_JARS.glob(f"org/apache/maven/plugins/maven-{name}-plugin/[0-9]*"))
    version = versions[-1].name if versions else ""
    return (
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
    )


# Both build offline, from the jars that Debian ships.
DEBIAN_JARS = Path("/usr/share/maven-repo")
MAVEN = _java(
    "maven",
    "mvn",
    {
        ".mvn/maven.config": f"--offline\n-DforkCount=0\n-Dmaven.repo.local={DEBIAN_JARS}\n",
        "pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId>"
        "<artifactId>shop</artifactId><version>1</version><properties>"
        "<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>"
        "</properties><dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>"
        "<version>4.x</version></dependency></dependencies><build><plugins>"
        + "".join(map(_debian_plugin, ("resources", "compiler", "surefire")))
        + "</plugins></build></project>",
    },
)
GRADLE = _java(
    "gradle",
    "gradle",
    {
        "build.gradle": "apply plugin: 'java'\n"
        f"repositories {{ maven {{ url '{DEBIAN_JARS.as_uri()}' }} }}\n"
        "dependencies { testImplementation 'junit:junit:4.x' }\n"
    },
)
