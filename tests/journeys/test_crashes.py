"""Stop each writing command at each step. The next command finds the old state or the new."""

import itertools
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from package_stores import package, plant
from support import CRASH, RELAY, Folder, posix_only, without_root_powers

pytestmark = [posix_only, pytest.mark.slow]
# Every step of every command takes minutes, so by default each gets a sample of them.
EVERY_STEP = bool(os.environ.get("RELAY_TESTS_EVERY_STEP"))
STRIDE = 1 if EVERY_STEP else 7
# For the commands that take work out of a checkout or bring it back.
SHORT_STRIDE = 1 if EVERY_STEP else 3


PENDING = "# Log\n\n## 2026-01-01 10:00 | model=a | task=none\n- Summary: Waiting\n"


def finished_on_a_branch(project):
    tree = Folder(Path(project.json("claim", "T2", "--worktree")["worktree"]))
    tree.write({"src/two.py": ""})
    tree.finish(task="T2")
    project.git("worktree", "remove", tree.path)


def claimed(project):
    project.ok("claim", "T1")
    project.write({"src/one.py": ""})


def finished(project):
    claimed(project)
    project.finish()


COMMANDS = {
    "task add": (None, "task add Three"),
    "task drop": (claimed, "task drop T1"),
    "claim": (None, "claim T1 --resume"),
    "release": (claimed, "release T1"),
    "decide": (None, "decide Cents"),
    "archive": (lambda project: project.finish(), "archive --keep 0"),
    "sync": (lambda project: project.write({"docs/rules.md": "Be brief."}), "sync --from docs"),
    "connect": (None, "connect claude git"),
    "session end": (claimed, "session end --done T1 --summary One --next Three"),
    "restructure": (
        lambda project: project.commit({"a.py": "", "b.sh": ""}),
        "restructure --confirm",
    ),
    "land": (finished_on_a_branch, "land T2"),
    "task edit": (None, "task edit T1 --priority high"),
    "task import": (
        lambda project: project.write({"docs/plan.md": "- [ ] Three\n"}),
        "task import docs/plan.md",
    ),
    "note": (claimed, "note Halfway"),
    "park": (claimed, "session end --park --summary Later"),
    "fold": (lambda project: project.commit({".relay/pending/1.md": PENDING}), "sync --fold"),
    "task split": (claimed, "task split T1 Three Four"),
    "reject": (finished, "reject T1 --why No"),
    "eject": (lambda project: project.ok("connect", "git"), "eject --all"),
}


def state(folder):
    """All that a user can see, less what differs from run to run."""
    files = folder.contents(skip=(".git/", ".relay/run/", ".relay/claims/", ".exchange/.tmp/"))
    files = {re.sub(r"relay-bak-.*", "", name): text for name, text in files.items()}
    texts = {
        name: re.sub(rb"\d{4}-\d\d-\d\d[ T:\d]*|T0(0[3-9]|1\d)|Handoff: \w+", b"", text)
        for name, text in files.items()
    }
    if not (folder / ".git").exists() or not texts:
        return texts
    locks = sorted(path.name for path in folder.path.glob(".relay/claims/*.lock"))
    notes = [path.read_text().count("Halfway") for path in folder.path.glob(".relay/run/work/T*")]
    scripts = [os.access(folder / name, os.X_OK) for name in ("verify", ".git/hooks/pre-commit")]
    git = folder.git("log", "--format=%s"), folder.git("status", "--porcelain")
    return texts, locks, sum(notes), scripts, git


def faulted(folder, line, faults=("kill", "full"), stride=STRIDE, restore=lambda: None):
    """Each time, restore the folder and run the command into a fault, until it gets to its end."""
    saved = shutil.copytree(folder.path, folder.path.with_name("saved"), symlinks=True)
    for offset, fault in enumerate(faults):
        for step in itertools.count(1 + min(offset + 1, stride - 1), stride):
            shutil.rmtree(folder.path)
            shutil.copytree(saved, folder.path, symlinks=True)
            restore()
            ran = folder.run(sys.executable, CRASH, fault, str(step), *line.split(), check=False)
            if ran.code == 99:
                break
            assert "Traceback" not in ran.text
            assert "unexpectedly" not in ran.text
            yield


def assert_all_or_nothing(folder, line, repeatable=False):
    old, seen, repeated = state(folder), [], []

    for _ in faulted(folder, line):
        folder.relay("task", "list")
        seen.append(state(folder))
        if seen[-1] == old or repeatable:
            folder.ok(*line.split())
            repeated.append(state(folder))

    new = state(folder)
    assert new != old
    assert seen
    assert [one for one in seen if one not in (old, new)] == []
    assert [one for one in repeated if one != new] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_or_a_full_disk_leaves_the_old_state_or_the_new(project, name):
    prepare, line = COMMANDS[name]
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two")
    (prepare or id)(project)

    assert_all_or_nothing(
        project, line, repeatable=name in ("session end", "land", "claim", "park")
    )


def test_setting_up_is_all_or_nothing(folder):
    assert_all_or_nothing(folder, "init --preset minimal")


def test_onboarding_is_all_or_nothing(repo):
    repo.commit({"AGENTS.md": "Be brief.\n"})

    assert_all_or_nothing(repo, "onboard", repeatable=True)


