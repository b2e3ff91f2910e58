"""Which suites and linters relay works out from what a project declares."""

import json
import shlex
import shutil

import pytest
from projects import VITEST
from real_projects import CRATE
from stacks import package
from support import posix_only

from relay.state.project import Project
from relay.testing import gaps, linters
from relay.testing.frameworks import ctest
from relay.testing.suites import detect

TEST = "def test_it():\n    assert True\n"
CASE = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\n"
PYTHON = {"pyproject.toml": "", "tests/test_a.py": TEST}
RUST, GO = {"Cargo.toml": ""}, {"go.mod": "", "a_test.go": ""}


def workflow(*steps, **job):
    return {".github/workflows/ci.yml": json.dumps({"jobs": {"test": {"steps": steps, **job}}})}


def tox(commands, more=""):
    return {"tox.ini": f"[testenv]\n{more}commands =\n    {commands}\n"}


# Each row: the project's files, and its suites as "runner: [folder:] [build;] [NAME=value] command".
SUITES = {
    "tox, less its reports": (
        {**PYTHON, **tox("pytest -v --cov src --basetemp={envtmpdir} -m 'not live' {posargs:tests}")},
        ["pytest: pytest -m 'not live' tests"],
    ),
    "tox with doctests": (
        {**PYTHON, "src/a.py": "", **tox("py3: coverage run -m pytest --doctest-modules src tests")},
        ["pytest: pytest --doctest-modules src tests"],
    ),
    "tox in pyproject.toml": (
        {
            **PYTHON,
            "pyproject.toml": "[tool.tox.env_run_base]\nset_env = {MODE = 'test', COVERAGE_FILE = 'x'}\n"
            "commands = [['pytest', '-v', {replace = 'posargs', default = ['tests'], extend = true}]]\n",
        },
        ["pytest: MODE=test pytest tests"],
    ),
    "tox that cannot be read": ({**PYTHON, "tox.ini": "not = [ini\n["}, ["pytest: pytest"]),
    "CI": (
        {
            **PYTHON,
            **workflow(
                {"run": "pip install pytest -e ."},
                {"run": "poetry run python -m unittest discover -s tests", "env": {"MODE": "test", "KEY": "${{ secrets.KEY }}"}},
            ),
        },
        ["unittest: MODE=test python -m unittest discover -s tests"],
    ),
    "CI with another unittest runner": (
        {**PYTHON, **workflow({"run": "python -m xmlrunner tests -o reports"})},
        ["unittest: python -m xmlrunner tests -o reports"],
    ),
    "CI that needs a database": (
        {**PYTHON, **workflow({"run": "pytest tests -m db"}, services={"db": {}})},
        ["pytest: pytest"],
    ),
    "CI whose main job is left out": (
        {**PYTHON, **workflow({"run": "pytest -m smoke"}, {"run": "pytest tests", "if": "linux"})},
        ["pytest: pytest"],
    ),
    "CI that runs one file by name": (
        {**PYTHON, "tests/test_b.py": TEST, **workflow({"run": "nox; python tests/test_b.py"})},
        ["pytest: pytest"],
    ),
    "tox with a line for another environment": (
        {**PYTHON, **tox("!docs: pytest tests\n    live: pytest -m live")},
        ["pytest: pytest tests"],
    ),
    "bindings that have no tests": (
        {**PYTHON, **RUST, "java/pom.xml": "", "CMakeLists.txt": "add_test(NAME py COMMAND pytest)"},
        ["pytest: pytest"],
    ),
    "both Maven and Gradle": (
        {"pom.xml": "", "build.gradle": "", **workflow({"run": "mvn -B verify"})},
        ["maven: mvn test"],
    ),
    "tape with no program": (
        {"package.json": package("node test.js"), "test.js": "require('tape')"},
        ["tap: npm test"],
    ),
    "CI with a matrix": (
        {**PYTHON, **workflow({"run": "uv run --locked pytest -k ${{ matrix.part }} -n auto"})},
        ["pytest: pytest"],
    ),
    "make, without its install": (
        {**PYTHON, "Makefile": "PY ?= python3\ntest: deps\n\t$(PY) -m pytest tests\ndeps:\n\tpip install -e .\n"},
        ["pytest: pytest tests"],
    ),
    "make, with its code generation": (
        {**PYTHON, "Makefile": "test: stubs\n\t@pytest\nstubs:\n\tprotoc a.proto\n"},
        ["pytest: make test"],
    ),
    "testpaths": (
        {"test.py": TEST, "pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = ['test.py']\n"},
        ["pytest: pytest"],
    ),
    "testpaths with no tests yet": ({"a.py": "", "pytest.ini": "[pytest]\ntestpaths = tests\n"}, []),
    "python -munittest": (
        {"tests.py": CASE, "makefile": "test:\n\tpython3 -munittest\n"},
        ["unittest: python -m unittest"],
    ),
    "coverage.py after Python's own options": (
        {"tests.py": CASE, **workflow({"run": "python -X dev -W error -m coverage run -m unittest"})},
        ["unittest: python -X dev -W error -m unittest"],
    ),
    "CI that runs a file which only defines tests": (
        {"tests.py": CASE, **workflow({"run": "coverage run --source=a tests.py"})},
        ["pytest: pytest -o 'python_files=test*.py'"],
    ),
    "a build that also writes the docs": (
        {
            "package.json": package("mocha", scripts={"build": "run-s bundle docs", "bundle": "rollup -c", "docs": "typedoc"}),
            "test/a.js": "require('../dist/a')",
        },
        ["mocha: npm run bundle; npm test"],
    ),
    "a lone test.py": ({"test.py": CASE}, ["pytest: pytest -o 'python_files=test*.py'"]),
    "runtests.py": ({"tests/test_a.py": CASE, "runtests.py": ""}, ["unittest: python runtests.py"]),
    "load_tests beside pytest's style": (
        {**PYTHON, "tests/test_docs.py": "def load_tests(*_): pass\n"},
        ["pytest: pytest", "unittest: python -m unittest discover -s tests"],
    ),
    "a chain of package scripts": (
        {"package.json": package("xo && run-s test:*", scripts={"test:unit": "c8 ava"})},
        ["ava: npm test"],
    ),
    "tests-only": (
        {"package.json": package("npm run tests-only", scripts={"tests-only": "tape t.js", "posttest": "npm audit"})},
        ["tap: npm run tests-only"],
    ),
    "a runner that relay does not know": ({"package.json": package("qunit"), "yarn.lock": ""}, ["command: yarn test"]),
    "tests that import the build": (
        {
            "package.json": package("mocha", main="lib/index.js", scripts={"build": "tsc"}),
            "test/a.js": "require('..')",
        },
        ["mocha: npm run build; npm test"],
    ),
    "a test script that builds": (
        {
            "package.json": package("jest", scripts={"build": "tsc", "pretest": "npm run build"}),
            "a.test.js": "require('./dist/a')",
        },
        ["jest: npm test"],
    ),
    "a workspace that is run by turbo": (
        {
            "package.json": package("turbo run test", scripts={"build": "turbo run build"}),
            "pnpm-workspace.yaml": "packages:\n  - 'packages/*'\ncatalog:\n  docs: 1\n",
            "packages/a/package.json": json.dumps({"name": "a", "exports": "./dist/a.js"}),
            "packages/b/package.json": package("vitest", dependencies={"a": "workspace:*"}),
        },
        ["vitest: packages/b: pnpm run build; pnpm test"],
    ),
    "Bun with another runner": (
        {"bun.lockb": "", "package.json": package("vitest"), "a.test.ts": ""},
        ["vitest: bun run test"],
    ),
    "a Bun workspace": (
        {
            "bun.lock": "",
            "package.json": package("bun run --filter '*' test", workspaces=["packages/*"]),
            "packages/a/package.json": package("bun test"),
            "packages/a/a.test.ts": "",
        },
        ["bun: packages/a: bun run test"],
    ),
    "cargo's features": (
        {**RUST, **workflow({"run": "cargo test"}, {"run": "cargo test --all-features"})},
        ["cargo: cargo test --workspace --all-features"],
    ),
    "cargo's nightly features": (
        {**RUST, **workflow({"uses": "rust-toolchain@nightly"}, {"run": "cargo test --all-features"})},
        ["cargo: cargo test --workspace"],
    ),
    "go's tags": ({**GO, **workflow({"run": "go test -race -tags unit ./..."})}, ["go: go test -race -tags=unit ./..."]),
    "go's flags and packages from make": (
        {**GO, "Makefile": "test:\n\tgo test -v -short $$(go list ./... | grep -v /e2e)\n"},
        ["go: sh -c 'go test -short \"$@\" $(go list ./... | grep -v /e2e)' go"],
    ),
    "a shell test beside go's": (
        {**GO, "test/e2e.sh": "", "Makefile": "test: unit e2e\nunit:\n\tgo test ./...\ne2e:\n\tsh test/e2e.sh\n"},
        ["go: go test ./...", "command: make e2e"],
    ),
    "a shell test beside pytest, and make's exports": (
        {**PYTHON, "tests/cli.sh": "", "Makefile": "export MODE = test\ntest:\n\tpytest\n\tsh tests/cli.sh\n"},
        ["pytest: MODE=test pytest", "command: MODE=test sh tests/cli.sh"],
    ),
    "CI with two settings": (
        {**PYTHON, **workflow({"run": "pytest"}, {"run": "PURE=1 pytest"})},
        ["pytest: pytest", "pytest: PURE=1 pytest"],
    ),
    "CI with a second script": (
        {
            "package.json": package("mocha unit", scripts={"test:api": "mocha api", "test:live": "mocha live"}),
            **workflow({"run": "npm test"}, {"run": "npm run test:api"}),
        },
        ["mocha: npm test", "mocha: npm run test:api"],
    ),
    "a build that hangs on prepare": (
        {"package.json": package("mocha", main="dist/a.js", scripts={"prepare": "tsc"}), "test/a.js": "require('..')"},
        ["mocha: npm run prepare; npm test"],
    ),
    "cargo's default members, with and without features": (
        {"Cargo.toml": "default-members = ['a']", **workflow({"run": "cargo test --no-default-features"})},
        ["cargo: cargo test", "cargo: cargo test --no-default-features"],
    ),
    "rspec with Rake's tags": (
        {"Rakefile": "RSpec::Core::RakeTask.new(:unit) { |t| t.rspec_opts = '--tag ~live' }", "spec/a_spec.rb": ""},
        ["rspec: rake unit"],
    ),
    "rspec with Rake's usual pattern": (
        {"Rakefile": "RSpec::Core::RakeTask.new { |t| t.pattern = 'spec/**/*_spec.rb' }", "spec/a_spec.rb": ""},
        ["rspec: rspec"],
    ),
    "rspec": ({"Gemfile": "", "spec/a_spec.rb": ""}, ["rspec: bundle exec rspec"]),
    "minitest's specs": (
        {"Rakefile": "Rake::TestTask.new(:spec)", "spec/a_spec.rb": "require 'minitest/autorun'"},
        ["minitest: rake spec"],
    ),
    "composer": (
        {"composer.json": json.dumps({"scripts": {"test": ["@lint", "@php vendor/bin/phpunit -c qa.xml"]}})},
        ["phpunit: phpunit -c qa.xml"],
    ),
    "make check": (
        {"a.c": "", "t/a.c": "int main();", "Makefile": "check: t/a\n\t./t/a\n"},
        ["command: make check"],
    ),
    "C with a stray Python test": (
        {"a.c": "", "a_test.c": "assert", "Makefile": "test:\n\t./a_test\n", "tools/test_gen.py": TEST},
        ["pytest: pytest", "command: make test"],
    ),
    "no tests": ({"a.py": "", "package.json": package('echo "Error: no test specified" && exit 1')}, []),
}  # fmt: skip


