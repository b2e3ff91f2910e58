"""What a worktree is given, and that nothing done there reaches the user's checkout."""

import json
import os
import shutil
import sys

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

pytestmark = posix_only
slow = pytest.mark.slow


@pytest.fixture
def queued(project):
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two")
    project.commit({".gitignore": "node_modules/\n.env*\nlocal/\n"})
    return project


def test_writes_to_env_files_and_packages_stay_in_the_worktree(queued):
    own = {
        ".env": "HOST=mine\n",
        "api/.env.local": "A=1\n",
        "node_modules/.client/field": "name",
        "node_modules/old/index.js": "0",
    }
    queued.commit({"api/main.js": ""})
    queued.write(own)
    before = ignored_files(queued)

    first = queued.worktree("T1")
    assert ignored_files(first) == before
    first.write(dict.fromkeys(own, "changed in place"))
    shutil.rmtree(first / "node_modules/old")

    assert ignored_files(queued) == before
    assert ignored_files(queued.worktree("T2")) == before


def test_worktreeinclude_brings_the_ignored_files_that_it_matches(queued):
    queued.commit({".worktreeinclude": "# Keys\r\nlocal/*.pem\r\ndraft.txt\r\n"})
    queued.write({"local/dev.pem": "key", "local/dump.sql": "rows", "draft.txt": "not ignored"})

    worktree = queued.worktree()

    assert ignored_files(worktree) == {"local/dev.pem": b"key"}
    assert not (worktree / "draft.txt").exists()


def test_gate_link_shares_a_folder_that_has_a_tracked_file(queued):
    queued.commit({".gitignore": "certs/*\n!certs/.gitkeep\n", "certs/.gitkeep": ""})
    queued.write({"certs/ca.crt": "certificate"})
    suites = [{"command": ["test", "-s", "certs/ca.crt"]}]
    queued.configure(gate={"link": ["certs"], "suites": suites})

    worktree = queued.worktree()
    assert (worktree / "certs/ca.crt").resolve() == queued / "certs/ca.crt"
    worktree.write({"src/one.py": "x = 1\n"})
    worktree.finish()

    queued.ok("land", "T1")


def test_hooks_in_an_ignored_folder_judge_a_worktrees_commits(queued):
    hook = "#!/bin/sh\nif git grep -q --cached FORBIDDEN -- src; then echo No way; exit 1; fi\n"
    queued.write({".husky/_/.gitignore": "*\n", ".husky/_/pre-commit": hook})
    queued.git("config", "core.hooksPath", ".husky/_")
    worktree = queued.worktree()
    worktree.write({"src/one.js": "// FORBIDDEN\n"})
    shutil.rmtree(worktree / ".husky")  # As `git clean -fdx` would.

    refused = worktree.done()

    assert refused.code != 0 and "No way" in refused.text
    assert worktree.status() != "done"


def test_each_worktree_is_set_up_and_torn_down_with_ports_of_its_own(queued, tmp_path):
    log = tmp_path / "log"
    commands = {step: f"echo {step} $RELAY_PORT >> {log}" for step in ("setup", "teardown")}
    queued.configure(worktree=commands)

    activations = [queued.json("claim", task, "--worktree")["activate"] for task in ("T1", "T2")]
    ports = [int(queued.shell(f"{line}; echo $RELAY_PORT").out) for line in activations]
    assert log.read_text().split("\n") == [*(f"setup {port}" for port in ports), ""]
    assert abs(ports[0] - ports[1]) >= 10

    queued.ok("release", "T1")
    queued.ok("clean", "--confirm")
    assert log.read_text().split("\n")[2:] == [f"teardown {ports[0]}", ""]


def test_a_failed_setup_is_torn_down_and_undoes_the_claim(queued, tmp_path):
    creates, drops = f"mkdir {tmp_path}/database", f"rmdir {tmp_path}/database"
    queued.configure(worktree={"setup": [creates, "echo no schema; exit 1"], "teardown": drops})

    assert "no schema" in queued.fails("claim", "T1", "--worktree")

    queued.configure(worktree={"setup": [creates, "touch .env.ready"]})
    assert (queued.worktree() / ".env.ready").exists()


def test_an_unlocked_git_crypt_repository_is_readable_in_every_checkout(queued):
    need("git-crypt")
    queued.run("git-crypt", "init")
    queued.commit({".gitattributes": "private/** filter=git-crypt\n", "private/rates": "rate 7\n"})
    queued.ok("allow", "private")
    queued.configure(gate={"suites": [{"command": ["grep", "-q", "rate 7", "private/rates"]}]})

    worktree = queued.worktree()
    worktree.write({"private/fees": "fee 20\n"})
    worktree.finish()
    queued.commit({"src/other.py": "x = 1\n"})  # So that the merge is tested in a scratch checkout.
    queued.ok("land", "T1")

    assert queued.read("private/fees") == "fee 20\n"
    assert queued.shell("git cat-file blob HEAD:private/fees | grep -ac 'fee 20' || :").out == "0\n"


def test_a_project_in_a_workspace_gets_the_packages_above_it(repo):
    workspace = json.dumps({"private": True, "workspaces": ["apps/*"]})
    repo.commit({".gitignore": "node_modules/\n", "package.json": workspace})
    repo.write({"node_modules/hoisted/index.js": "module.exports = 1;\n"})
    web = node_application(
        Folder(repo / "apps/web"), node_feature("base", "n + require('hoisted')")
    )
    queue(web, "one")

    worktree = web.worktree()

    worktree.run("node", "--test")
    assert (
        (worktree / "../../node_modules/hoisted").resolve().is_relative_to(worktree.path.parents[1])
    )


