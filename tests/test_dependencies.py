"""Dependencies that work adds are installed wherever it is tested, and never for the user."""

import json

import pytest
from applications import (
    ignored_files,
    node_application,
    node_feature,
    python_application,
    python_feature,
    queue,
    writes,
)
from scripted_agents import DONE, Night, outcomes
from support import need, posix_only

from relay.checkouts.dependency_changes import dependency_changes
from relay.checkouts.managers import Place, managers_of
from relay.workspace.repo import open_repo

pytestmark = posix_only
slow = pytest.mark.slow

LISTS_STEP = json.dumps({"dependencies": {"step": "^1"}})
PYPROJECT = '[project]\nname = "shop"\ndependencies = ["step>=1"]\n'


@pytest.mark.parametrize(
    ("files", "added", "command"),
    [
        ({"package.json": LISTS_STEP}, "step", "npm install"),
        ({"package.json": LISTS_STEP, "pnpm-lock.yaml": "a: 1"}, "step", "pnpm install"),
        ({"package.json": LISTS_STEP, "yarn.lock": "# 1"}, "step", "yarn install"),
        ({"web/package.json": LISTS_STEP}, "step", "(cd web && npm install)"),
        ({"package.json": '{"workspaces": ["apps/*"]}', "apps/a/package.json": LISTS_STEP}, "step", "npm install"),
        ({"pyproject.toml": PYPROJECT, "uv.lock": "version = 1"}, "step", "uv sync --inexact"),
        ({"pyproject.toml": PYPROJECT, "poetry.lock": "# 1"}, "step", "poetry install"),
        ({"pyproject.toml": PYPROJECT}, "step", "python -m pip install 'step>=1'"),
        ({"requirements.txt": "\ufeffStep_Two==1  # why\r\n"}, "step-two", "python -m pip install -r requirements.txt"),
        ({"requirements.txt": "step==1\r\n".encode("utf-16")}, "step", "python -m pip install -r requirements.txt"),
        ({"Gemfile": "gem 'step', '~> 1'\n"}, "step", "bundle install"),
        ({"composer.json": '{"require": {"php": "8", "a/step": "1"}}'}, "a/step", "composer install"),
    ],
)  # fmt: skip
def test_an_added_dependency_is_named_with_the_projects_own_command(repo, files, added, command):
    repo.commit(files)
    assert dependency_changes(open_repo(repo.path), "HEAD~", "HEAD") == ((added,), (command,))


def test_a_change_to_a_script_needs_no_install(repo):
    repo.commit({"package.json": LISTS_STEP})
    repo.commit({"package.json": json.dumps({**json.loads(LISTS_STEP), "scripts": {"a": "b"}})})
    assert dependency_changes(open_repo(repo.path), "HEAD~", "HEAD") == ((), ())


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        ({"pyproject.toml": '[tool.poetry.dependencies]\nstep = "1"', "poetry.lock": ""}, '"1"', '"2"'),
        ({"pyproject.toml": '[tool.poetry]\ndependencies.a = "*"\ngroup.lint.dependencies.b = "1"', "poetry.lock": ""}, '"1"', '"2"'),
        ({"composer.json": '{"require": {"a/step": "1"}, "autoload": {"files": []}}'}, "[]", '["a.php"]'),
    ],
)  # fmt: skip
def test_a_new_version_or_autoloader_needs_an_install(repo, files, old, new):
    repo.commit(files)
    repo.edit(next(iter(files)), old, new)
    repo.commit()
    assert dependency_changes(open_repo(repo.path), "HEAD~", "HEAD").commands


def locking(*names):
    return "".join(f'[[package]]\nname = "{name}"\nversion = "1"\n' for name in names)