def test_work_that_was_half_cleared_away_stays_parked_whole(project):
    project.ok("task", "add", "One")
    claimed(project)
    project.write({"src/two.py": ""})
    line = "session end --task T1 --park --clean --summary Later"

    for _ in faulted(project, line, ["kill"], stride=SHORT_STRIDE):
        project.ok(*line.split())
        saved = project.git("diff", "--name-only", "relay/parked/T001^", "relay/parked/T001")
        assert (saved.split(), project.dirty) == (["src/one.py", "src/two.py"], [])
        assert project.read("LOG.md").count("Later") == 1


@pytest.mark.parametrize("parks", [False, True])
def test_a_killed_approval_can_be_repeated(project, parks):
    project.configure(protectedPaths=["src/one.py"])
    project.ok("task", "add", "One")
    claimed(project)
    assert project.done().code == 3
    if parks:
        project.park("--clean")
    outcomes = set()

    for _ in faulted(project, "approve T1", stride=SHORT_STRIDE):
        outcomes.add(status := project.status())
        if status != "done":
            project.ok("approve", "T1", typed="y\n")
        assert (project.status(), project.dirty) == ("done", [])
        assert "src/one.py" in project.committed()
        assert project.read("LOG.md").count("task=T001 done") == 1

    assert len(outcomes) == 2


def test_a_killed_clean_loses_nothing_and_can_be_repeated(project):
    project.ok("task", "add", "One")
    project.append(".gitignore", "*.local\n")
    project.commit()
    tree = project.worktree()
    tree.write({"src/one.py": "", "src/my.local": "mine"})
    tree.ok("note", "Halfway")
    tree.finish()
    project.ok("land", "T1")
    snapshot = project.git("rev-parse", "refs/relay/notes/T001")
    worktrees = shutil.copytree(tree.path.parent, project / "../worktrees", symlinks=True)

    def restore():
        shutil.copytree(worktrees, tree.path.parent, symlinks=True, dirs_exist_ok=True)

    for _ in faulted(project, "clean --confirm", stride=SHORT_STRIDE, restore=restore):
        assert project.json("clean", "--confirm")["kept"] == {}
        assert [path.read_text() for path in project.path.rglob("my.local")] == ["mine"]
        assert project.git("for-each-ref", "--contains", snapshot, "refs/relay/trash")
        assert (project.git("branch"), tree.path.exists()) == ("* main", False)


def test_a_killed_board_leaves_the_old_page_or_the_new(project):
    project.ok("board", "--output", "board.html")
    old = project.read("board.html")
    project.ok("task", "add", "Brand new")
    pages = []

    for _ in faulted(project, "board --output board.html", stride=1):
        pages.append(project.read("board.html"))
        project.ok("board", "--output", "board.html")
        assert "Brand new" in project.read("board.html")

    assert set(pages) == {old}


def test_a_killed_withdrawal_leaves_store_and_index_in_agreement(folder, monkeypatch):
    monkeypatch.setenv("HANDOFF_STORE", str(folder / "store"))
    plant(Folder(folder / "store"), "lib/a", "1.0.0")
    assert folder.json("pkg", "search")["total"] == 1
    line, faults = "pkg withdraw lib/a@1.0.0 --reason Broken", 0

    for _ in faulted(folder, line, stride=1):
        faults += 1
        assert folder.json("pkg", "search")["total"] == 1
        folder.ok(*line.split())
        assert folder.json("pkg", "search")["total"] == 0
        assert folder.json("pkg", "pull", "lib/a@1.0.0")["pulled"] == ["lib/a@1.0.0"]

    assert faults == 4


def test_a_killed_publish_leaves_a_sound_store(folder, monkeypatch):
    monkeypatch.setenv("HANDOFF_STORE", str(folder / "store"))
    folder.write({f"source/{name}": text for name, text in package("lib/a").items()})
    assert folder.json("pkg", "search")["total"] == 0

    for _ in faulted(folder, "pkg publish source", ["kill"], stride=1):
        if not folder.json("pkg", "search")["total"]:
            folder.ok("pkg", "publish", "source")
        assert folder.json("pkg", "pull", "lib/a", "--path", "a.txt")["content"] == "lib/a 1.0.0"


def test_a_killed_pull_leaves_a_sound_workspace(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HANDOFF_STORE", str(tmp_path / "store"))
    for version in ("1.0.0", "2.0.0"):
        plant(Folder(tmp_path / "store"), "lib/dep", version)
        plant(
            Folder(tmp_path / "store"),
            "lib/a",
            version,
            deps=[{"id": "lib/dep", "version": version}],
        )
    folder.ok("pkg", "pull", "lib/a@1.0.0")
    old, seen = state(folder), []

    for _ in faulted(folder, "pkg pull lib/a", ["kill"]):
        folder.ok("pkg", "pull")
        seen.append(state(folder))

    assert {one == old for one in seen} == {True, False}
    assert [one for one in seen if one not in (old, state(folder))] == []


def test_a_read_only_folder_names_the_cause_and_still_gives_a_briefing(project):
    project.ok("task", "add", "One")
    before = project.contents()
    project.run("chmod", "-R", "a-w", ".")

    refusal = project.run(*without_root_powers(), RELAY, "task", "add", "Two", check=False)
    briefing = project.run(*without_root_powers(), RELAY, "session", "start")

    project.run("chmod", "-R", "u+w", ".")
    assert "Permission denied" in refusal.err
    assert "T001" in briefing.out
    assert project.contents() == before
