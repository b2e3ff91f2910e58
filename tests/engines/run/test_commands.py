"""The commands that a run's agent may use."""

import json
from fnmatch import fnmatchcase

import pytest

from relay.engines.run.commands import about_commands, shell_rules
from relay.state.project import Project

PYPROJECT = '[project]\nname = "a"\n[dependency-groups]\ndev = ["pytest", "ruff"]\n'
PYTHON = {"pyproject.toml": PYPROJECT, "tests/test_a.py": "def test_a(): pass\n"}
SCRIPTS = ("test", "test:unit", "build", "typecheck", "deploy", "build:publish", "db:reset")
PACKAGE = json.dumps(
    {
        "scripts": dict.fromkeys(SCRIPTS, "vitest run"),
        "devDependencies": {"vitest": "*", "typescript": "*"},
    }
)
CASES = {
    "uv": (
        {**PYTHON, "uv.lock": "", "manage.py": ""},
        "uv run pytest -k a; uv run --extra dev pytest; .venv/bin/pytest; python -m pytest; "
        "uv run ruff check .; uv add six; uv sync; uv run python manage.py test",
        "uv publish; uv run alembic upgrade head; python manage.py migrate; uv tool install a",
    ),
    "poetry": (
        {**PYTHON, "poetry.lock": ""},
        "poetry run pytest; poetry add six",
        "poetry publish",
    ),
    "pip": (PYTHON, "pip install -e .; python3 -m pip install six", "python deploy.py; mypy"),
    "npm": (
        {"package.json": PACKAGE},
        "npm test; npm run test; npm run test:unit -- a; npm run build; npx vitest run a.test.ts; "
        "npx tsc --noEmit; npm install zod; npm ci",
        "npm publish; npm run deploy; npm run build:publish; npm run db:reset; npx vercel; npm i -g a",
    ),
    "pnpm": (
        {"package.json": "{}", "pnpm-lock.yaml": "", "web/package.json": PACKAGE},
        "pnpm test; pnpm --filter web test; pnpm exec vitest run; pnpm vitest; pnpm add zod; "
        "pnpm i; npm test; node --experimental-strip-types --test a.test.ts",
        "pnpm deploy; pnpm publish; pnpm -r publish --tag test; pnpm remove -g a; "
        "pnpm -r run deploy --mode build; pnpm i a -g",
    ),
    "go": (
        {"go.mod": "module a\n"},
        "go test ./fee -run X; go test -v ./...; go build ./...; go mod tidy",
        "go install ./...; go run ./cmd/migrate",
    ),
    "cargo": (
        {"Cargo.toml": '[package]\nname = "a"\n'},
        "cargo test fee; cargo clippy; cargo nextest run; cargo add serde",
        "cargo publish; cargo install a",
    ),
    "maven": (
        {"pom.xml": "<project/>"},
        "mvn test -Dtest=A; ./mvnw -q test",
        "mvn deploy; mvn test deploy",
    ),
    "make": (
        {"Makefile": "lint:\n\ttrue\ninstall:\n\ttrue\n"},
        "make lint",
        "make install; make lint install; make lint deploy-prod",
    ),
}


def allowed_among(project, lines, role="author"):
    rules = shell_rules(Project(project.path), role)

    def matches(line, patterns):
        return any(fnmatchcase(f"{line} ", f"{pattern} *") for pattern in patterns)

    allowed = [line for line in lines.split("; ") if matches(line, rules.allowed)]
    return [line for line in allowed if not matches(line, rules.forbidden)]


@pytest.mark.parametrize("case", CASES)
def test_usual_spellings_are_allowed_and_nothing_that_publishes(project, case):
    files, usual, harmful = CASES[case]
    project.commit(files)
    assert allowed_among(project, usual) == usual.split("; ")
    assert allowed_among(project, harmful) == []


def test_nothing_may_be_installed_into_packages_that_are_shared_with_the_user(project):
    project.commit({**PYTHON, "uv.lock": ""})
    project.configure(gate={"link": [".venv"]})
    assert allowed_among(project, "uv add six; uv sync; uv run pytest") == ["uv run pytest"]


def test_the_prompt_names_each_command_once_and_only_the_roles_own(project):
    project.commit({**PYTHON, "uv.lock": ""})
    project.configure(run={"allow": ["make db"]})
    text = about_commands(shell_rules(Project(project.path), "review"), None)
    assert all(
        f"`{one}`" in text for one in ("pytest", "ruff", "uv add", "make db", "relay recall")
    )
    assert ".venv/bin" not in text and "relay session" not in text


def test_uv_is_known_by_an_ignored_lock_file_and_an_environment_with_no_pip(project):
    project.commit({**PYTHON, ".gitignore": project.read(".gitignore") + "uv.lock\n.venv/\n"})
    project.write({"uv.lock": "", ".venv/pyvenv.cfg": ""})
    lines = "uv sync; uv run --all-extras pytest; uv pip install six"
    assert allowed_among(project, f"{lines}; pip install six") == lines.split("; ")


def test_no_tool_may_be_given_the_users_checkout(project):
    project.commit(PYTHON)
    theirs, own = project.path, f"{project.path}.worktrees/T001"
    harmful = f"ruff check --fix {theirs}/src; ruff format {theirs}; pytest --basetemp={theirs}/a"
    harmless = [f"pytest {own}/tests", f"relay note pytest fails in {theirs}/data"]
    assert allowed_among(project, "; ".join([harmful, *harmless])) == harmless


def test_what_the_manifest_names_is_never_forbidden(project):
    project.commit({"Makefile": "lint:\n\ttrue\n"})
    project.configure(run={"allow": ["make -C docs html"]})
    assert allowed_among(project, "make -C docs html; make deploy") == ["make -C docs html"]


def test_only_an_author_may_hand_over_and_nobody_may_approve_claim_or_land(project):
    advised = "relay session end; relay allow GUIDE.md; ./verify; git restore a; git checkout -- a"
    assert allowed_among(project, advised) == advised.split("; ")
    never = "relay approve; relay reject; relay claim; relay land; relay run; git checkout main"
    assert allowed_among(project, never) == []
    for role in ("review", "plan"):
        assert allowed_among(project, f"{never}; relay session end", role) == []


def test_the_rules_of_a_large_workspace_fit_on_a_command_line(project):
    project.commit({f"packages/package-{number}/package.json": PACKAGE for number in range(300)})
    rules = shell_rules(Project(project.path), "author")
    assert len(str((rules.allowed, rules.forbidden))) < 20_000
