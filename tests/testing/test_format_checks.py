"""Which format checks a project's CI, tox, nox and pre-commit come down to."""

import json
import shlex

import pytest

from relay.state.project import Project
from relay.testing import format_checks

CI = ".github/workflows/ci.yml"
HOOKS = ".pre-commit-config.yaml"
PRETTIER = "prettier --check --ignore-unknown"


def workflow(*steps):
    return json.dumps({"jobs": {"lint": {"steps": list(steps)}}})


def found(folder, files):
    folder.write(files)
    checks = format_checks.detect(Project(folder.path), list(files))
    return [("" if one.cwd == "." else f"{one.cwd}: ") + shlex.join(one.command) for one in checks]


@pytest.mark.parametrize(
    ("line", "check"),
    [
        ("uv run --with black black -l 100 --diff src", "black --check -l 100 src"),
        ("python -m isort --profile black .", "isort --check-only --profile black ."),
        ("uvx ruff@0.9 format --diff", "ruff format --check"),
        ("black $(git ls-files '*.py')", "black --check ."),
        ("npx --yes prettier@3 -uw 'src/**/*.ts'", f"{PRETTIER} 'src/**/*.ts'"),
        ("cd web && pnpm exec prettier --write=true .", f"web: {PRETTIER} ."),
        ("npx @biomejs/biome check --write --unsafe src", "biome check src"),
        ("pnpm prettier -w .", f"{PRETTIER} ."),
        ("yarn dprint fmt", "dprint check"),
        ('test -z "$(gofmt -s -l .)"', "gofmt -l -s ."),
        ("wrong=$(gofmt -l cmd | wc -l)", "gofmt -l cmd"),
        ("go fmt ./... && git diff --exit-code", "gofmt -l ."),
        ("cargo fmt --all -- --check", "cargo fmt --check --all"),
        ("uv add black && pip install isort && black --version && ruff check .", None),
        ("pnpm -r exec prettier --check .", None),
        ("cd ../other && black .", None),
    ],
)
def test_a_line_of_ci_becomes_a_check_that_writes_nothing(repo, line, check):
    assert found(repo, {CI: workflow({"run": line})}) == ([check] if check else [])


TOX = "[testenv:lint]\ncommands = black {posargs:src}\n[testenv:tidy]\ncommands = isort .\n"
NOX = """import nox
PATHS = ["src", "tests"]
@nox.session
def lint(session):
    session.run("black", *PATHS, *session.posargs)
@nox.session(default=False)
def tidy(session):
    session.run("isort", ".")
"""
SCRIPTS = json.dumps({"scripts": {"fmt": "prettier -w src", "other": "biome format ."}})
PLACES = {
    "tox.ini": ({"tox.ini": f"[tox]\nenvlist = py3, lint\n{TOX}"}, ["black --check src"]),
    "setup.cfg": ({"setup.cfg": f"[tox:tox]\nenv_list = lint\n{TOX}"}, ["black --check src"]),
    "tox, as CI names it": (
        {"tox.ini": TOX, CI: workflow({"run": "tox -e tidy"})}, ["isort --check-only ."]
    ),
    "tox factors": (
        {"tox.ini": "[tox]\nenvlist = py3-lint\n[testenv]\ncommands =\n lint: black .\n tidy: isort ."},
        ["black --check ."],
    ),
    "pyproject.toml": (
        {"pyproject.toml": '[tool.tox]\nenv_list = ["lint"]\n'
         '[tool.tox.env.lint]\ncommands = [["ruff", "format", "src"]]\n'},
        ["ruff format --check src"],
    ),
    "nox": ({"noxfile.py": NOX}, ["black --check src tests"]),
    "GitLab, through make": (
        {".gitlab-ci.yml": "lint:\n  script: [make lint]\n",
         "Makefile": "SRC = a b\nlint:\n\t@black $(SRC)\ntidy:\n\tisort .\n"},
        ["black --check a b"],
    ),
    "a package's script": (
        {"web/package.json": SCRIPTS, CI: workflow({"run": "npm run fmt", "working-directory": "web"})},
        [f"web: {PRETTIER} src"],
    ),
    "an action": (
        {CI: workflow({"uses": "astral-sh/ruff-action@v3", "with": {"args": "format --check"}})},
        ["ruff format --check ."],
    ),
    "pre-commit": (
        {HOOKS: "repos:\n- repo: x\n  hooks:\n  - {id: black, args: [-S]}\n  - {id: fmt}\n"
         "  - {id: isort, stages: [manual]}\n  - {id: prettier, files: '('}\n"
         "  - {id: own, entry: gofmt -w}\n"},
        ["black --check -S", "gofmt -l"],
    ),
    "only configured": (
        {"package.json": SCRIPTS, ".prettierrc": "{}", "pyproject.toml": "[tool.black]\n", "tox.ini": TOX}, []
    ),
}  # fmt: skip


@pytest.mark.parametrize("place", PLACES)
def test_only_what_is_run_is_found(repo, place):
    files, checks = PLACES[place]

    assert found(repo, files) == checks
