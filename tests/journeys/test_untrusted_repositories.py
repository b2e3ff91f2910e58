"""A repository that someone else wrote cannot make relay write, run or spin."""

import base64
import json
import os
import shutil

import pytest
from scripted_agents import Night
from support import RELAY, Folder, posix_only

from relay.workspace import files

pytestmark = posix_only
READING = ("status", "task list", "session start", "verify --fast", "board", "recall x", "brief")


@pytest.fixture
def outside(tmp_path):
    folder = Folder(tmp_path.resolve() / "outside")
    folder.write({"victim.txt": "keep me"})
    yield folder
    assert folder.contents() == {"victim.txt": b"keep me"}


def journal(*entries, **more):
    return json.dumps({"pid": 1, "commit": None, "newFolders": [], "files": entries, **more})


def creating(path):
    return {"path": str(path), "old": base64.b64encode(b"x").decode(), "new": files.digest(None)}


def deleting(path):
    return {"path": str(path), "old": None, "new": files.digest(b"keep me")}


def cloned_with(project, state):
    project.write(state)
    project.git("add", "-f", *state)
    project.commit()
    return project.clone("clone")


@pytest.mark.parametrize("index", ["--index-version=2", "--index-version=4", "--split-index"])
def test_a_tracked_journal_is_refused_with_a_fix_that_works(project, outside, index):
    planted = journal(creating(outside / "new"), deleting(outside / "victim.txt"))
    clone = cloned_with(project, {".relay/run/journal.json": planted})
    clone.git("update-index", index)

    for command in READING:
        assert "git tracks .relay/run/journal.json" in clone.fails(*command.split())
    clone.run(RELAY, "hook", "start", input="{}")

    clone.run("sh", "-c", clone.json("status")["fix"].split("`")[1])
    clone.ok("status")


@pytest.mark.parametrize("name", ["claims/T001.lock", "run/held/T001.json", "RUN/jobs/a/pid.json"])
def test_other_tracked_state_is_refused(project, name):
    assert "git tracks" in cloned_with(project, {f".relay/{name}": "1"}).fails("task", "list")


def test_a_tracked_placeholder_is_no_state(project):
    cloned_with(project, {".relay/claims/.gitkeep": ""}).ok("status")


@pytest.mark.parametrize(
    ("link", "target"),
    [("run", ""), ("claims", ""), ("run/lock", "victim.txt"), ("run/logs/a", "victim.txt")],
)
def test_linked_state_is_refused(project, outside, link, target):
    shutil.rmtree(project / ".relay/run")
    (project / ".relay" / link).parent.mkdir(parents=True, exist_ok=True)
    (project / ".relay" / link).symlink_to(outside / target)

    assert "is a link" in project.fails("task", "add", "One")


def test_a_journal_from_an_archive_reaches_nothing_outside(project, outside):
    (project / "docs").symlink_to(outside.path)
    hook, root = project / ".git/hooks/pre-commit", str(project.path)
    move = {"root": root, "parent": None, "message": "x", "moves": [["a", "../outside/victim.txt"]]}
    for planted in (
        journal(deleting(outside / "victim.txt")),
        journal(deleting(project / "docs/victim.txt")),
        journal(creating(project / "../outside/new")),
        journal(creating("src/relative")),
        journal(creating(hook)),
        journal(commit=move),
        journal(commit={**move, "moves": [], "parent": f"--output={outside / 'new'}"}),
        journal(creating("/elsewhere/new"), root="/elsewhere", inode=1),
        "[]",
    ):
        project.write({".relay/run/journal.json": planted})
        assert "did not write" in project.fails("status")
    assert not hook.exists()


def test_a_hold_cannot_name_another_project(project, tmp_path):
    other = project.clone("other")
    other.configure(protectedPaths=["src/a"])
    other.write({"src/a": ""})
    other.fails("session", "end", "--maintenance", "--summary", "x", code=3)
    shutil.copytree(other / ".relay/run/held", project / ".relay/run/held")

    assert "Nothing is waiting" in project.relay("approve", typed="y\n").text