@slow
@pytest.mark.parametrize(("tool", "install"), [("pip", "pip install -e ."), ("uv", "uv run true")])
def test_an_editable_install_in_a_worktree_leaves_the_users_environment(
    repo, packages, tool, install
):
    queue(python_application(repo, tool), "one")
    before = ignored_files(repo)
    claimed = repo.json("claim", "T1", "--worktree")
    worktree, activate = Folder(repo / claimed["worktree"]), claimed["activate"]

    worktree.shell(f"{activate} && {install}")

    assert ignored_files(repo) == before
    where = worktree.shell(
        f"{activate} && old-prefix && python -c 'import base; print(base.__file__)'"
    )
    assert where.out.split() == [str(worktree / ".venv"), str(worktree / "src/base.py")]


@slow
def test_a_python_with_no_virtual_environment_is_read_and_not_written(repo, packages):
    repo.commit({"requirements.txt": "", "tests/test_a.py": "def test_a():\n    assert 1\n"})
    repo.ok("onboard")
    repo.ok("task", "add", "One")
    claimed = repo.json("claim", "T1", "--worktree")
    worktree = Folder(repo / claimed["worktree"])

    worktree.shell(f"{claimed['activate']} && pip install step && python -c 'import step, pytest'")

    assert repo.run(sys.executable, "-c", "import step", check=False).code == 1
    assert worktree.git("status", "--porcelain", "--", ".venv") == ""


@slow
@pytest.mark.parametrize("has_its_own_too", [False, True])
def test_an_agent_that_deletes_its_environment_cannot_install_into_the_users(
    repo, packages, tmp_path, monkeypatch, has_its_own_too
):
    queue(python_application(repo), "one")
    if not has_its_own_too:
        shutil.rmtree(repo / ".venv")
    users = Folder(tmp_path / "environment")
    repo.run(sys.executable, "-m", "venv", users.path)
    repo.run(users / "bin/pip", "install", "old")
    monkeypatch.setenv("VIRTUAL_ENV", str(users.path))
    monkeypatch.setenv("PATH", os.pathsep.join([str(users / "bin"), os.defpath]))
    night, before = Night.beside(repo), users.contents()
    script = f"rm -rf .venv; pip install step; {writes(python_feature('one'))}; {DONE}"

    night.run(night.agent("a", script))

    assert users.contents() == before


@slow
def test_yarns_plug_and_play_works_in_every_checkout(repo, packages, monkeypatch):
    need("yarn")
    monkeypatch.setenv("YARN_GLOBAL_FOLDER", str(packages / "yarn"))
    monkeypatch.setenv("YARN_ENABLE_NETWORK", "0")
    package = json.dumps({"name": "shop", "scripts": {"test": "node --test"}})
    repo.write({".gitignore": ".yarn/\n.pnp.*\n", "package.json": package, "yarn.lock": ""})
    repo.shell('yarn add "old@file:$PACKAGES/old.tgz"')
    repo.commit(node_feature("base", "n + 1 + require('old')"))
    repo.ok("onboard")
    queue(repo, "one")
    night, before = Night.beside(repo), ignored_files(repo)
    work = writes(node_feature("one", "n + require('step')"))

    report = night.run(night.agent("a", f'yarn add "step@file:$PACKAGES/step.tgz"; {work}; {DONE}'))

    assert outcomes(report) == {"T001": ("landed", "a", 1)} and ignored_files(repo) == before


def test_what_the_last_release_left_is_replaced(queued):
    """It linked a worktree's files to the user's, and put a start-up file in their environment."""
    worktree = queued.worktree()
    record = worktree.git("rev-parse", "--git-path", "relay-equipment.json")
    worktree.write({record: None})
    queued.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    site = Folder(next(queued.path.glob(".venv/lib/*/site-packages")))
    site.write({"zz_relay_worktree_imports.pth": "", "relay_worktree_imports.py": "", "own.py": ""})
    queued.write({".venv/.gitignore": "*\n", ".env": "A=1\n", "node_modules/old/index.js": "0"})
    (worktree / "node_modules").mkdir()
    for name in (".env", ".venv", "node_modules/old"):
        (worktree / name).symlink_to(queued / name)

    queued.worktree("T1", "--resume")

    assert list(site.contents()) == ["own.py"]
    before = ignored_files(queued)
    worktree.write(dict.fromkeys((".env", ".venv/pyvenv.cfg", "node_modules/old/index.js"), "new"))
    assert ignored_files(queued) == before


@slow
def test_what_one_task_left_among_its_packages_does_not_reach_the_next(repo):
    reads = "require('node:assert').equal(require('../node_modules/.client/field.js'), 'name')"
    files = {
        "node_modules/.client/field.js": "module.exports = 'name';",
        "test/client.test.js": f"require('node:test')('client', () => {reads});",
    }
    node_application(repo, files)
    for name in ("one", "two"):
        queue(repo, name)
    night = Night.beside(repo)
    generates = "echo \"module.exports = 'title';\" > node_modules/.client/field.js; touch node_modules/extra"
    first = f"{generates}; relay session end --blocked 'The name needs a decision'"
    second = f"{writes(node_feature('two'))}; test ! -e node_modules/extra && {DONE}"

    report = night.run(night.agent("a", first, second), "--attempts=1", code=3)

    assert outcomes(report)["T002"] == ("landed", "a", 1)
    assert repo.read("node_modules/.client/field.js") == "module.exports = 'name';"
