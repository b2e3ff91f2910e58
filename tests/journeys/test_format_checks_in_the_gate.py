"""A formatter that the project runs is a check in the gate, which never rewrites a file."""

import json
import re

import pytest
from real_projects import CRATE, begin, stopped
from stacks import FEE_PY
from support import TOOLS, need, posix_only

pytestmark = [posix_only, pytest.mark.slow]

CI = ".github/workflows/ci.yml"
HOOKS = ".pre-commit-config.yaml"
RATE_TS = "export const rate: number = 20;\n"


def ci(line):
    return {CI: f"jobs:\n  lint:\n    steps:\n      - run: {line}\n"}


def hook(settings):
    return {HOOKS: f"repos:\n  - repo: mirror\n    hooks:\n      - {settings}\n"}


# The program, the project, and a file that is then written badly.
PROJECTS = {
    "ruff in tox": (
        "ruff",
        {"tox.ini": "[tox]\nenvlist = lint\n[testenv:lint]\ncommands = ruff format -n *.py\n", "fee.py": FEE_PY},
        {"rate.py": "RATE  =  20\n"},
    ),
    "ruff in pre-commit, which leaves a file out": (
        "ruff",
        {**hook("{id: ruff-format, args: [-n], exclude: ^old/}"), "fee.py": FEE_PY, "old/a.py": "a  = 1\n"},
        {"rate.py": "RATE  =  20\n", "old/a.py": "a  = 2\n"},
    ),
    "prettier with tabs, behind a script": (
        "prettier",
        {**ci("npm run fmt"), ".prettierrc": '{ "useTabs": true }\n', "rate.ts": RATE_TS,
         "package.json": '{\n\t"scripts": {\n\t\t"fmt": "prettier --write ."\n\t}\n}\n'},
        {"rate.ts": RATE_TS.replace(" = ", "=")},
    ),
    "prettier in pre-commit, for some types": (
        "prettier",
        {**hook("{id: prettier, types_or: [ts, css]}"), "rate.ts": RATE_TS, "a.json": "{ }"},
        {"rate.ts": RATE_TS.replace(" = ", "=")},
    ),
    "biome": (
        "biome",
        {**ci("npx biome ci ."), "biome.json": "{}\n", "rate.ts": RATE_TS},
        {"rate.ts": RATE_TS.replace(" = ", "=")},
    ),
    "gofmt": (
        "gofmt",
        {**ci('test -z "$(gofmt -l .)"'), "a.go": "package a\n"},
        {"a.go": "package a\nvar  Rate = 20\n"},
    ),
    "cargo fmt": (
        "cargo-fmt",
        {**ci("cargo fmt --all -- --check"), "Cargo.toml": CRATE, "src/lib.rs": "pub fn a() {}\n"},
        {"src/lib.rs": "pub fn  b() {}\n"},
    ),
}  # fmt: skip


@pytest.mark.parametrize("project", PROJECTS)
def test_a_red_format_check_changes_nothing_and_names_the_command_that_mends_it(repo, project):
    program, files, unformatted = PROJECTS[project]
    need(program)
    begin(repo, files, "--checks", "--test-command", "true")
    repo.write(unformatted)

    said = stopped(repo, 1)

    assert {name: repo.read(name) for name in unformatted} == unformatted
    repo.shell(re.search(r"To format, run `(.*?)`", said)[1])
    assert "checks: " in repo.finish()
    # The handoff has written to TASKS.md and LOG.md.
    assert repo.relay("verify", "--gate").code == 0


def test_a_format_check_that_fails_or_is_missing_is_named_and_not_added(repo):
    repo.commit({**ci("ruff format -n .; gofumpt -w ."), "a.py": "a  = 1\n"})

    said = repo.ok("onboard", "--checks")

    assert "`ruff format --check -n .` was not added, since it does not pass today" in said
    assert "`gofumpt -l .` was not added, since it is not installed" in said
    assert "Checks in the gate" not in said and repo.read("a.py") == "a  = 1\n"


def test_a_format_check_that_relays_own_files_would_keep_red_is_not_added(repo):
    need("prettier")
    repo.commit({**ci("prettier -c --use-tabs --ignore-path .gitignore ."), "rate.ts": RATE_TS})

    said = repo.ok("onboard", "--checks")

    assert "since relay's own files would fail it" in said and ".relay/" in said
    assert json.loads(repo.git("show", "HEAD:.relay/manifest.json"))["gate"]["checks"] == []


@pytest.mark.parametrize("excludes", [[], ["*.md"]])
def test_dprint_joins_the_gate_only_if_it_leaves_the_tasks_alone(repo, monkeypatch, excludes):
    need("dprint")
    monkeypatch.setenv("DPRINT_CACHE_DIR", str(repo.path.parent / "dprint"))
    settings = {"plugins": [str(TOOLS / "@dprint/markdown/plugin.wasm")], "excludes": excludes}
    files = {"dprint.json": json.dumps(settings), "notes.markdown": "# Notes\n"}
    repo.commit({**ci("dprint check"), **files})

    said = repo.ok("onboard", "--checks")

    assert ("Checks in the gate: dprint check" in said) == bool(excludes)
    assert ("own files would fail it" in said) != bool(excludes)


def test_eject_takes_biomes_settings_away_again(repo):
    repo.commit({"biome.json": "{}\n"})
    repo.ok("onboard")
    assert (repo / ".relay/biome.json").exists()

    repo.ok("eject")

    assert not (repo / ".relay/biome.json").exists()