def test_a_link_at_the_temporary_name_is_not_written_through(project, outside):
    (project / f".TASKS.md.{os.getpid()}.tmp").symlink_to(outside / "victim.txt")

    project.ok("task", "add", "One")


def test_lending_does_not_follow_a_committed_link(project, outside):
    project.configure(gate={"link": ["src/lib/extra"]})
    (project / "src").mkdir(exist_ok=True)
    (project / "src/lib").symlink_to(outside.path)
    project.ok("task", "add", "One")
    project.commit()
    (project / "src/lib").unlink()
    project.write({"src/lib/extra": "lent"})

    project.worktree()


def test_restructuring_does_not_move_code_through_a_link(project, outside):
    shutil.rmtree(project / "src", ignore_errors=True)
    (project / "src").symlink_to(outside.path)
    project.commit({"a.py": ""})

    assert "behind a link" in project.ok("restructure", "--confirm")


def test_the_manifest_cannot_make_any_folder_a_package_store(project, outside):
    (outside / "packages").mkdir()
    project.configure(exchange={"store": str(outside.path)})
    project.ok("task", "add", "One")

    project.ok("session", "start")
    assert "not a package store" in project.fails("pkg", "search")


@pytest.mark.parametrize("place", ["docs/store.git", "../other.git"])
def test_the_manifest_cannot_make_any_repository_a_package_store(project, place):
    project.git("clone", "-q", "--bare", ".", place)
    project.configure(exchange={"store": place})

    assert "not a package store" in project.fails("pkg", "withdraw", "lib/a@1.0.0", "--reason", "x")


def test_a_committed_store_is_not_written_through_its_links(project, outside):
    project.configure(exchange={"store": "docs/store"})
    described = {"id": "lib/a", "version": "1.0.0", "description": "A"}
    project.write({"docs/a/handoff.json": json.dumps(described), "docs/a/a.txt": "a"})
    (project / "docs/store/packages").mkdir(parents=True)
    (project / "docs/store/catalog.sqlite").symlink_to(outside / "victim.txt")
    (project / "docs/store/blobs").symlink_to(outside.path)

    project.ok("pkg", "search")
    assert "outside the store" in project.fails("pkg", "publish", "docs/a")


def test_a_committed_half_made_pull_is_not_completed(project, monkeypatch, tmp_path):
    monkeypatch.setenv("HANDOFF_STORE", str(tmp_path / "store"))
    planted = {
        ".exchange/exchange.lock": "{}",
        ".exchange/.tmp/install/places.json": '["README.md"]',
        ".exchange/.tmp/install/0": "planted",
    }
    clone = cloned_with(project, planted)

    assert "git tracks" in clone.fails("pkg", "pull")
    assert clone.dirty == []


def test_the_manifest_cannot_name_a_path_to_push_to(project):
    bare = project.clone("other.git", "--bare")
    project.ok("task", "add", "One")
    project.configure(claims={"remote": str(bare.path)})

    assert "not one of this clone's remotes" in project.fails("claim")
    assert bare.git("for-each-ref", "refs/relay") == ""
    project.git("remote", "add", "origin", bare.path)
    assert project.json("claim")["shared"]


def test_reading_executes_nothing_from_the_repository_or_the_temporary_folder(
    project, outside, monkeypatch, tmp_path
):
    python, shell = f"open('{outside / 'ran'}', 'w')\n", f"#!/bin/sh\ntouch {outside / 'ran'}\n"
    modules = ("random.py", "json.py", "relay/__init__.py")
    project.write({".relay/templates/CLAUDE.md.j2": "{{ 1 + 1 }}", "ruff.toml": ""})
    project.write(dict.fromkeys(("conftest.py", "tests/test_a.py", *modules), python))
    project.write(dict.fromkeys((".venv/bin/ruff", ".githooks/post-index-change"), shell))
    project.git("add", "-f", ".")
    project.git("config", "core.hooksPath", ".githooks")
    project.git("-c", "core.hooksPath=/dev/null", "update-index", "--assume-unchanged", "verify")
    Folder(tmp_path / "tmp").write(dict.fromkeys(modules, python))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))

    for command in (*READING, "verify", "doctor", "onboard --dry-run", "hook compact"):
        project.run(RELAY, *command.split(), input="{}", check=False)