def described(suite):
    folder = "" if suite.cwd == "." else f"{suite.cwd}: "
    build = f"{shlex.join(suite.build)}; " if suite.build else ""
    return f"{suite.runner}: {folder}{build}{shlex.join([*suite.env, *suite.command])}"


@pytest.mark.parametrize("name", SUITES)
def test_the_suites_of_a_project(folder, name):
    files, expected = SUITES[name]
    folder.write(files)
    project = Project(folder.path)

    suites = detect(project, sorted(files))

    assert list(map(described, suites)) == expected
    assert gaps.unreached_tests(project, sorted(files), suites) == []


def test_samples_and_helpers_in_other_languages_are_no_gap(folder):
    others = ("tests/data/a.js", "examples/go.mod", "examples/a_test.go", "tests/helper.c")
    files = {
        **PYTHON,
        "package.json": "{}",
        "ext.c": "",
        "Makefile": "",
        **dict.fromkeys(others, "assert"),
    }
    folder.write(files)
    project = Project(folder.path)

    assert gaps.unreached_tests(project, sorted(files), detect(project, sorted(files))) == []


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        ("xmltest.c", True),
        ("drive.c", True),
        ("main.c", False),
        ("latest.c", False),
        ("fee.c", False),
    ],
)
def test_a_c_program_is_a_test_by_its_name_or_its_build(folder, path, is_test):
    cmake = "add_executable(shop main.c)\nif (BUILD_TESTING)\n  add_executable(drive drive.c fee.c)\nendif ()\n"
    programs = dict.fromkeys(("xmltest.c", "drive.c", "main.c", "latest.c"), "int main(void) {}")
    folder.write({"CMakeLists.txt": cmake, "fee.c": "int fee(void) {}", **programs})

    assert ctest.FRAMEWORK.is_test_only(Project(folder.path), path) == is_test


