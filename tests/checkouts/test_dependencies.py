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
from support import Folder, need, posix_only

from relay.checkouts.dependency_changes import dependency_changes
from relay.checkouts.installer_files import lent_to_an_installer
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


@pytest.mark.parametrize(
    ("name", "for_the_user", "for_the_installer"),
    [
        ("package.json", '{"a": "file:../lib"}', '{"a": "file:../../lib"}'),
        ("pnpm-lock.yaml", "a@file:../lib/a.tgz: {}\r\n", "a@file:../../lib/a.tgz: {}\r\n"),
        ("requirements.txt", "-e ../lib/[dev] # é", "-e ../../lib/[dev] # é"),
        ("web/package.json", '"file:../../lib"', '"file:../../../lib"'),
        ("web/package.json", '"file:../inside"', '"file:../inside"'),
        ("web/package.json", '"cp ../.env ."', '"cp ../.env ."'),
        ("package.json", '"file:../nowhere"', '"file:../nowhere"'),
    ],
)
def test_a_path_out_of_the_repository_leads_to_the_same_place(
    folder, name, for_the_user, for_the_installer
):
    main, worktree = folder / "shop", folder / "shop.worktrees/T001"
    folder.write({"lib/a.tgz": "", "shop/inside": "", "shop/.env": ""})
    folder.write({f"{worktree}/inside": "", f"{worktree}/{name}": for_the_user.encode()})

    with lent_to_an_installer([name], worktree, main, keep_changes=True):
        assert (worktree / name).read_bytes().decode() == for_the_installer

    assert (worktree / name).read_bytes().decode() == for_the_user


def test_a_lock_file_that_nobody_changed_keeps_its_bytes(folder):
    """From the worktree's top, the member's path happens to lead to the same place."""
    main, worktree = folder / "shop", folder / "shop.worktrees/T001"
    lock = '{"../lib": {}, "web": {"lib": "file:../../lib"}}'
    folder.write({"lib/a.js": "", f"{main}/a.lock": lock, f"{worktree}/a.lock": lock})

    with lent_to_an_installer(["a.lock", "web/package.json"], worktree, main, keep_changes=True):
        assert (worktree / "a.lock").read_text() != lock

    assert (worktree / "a.lock").read_text() == lock


# From nothing, and without mending a wrong lock file on the quiet.
INSTALLS_AS_LOCKED = {
    "npm": "rm -rf node_modules $npm_config_cache && npm ci",
    "pnpm": "rm -rf node_modules web/node_modules && pnpm install --frozen-lockfile --store-dir ../new-store",
}


def land_work_that_lists_step(repo, path, result):
    queue(repo, "one")
    worktree = repo.worktree()
    worktree.shell(f'npm pkg set dependencies.step="file:{path}"')
    worktree.write(node_feature("one", result))
    worktree.finish()
    repo.ok("land", "T1")


@slow
@pytest.mark.parametrize("tool", INSTALLS_AS_LOCKED)
def test_a_dependency_beside_the_checkout_is_installed_in_a_worktree(repo, packages, tool):
    need(tool)
    node_application(repo, install=f"{tool} add ../packages/old.tgz")

    land_work_that_lists_step(repo, "../packages/step.tgz", "n + require('step') + require('old')")

    repo.shell(f"{INSTALLS_AS_LOCKED[tool]} && node --test")


@slow
@pytest.mark.parametrize("tool", INSTALLS_AS_LOCKED)
def test_a_workspace_member_keeps_its_path_out_of_the_repository(repo, packages, tool):
    need(tool)
    Folder(packages).write({"lib/package.json": '{"name": "lib", "version": "1.0.0"}'})
    Folder(packages).write({"lib/index.js": "module.exports = 0;"})
    member = {"name": "web", "dependencies": {"lib": "file:../../packages/lib"}}
    files = {"web/package.json": json.dumps(member), "web/zero.js": "exports.n = require('lib');"}
    if tool == "pnpm":
        files["pnpm-workspace.yaml"] = "packages: [web]\n"
    node_application(repo, files, install=f"npm pkg set workspaces[0]=web && {tool} install")

    land_work_that_lists_step(
        repo, "$PACKAGES/step.tgz", "n + require('step') + require('../web/zero').n"
    )

    repo.shell(f"{INSTALLS_AS_LOCKED[tool]} && node --test")


ADDS_STEP = {
    "npm": 'npm install "$PACKAGES/step.tgz"',
    "pnpm": 'pnpm add "$PACKAGES/step.tgz"',
    "uv": "uv add step",
    # It is only listed, so relay must install it before the tests.
    "pip": "echo step > requirements.txt",
}


@slow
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
    assert repo.git("status", "--porcelain") == ""
    if tool in INSTALLS_AS_LOCKED:
        repo.shell(f"{INSTALLS_AS_LOCKED[tool]} && {tests}")


@slow
def test_the_users_tests_do_not_include_those_of_spare_packages(repo):
    node_application(repo).write({"node_modules/a/test/own.js": "throw new Error('ran');"})
    queue(repo, "one")
    night = Night.beside(repo)
    night.run(night.agent("a", f"{writes(node_feature('one'))}; {DONE}"))
    assert list((repo / ".git").rglob("own.js"))

    repo.shell("node --test")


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
@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_work_that_needs_a_package_which_an_earlier_task_dropped_is_red(repo, packages, tool):
    python_application(repo, tool)
    queue(repo, "one")
    queue(repo, "two")
    first = repo.worktree()
    first.edit("pyproject.toml", '["old"]', "[]")
    first.write(python_feature("one"))
    first.finish()
    repo.ok("land", "T1")
    second = repo.worktree("T2")
    second.write(python_feature("two", "n + 1 + __import__('old').VALUE"))

    assert "No module named 'old'" in second.done(task="T002").text
    repo.run(repo / ".venv/bin/python", "-c", "import old")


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