@pytest.mark.parametrize(
    ("lists", "by_hand", "removed"),
    [
        ("", "", ["helper", "step"]),
        ("", "Requires-Dist: helper\n", ["step"]),
        ("", "Requires-Dist: step\n", []),
        ("", "Requires-Dist: step; extra == 'docs'\n", ["helper", "step"]),
        ('optional-dependencies.compat = ["step"]\n', "", []),
    ],
)
def test_what_is_uninstalled_when_a_dependency_is_dropped(repo, lists, by_hand, removed):
    repo.commit({"pyproject.toml": PYPROJECT, "uv.lock": locking("step", "helper")})
    lock = locking("step", "helper") if lists else ""
    repo.commit({"pyproject.toml": f'[project]\nname = "shop"\n{lists}', "uv.lock": lock})
    repo.write({".venv/pyvenv.cfg": "home = /usr\nuv = 1\n"})
    needs = {"step": "Requires-Dist: helper\n", "helper": "", "shop": "Requires-Dist: step\n"}
    for name, lines in {**needs, "tool": by_hand}.items():
        record = f".venv/lib/python3/site-packages/{name}-1.dist-info/METADATA"
        repo.write({record: f"Name: {name}\n{lines}"})
    [earlier], [now] = (managers_of(open_repo(repo.path), one, ["."]) for one in ("HEAD~", "HEAD"))

    assert list(now.removal(Place(repo.path, {}), earlier)[3:]) == removed


ADDS_STEP = {
    "npm": 'npm install "$PACKAGES/step.tgz"',
    "pnpm": 'pnpm add "$PACKAGES/step.tgz"',
    "uv": "uv add step",
    # It is only listed, so relay must install it before the tests.
    "pip": "echo step > requirements.txt",
}


@slow
@pytest.mark.proof
@pytest.mark.parametrize("tool", ADDS_STEP)
def test_one_task_adds_a_dependency_and_the_next_uses_it(repo, packages, tool):
    need(tool)
    if tool.endswith("npm"):
        node_application(repo, install=ADDS_STEP[tool].replace("step", "old"))
        feature, uses, tests = node_feature, "n + require('step')", "node --test"
    else:
        python_application(repo, tool)
        feature, uses = python_feature, "n + __import__('step').VALUE"
        tests = ".venv/bin/python -m unittest discover -s test"
    queue(repo, "one")
    queue(repo, "two")
    night, before = Night.beside(repo), ignored_files(repo)
    first = f"{ADDS_STEP[tool]}; {writes(feature('one', uses))}; {DONE}"

    report = night.run(night.agent("a", first, f"{writes(feature('two', uses))}; {DONE}"))

    assert outcomes(report) == dict.fromkeys(("T001", "T002"), ("landed", "a", 1))
    assert ignored_files(repo) == before
    assert report["added_dependencies"] == ["step"]
    [command] = report["install"]
    assert command in repo.ok("review") and repo.shell(tests, check=False).code != 0
    repo.shell(f"{command} && {tests}")


@slow
def test_work_that_needs_a_package_which_it_did_not_declare_does_not_land(repo, packages):
    queue(node_application(repo), "one")
    worktree = repo.worktree()
    worktree.shell('npm install --no-save "$PACKAGES/step.tgz"')
    worktree.write(node_feature("one", "n + require('step')"))
    worktree.finish()
    head = repo.head

    assert "step" in repo.relay("land", "T1").text

    assert repo.head == head


@slow
@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_work_that_drops_a_package_which_is_still_needed_is_red(repo, packages, tool):
    python_application(repo, tool).commit(python_feature("base", "n + 1 + __import__('old').VALUE"))
    queue(repo, "one")
    worktree = repo.worktree()
    worktree.edit("pyproject.toml", '["old"]', "[]")
    worktree.write(python_feature("one"))

    assert "No module named 'old'" in worktree.done().text


@slow
def test_a_failed_install_is_no_attempt_and_the_run_goes_on(repo, packages):
    node_application(repo)
    queue(repo, "one")
    queue(repo, "two")
    night = Night.beside(repo)
    lists = "npm pkg set dependencies.missing=file:/no/such/missing.tgz"
    turns = [f"{writes(node_feature(name))}; {DONE}" for name in ("one", "two")]

    report = night.run(night.agent("a", f"{lists}; {turns[0]}", turns[1]), code=3)

    assert outcomes(report) == {"T001": ("parked", "a", 0), "T002": ("landed", "a", 1)}
    assert "npm install" in report["tasks"][0]["reason"]