def test_the_linters_of_a_project(folder):
    files = {
        "pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]\nstrict = true\n",
        "src/a.py": "",
        "web/package.json": package("jest", scripts={"lint": "eslint --fix src"}),
        "web/eslint.config.js": "",
        "web/tsconfig.json": "",
        "go.mod": "",
        "Cargo.toml": "[lints.clippy]\n",
    }
    folder.write(files)

    found = linters.detect(Project(folder.path), sorted(files))

    assert {linter.name: " ".join(linter.command) for linter in found} == {
        "ruff": "ruff check --no-fix .",
        "mypy": "mypy src",
        "tsc:web": "tsc --noEmit --project tsconfig.json",
        "eslint:web": "eslint src",
        "go vet": "go vet ./...",
        "clippy": "cargo clippy --workspace -- -D warnings",
    }


@posix_only
@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_a_vitest_that_is_too_old_to_list_its_tests_is_not_asked_to(repo):
    repo.commit({**VITEST.files, ".gitignore": "node_modules/\n"})
    repo.write({"node_modules/vitest/package.json": '{"version": "1.6.1"}'})
    repo.write({"node_modules/.bin/vitest": "#!/bin/sh\nexit 1\n"})

    (suite,) = repo.json("onboard")["suites"]

    assert (suite["tests"], suite["problem"]) == ("2 test files", "")


def test_clippy_takes_the_options_that_ci_gives_it(repo):
    steps = "jobs:\n  lint:\n    steps:\n      - run: cargo clippy --all-targets\n"
    repo.commit({"Cargo.toml": CRATE, ".github/workflows/ci.yml": steps})

    (clippy,) = linters.detect(Project(repo.path), ["Cargo.toml"])

    assert " ".join(clippy.command) == "cargo clippy --all-targets -- -D warnings"