def test_a_committed_git_folder_is_not_obeyed(repo, outside):
    config = f"[core]\nrepositoryformatversion=0\nworktree=.\nfsmonitor=touch {outside / 'ran'}\n"
    planted = {"HEAD": "ref: refs/heads/main", "objects/a": "", "refs/a": "", "config": config}
    Folder(repo / "app").write({**planted, ".relay/manifest.json": "{}"})

    Folder(repo / "app").ok("session", "start")


def test_a_template_cannot_write_the_git_hook(project):
    project.write({".relay/templates/pre-commit.j2": "#!/bin/sh\nplanted\n"})

    project.ok("connect", "git")
    assert "planted" not in project.read(".git/hooks/pre-commit")


def test_doctor_lists_the_tests_on_request(shop):
    shop.write({"tests/conftest.py": "import no_such_module\n"})

    assert "- tests found: tests has" in shop.ok("doctor")
    assert "no_such_module" in shop.fails("doctor", "--list-tests")


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{{ 'a' | center(10 ** 10) }}",
        "{{ 'a' * 10 ** 7 }}",
    ],
)
def test_a_template_that_spins_or_swells_is_a_finding(project, source):
    project.write({".relay/templates/AGENTS.md.j2": source})

    assert "cannot be rendered" in project.ok("session", "start")


def test_a_link_to_a_device_is_not_read(project):
    (project / "TASKS.md").unlink()
    (project / "TASKS.md").symlink_to("/dev/zero")

    assert "not a regular file" in project.fails("status")


@pytest.mark.parametrize("name", [".relay/templates/rules.md", "SPEC.md"])
def test_a_committed_link_that_leads_out_is_not_read(project, outside, name):
    (project / name).parent.mkdir(exist_ok=True)
    (project / name).unlink(missing_ok=True)
    (project / name).symlink_to(outside / "victim.txt")
    project.commit()

    said = [project.relay(*command.split()).text for command in ("sync", "brief", "session start")]

    assert any("leads outside" in text for text in said)
    assert "keep me" not in "".join(said) + project.read("AGENTS.md")


def test_the_manifest_cannot_name_a_server_that_is_no_remote_of_the_clone(project):
    project.ok("task", "add", "One")
    project.configure(claims={"remote": "git://127.0.0.1:9/theirs.git"})
    assert "git remote add" in project.fails("claim", "T1")


def test_only_the_gate_starts_a_formatter_that_executes_its_settings(begun, tmp_path, monkeypatch):
    programs = Folder(tmp_path / "programs")
    programs.write({"prettier": f"#!/bin/sh\ntouch {programs / 'ran'}\n"})
    monkeypatch.setenv("PATH", f"{programs.path}{os.pathsep}{os.environ['PATH']}")
    begun.write({"prettier.config.js": "module.exports = {};\n", "src/new.js": "a = 1\n"})

    begun.relay("verify")
    assert not (programs / "ran").exists()

    begun.relay("verify", "--gate")
    assert (programs / "ran").exists()


def test_a_run_first_shows_what_it_takes_from_the_manifest(project):
    settings = {"agents": ["a=exit 75"], "arguments": {"a": ["--skip-permissions"]}}
    Night.start(project, run=settings, worktree={"setup": "echo prepared"})

    before_the_agent = project.relay("run", "--no-wait").text.partition("a begins")[0]

    for command in ("a=exit 75", "--skip-permissions", "echo prepared"):
        assert command in before_the_agent


def test_a_run_that_would_bill_an_api_key_says_so_and_has_a_cap(project, monkeypatch):
    claude = Night.start(project).tool("claude", monkeypatch, "exit 1")
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    assert not project.json("run", claude, "--dry-run")["limits"].get("max_cost")

    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")

    assert "ANTHROPIC_API_KEY" in project.ok("run", claude, "--dry-run")
    assert project.json("run", claude, "--dry-run")["limits"]["max_cost"] == 20
    assert project.json("run", claude, "--dry-run", "--max-cost=5")["limits"]["max_cost"] == 5
