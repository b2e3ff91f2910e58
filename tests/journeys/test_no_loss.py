"""Whatever deletes or overwrites first shows that the content is kept, or saves it."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import RELAY, TOKEN, Folder, posix_only

pytestmark = posix_only
LONG_NAME = "n" * 250


@pytest.fixture
def stocked(folder):
    """A project with some committed files and one task."""

    def steps(project):
        project.ok("init", "--preset", "minimal")
        project.ok("task", "add", "One")
        project.append(".gitignore", "*.local\n")
        project.commit({"src/a.py": "a = 1\n", "src/logo.bin": b"\0one"})

    return folder.set_up_once("stocked", steps)


def trash_in(said):
    return Folder(Path(re.search(r"days in (\S+), as git has no copy", said)[1]))


def collect_garbage(project):
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")


def hide(folder, flag, text="a = 'mine'\n"):
    folder.git("update-index", flag, "src/a.py")
    folder.write({"src/a.py": text})


def stage_only(folder, name="src/a.py"):
    committed = folder.read(name)
    folder.append(name, "staged\n")
    folder.git("add", name)
    folder.write({name: committed})


def against_main(ours, theirs):
    def steps(tree):
        tree.commit(ours)
        Folder(tree / "../../shop").commit(theirs)

    return steps


def committed(step):
    return lambda tree: (step(tree), tree.commit())


def edit_and_commit(tree):
    tree.commit({"src/a.py": "a = 2\n"})


def prose(tree):
    tree.append("TASKS.md", "\nMy plan.\n")


UNMERGED_WORK = {
    "prose": prose,
    "committed prose": committed(prose),
    "a committed task": committed(lambda tree: tree.ok("task", "add", "Two")),
    "a committed decision": committed(lambda tree: tree.ok("decide", "Cents")),
    "a link": lambda tree: (tree / "src/link").symlink_to("a.py"),
    "skip-worktree": lambda tree: hide(tree, "--skip-worktree"),
    "assume-unchanged": lambda tree: hide(tree, "--assume-unchanged"),
    "staged only": stage_only,
    "staged prose": lambda tree: stage_only(tree, "TASKS.md"),
    "a binary conflict": against_main({"src/logo.bin": b"\0two"}, {"src/logo.bin": b"\0three"}),
    "a deletion against an edit": against_main({"src/a.py": None}, {"src/a.py": "a = 3\n"}),
    "a bisection": lambda tree: tree.git("bisect", "start", "HEAD", "HEAD~1", "--"),
    "a detached commit": lambda tree: (
        tree.git("checkout", "-q", "--detach"),
        edit_and_commit(tree),
    ),
    "a lock": lambda tree: tree.git("worktree", "lock", "."),
    "a rebase": lambda tree: tree.git("-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD"),
}


@pytest.mark.parametrize("kind", UNMERGED_WORK)
def test_clean_keeps_a_worktree_with(stocked, kind):
    tree = stocked.worktree()
    stocked.ok("release", "T1")
    UNMERGED_WORK[kind](tree)
    before = tree.contents(), stocked.git("rev-parse", "relay/T001")

    cleaned = stocked.json("clean", "--confirm")

    assert (cleaned["removable"], list(cleaned["kept"])) == ([], [f"worktree {tree.path}"])
    assert (tree.contents(), stocked.git("rev-parse", "relay/T001")) == before


def test_clean_sees_commits_outside_the_projects_folder(repo):
    repo.commit({"app/src/a.py": ""})
    project = Folder(repo / "app")
    project.ok("onboard")
    project.ok("task", "add", "One")
    project.worktree().write({"../README.md": "Mine"})
    project.ok("release", "T1")

    assert "uncommitted work: README.md" in project.ok("clean", "--confirm")
    Folder(repo / "../shop.worktrees/T001").git("commit", "-qm", "Mine", "README.md")
    assert "unmerged commits" in project.ok("clean", "--confirm")


def test_clean_saves_ignored_files_and_every_commit_for_30_days(stocked):
    stocked.write({".env": "A=1"})
    tree = stocked.worktree()
    tree.commit({"src/tried.py": "abandoned"})
    abandoned = tree.head
    tree.git("reset", "-q", "--hard", "HEAD^")
    tree.write({"src/b.py": "", "src/my.local": "mine"})
    tree.finish()
    tip = tree.head
    stocked.git("merge", "-q", "--squash", "relay/T001")
    stocked.commit()

    said = stocked.ok("clean", "--confirm")
    collect_garbage(stocked)

    assert not tree.path.exists()
    assert trash_in(said).contents() == {"T001/src/my.local": b"mine"}
    stocked.run("sh", "-c", re.search(r"`(git branch .*?)`", said)[1])
    assert stocked.git("rev-parse", "NAME") == tip
    assert stocked.git("show", f"{abandoned}:src/tried.py") == "abandoned"


@pytest.mark.parametrize(("days", "removable"), [(29, 0), (31, 2)])
def test_the_trash_is_emptied_only_after_30_days(stocked, monkeypatch, days, removable):
    stocked.worktree().write({"src/my.local": "mine"})
    stocked.ok("release", "T1")
    trash = trash_in(stocked.ok("clean", "--confirm"))
    then = trash.path.stat().st_mtime + days * 24 * 60 * 60
    monkeypatch.setattr("time.time", lambda: then)

    assert len(stocked.json("clean", "--confirm")["removable"]) == removable
    assert trash.path.exists() == bool(stocked.git("for-each-ref", "refs/relay")) == (not removable)


def test_clean_in_a_copy_leaves_the_originals_worktrees(stocked):
    tree = stocked.worktree()
    stocked.ok("release", "T1")
    stocked.run("cp", "-a", ".", "../copy")

    Folder(stocked / "../copy").ok("clean", "--confirm")
    assert tree.git("branch", "--show-current") == "relay/T001"


def test_clean_saves_a_nested_repository_whole(stocked):
    tree = stocked.worktree()
    stocked.ok("release", "T1")
    for checkout in (stocked, tree):
        checkout.git("clone", "-q", stocked.path, "src/inner.local")
    Folder(tree / "src/inner.local").commit(message="Mine")

    saved = Folder(trash_in(stocked.ok("clean", "--confirm")) / "T001/src/inner.local")
    assert (saved.git("log", "-1", "--format=%s"), saved.dirty) == ("Mine", [])


def test_clean_keeps_what_git_cannot_read(stocked):
    tree = stocked.worktree()
    stocked.ok("release", "T1")
    stocked.write({".git/worktrees/T001/index": "damaged"})

    assert (
        "git ls-files failed" in stocked.json("clean", "--confirm")["kept"][f"worktree {tree.path}"]
    )


def test_a_parked_branch_that_is_checked_out_is_neither_deleted_nor_moved(stocked):
    stocked.ok("claim")
    stocked.write({"src/b.py": "first"})
    stocked.park("--clean")
    stocked.git("checkout", "-q", "relay/parked/T001")
    assert "it is checked out" in stocked.ok("clean", "--confirm")

    stocked.write({"src/b.py": "second"})
    said = stocked.park("--clean", "--task", "T1")

    assert (stocked.read("src/b.py"), stocked.dirty) == ("first", [])
    stocked.run("sh", "-c", re.search(r"`(git cherry-pick .*?)`", said)[1])
    assert stocked.read("src/b.py") == "second"


def test_an_earlier_park_is_named_and_keeps_the_branch(stocked):
    for name in ("first", "second"):
        stocked.ok("claim", "T1")
        stocked.write({f"src/{name}.py": name})
        said = stocked.park("--clean")
    stocked.commit({"src/second.py": "second"})

    assert "unmerged work" in stocked.ok("clean", "--confirm")
    stocked.run("sh", "-c", re.search(r"earlier park.*`(.*?)`", said)[1])
    assert stocked.read("src/first.py") == "first"


def test_parking_never_overwrites_what_another_clone_parked(stocked):
    stocked.configure(claims={"remote": "origin"})
    server = stocked.clone("server.git", "--bare")
    ours, theirs = server.clone("ours"), server.clone("theirs")
    for clone in (ours, theirs, ours):
        clone.write({f"src/{clone.path.name}.py": os.urandom(4).hex()})
        assert "It is pushed" in clone.park("--task", "T1", "--summary", os.urandom(4).hex())

    assert server.git("log", "--format=%s", "relay/parked/T001").count("Unfinished") == 3


def test_parking_pushes_no_commit_that_holds_a_secret(stocked):
    stocked.configure(claims={"remote": "origin"})
    server = stocked.clone("server.git", "--bare")
    clone = server.clone("ours")
    clone.ok("claim")
    clone.commit({"src/key.py": TOKEN})
    clone.write({"src/b.py": ""})

    assert "not pushed" in clone.park()
    assert server.git("branch", "--list", "relay/*") == ""


def test_clearing_takes_away_exactly_what_was_parked(stocked):
    stocked.commit(
        {
            "src/was_file": "file",
            "src/was_folder/a": "inner",
            "src/gone": "gone",
            f"src/{LONG_NAME}": "",
        }
    )
    before = stocked.contents(skip=(".git/", ".relay/", "LOG", "TASKS"))
    stocked.ok("claim")
    stocked.write({"src/was_file": None, "src/was_folder/a": None, "src/gone": None})
    (stocked / "src/was_folder").rmdir()
    stocked.write({"src/was_file/b": "b", "src/was_folder": "c", "src/logo.bin": b"\0two"})
    (stocked / "src/link").symlink_to("./a.py")
    stocked.write({f"src/{LONG_NAME}": "edited"})

    said = stocked.park("--clean")

    assert "cleared from the working tree." in said
    assert "Saved for" not in said
    assert (stocked.contents(skip=(".git/", ".relay/", "LOG", "TASKS")), stocked.dirty) == (
        before,
        [],
    )


def test_clearing_leaves_a_clean_status_where_git_converts_line_ends(stocked):
    stocked.git("config", "core.autocrlf", "true")
    os.utime(stocked / "src/a.py", (1, 1))
    stocked.git("status")
    stocked.ok("claim")
    stocked.append("src/a.py", "b = 2\n")

    stocked.park("--clean")
    assert stocked.dirty == []


def untrack(project):
    project.git("rm", "-q", "--cached", "src/a.py")
    project.append(".git/info/exclude", "a.py\n")
    project.write({"src/a.py": "mine"})


def folder_for_a_file(project):
    project.write({"src/a.py": None})
    project.write({"src/a.py/notes.local": "mine"})


def edit_in_a_hook(project):
    project.write({"src/a.py": "early"})
    project.hook("pre-commit", "printf mine > src/a.py")


@pytest.mark.parametrize(
    ("step", "path", "reason"),
    [
        (untrack, "src/a.py", "taken out of git"),
        (folder_for_a_file, "src/a.py/notes.local", "stands in its place"),
        (edit_in_a_hook, "src/a.py", "edited meanwhile"),
        (lambda project: hide(project, "--skip-worktree", "mine"), "src/a.py", "hidden from git"),
        (lambda project: project.write({"src/a.py": f"mine {TOKEN}"}), "src/a.py", "as secrets"),
    ],
)
def test_clearing_leaves_what_was_not_parked_and_says_why(stocked, step, path, reason):
    stocked.ok("claim")
    stocked.write({"src/b.py": ""})
    step(stocked)

    assert reason in stocked.park("--clean")
    assert stocked.read(path).startswith("mine")
    assert not (stocked / "src/b.py").exists()


def test_clearing_saves_what_a_filter_keeps_out_of_git(stocked):
    stocked.git("config", "filter.strip.clean", "grep -v output")
    stocked.write({".git/info/attributes": "*.nb filter=strip\n"})
    stocked.ok("claim")
    stocked.write({"src/a.nb": "code\noutput\n"})

    assert trash_in(stocked.park("--clean")).read("src/a.nb") == "code\noutput\n"


@pytest.mark.parametrize("flags", [("--park", "--clean"), ("--done", "T1")])
def test_a_version_that_only_the_index_has_is_kept(stocked, flags):
    stocked.ok("claim")
    stocked.write({"src/a.py": "staged"})
    stocked.git("add", "src/a.py")
    stocked.write({"src/a.py": "later"})

    said = stocked.ok("session", "end", "--summary", "x", *flags)
    collect_garbage(stocked)

    commit = re.search(r"in the commit (\w+)", said)[1]
    assert (stocked.git("show", f"{commit}:src/a.py"), stocked.dirty) == ("staged", [])


@pytest.mark.parametrize("has_git", [True, False])
def test_eject_saves_what_was_never_committed(folder, has_git):
    if has_git:
        folder.git("init", "-q")
    folder.ok("onboard")
    folder.append("SPEC.md", "Ten pages\n")
    folder.write({".relay/templates/rules.md": "Be brief.", ".relay/archive/.DS_Store": b"\0\xff"})
    folder.ok("note", "Floats lose cents", "--dead-end")

    trash = trash_in(folder.ok("eject", "--all"))

    assert "Ten pages" in trash.read("SPEC.md")
    assert trash.read(".relay/templates/rules.md") == "Be brief."
    assert "Floats lose cents" in trash.read("notes-not-in-the-log.md")
    assert (trash / "START.md").exists() != has_git


def test_eject_leaves_what_a_link_leads_to_and_saves_an_edited_hook(stocked):
    stocked.ok("connect", "git")
    stocked.append(".git/hooks/pre-commit", "my-linter\n")
    (stocked / ".relay/templates").symlink_to("../src")

    assert "my-linter" in trash_in(stocked.ok("eject", "--all")).read("git-hooks/pre-commit")
    assert stocked.read("src/a.py") == "a = 1\n"


def test_shared_templates_replace_no_uncommitted_text_unsaved(stocked):
    team = Folder(stocked / "../team")
    team.write({"rules.md": "Theirs", "CLAUDE.md.j2": "Dropped later"})
    stocked.write({".relay/templates/rules.md": "Mine"})
    assert trash_in(stocked.ok("sync", "--from", team.path)).contents() == {
        ".relay/templates/rules.md": b"Mine"
    }

    stocked.append(".relay/templates/CLAUDE.md.j2", " and mine")
    team.write({"CLAUDE.md.j2": None})
    assert "and mine" in trash_in(stocked.ok("sync")).read(".relay/templates/CLAUDE.md.j2")


@pytest.mark.parametrize(
    ("arriving", "step"),
    [
        ("src/my.local", lambda main: main.write({"src/my.local": "mine"})),
        ("src/my.local", lambda main: main.write({"src/my.local/inner": "mine"})),
        ("src/my.local/inner", lambda main: main.write({"src/my.local": "mine"})),
        ("src/a.py", lambda main: hide(main, "--skip-worktree")),
        ("src/a.py", stage_only),
    ],
)
def test_landing_overwrites_nothing_ignored_hidden_or_staged(stocked, arriving, step):
    tree = stocked.worktree()
    tree.edit(".gitignore", "*.local", "")
    tree.write({arriving: "theirs"})
    tree.finish()
    step(stocked)
    before = stocked.head, stocked.contents(), stocked.dirty

    assert "overwrit" in stocked.fails("land", "T1")
    assert (stocked.head, stocked.contents(), stocked.dirty) == before


def test_shared_templates_leave_what_a_link_leads_to(stocked):
    Folder(stocked / "../team").write({"rules.md": "Theirs"})
    (stocked / ".relay/templates").mkdir()
    (stocked / ".relay/templates/rules.md").symlink_to("../../src/a.py")

    assert "is a link" in stocked.ok("sync", "--from", "../team")
    assert stocked.read("src/a.py") == "a = 1\n"


def test_landing_does_not_replace_a_submodule_that_is_checked_out(stocked):
    stocked.add_submodule("src/lib", {"v": "1"})
    tree = stocked.worktree()
    tree.git("rm", "-q", "--cached", "src/lib")
    shutil.rmtree(tree / "src/lib")
    tree.commit({"src/lib": "a file now"})
    tree.finish()
    stocked.write({"src/lib/v": "mine"})

    assert "overwrite src/lib" in stocked.fails("land", "T1")
    assert stocked.read("src/lib/v") == "mine"


def test_landing_keeps_repeated_prose_and_a_copied_task(stocked):
    fenced = "Test:\n\n```sh\nmake test\n```\n\n"
    release = "Release:\n\n```sh\nmake migrate\nmake test\n```\n\n"
    stocked.edit("TASKS.md", "## In progress", f"{fenced}## In progress")
    stocked.ok("task", "add", "Two")
    stocked.commit()
    tree = stocked.worktree()
    tree.edit("TASKS.md", "## In progress", f"{release}## In progress")
    tree.finish()
    stocked.edit("TASKS.md", "- [ ] T002 Two\n", "- [ ] T002 Two\n- [ ] T002 Two\n  Notes: Mine\n")

    stocked.ok("land", "T1")

    assert f"{fenced}{release}## In progress" in stocked.read("TASKS.md")
    assert "Notes: Mine" in stocked.read("TASKS.md")


@pytest.fixture
def parked_while_held(stocked):
    stocked.configure(protectedPaths=["src/a.py"])
    stocked.ok("claim")
    stocked.write({"src/a.py": "a = 2\n", "src/new.py": "new"})
    assert stocked.done().code == 3
    stocked.park("--clean")
    return stocked


def test_approving_parked_work_commits_nothing_that_came_later(parked_while_held):
    project = parked_while_held
    project.ok("decide", "Cents")
    project.write({"src/later.py": ""})
    project.append("verify", "# later\n")

    project.ok("approve", "T1", typed="y\n")

    assert project.committed() == {"src/a.py", "src/new.py", "TASKS.md", "LOG.md"}
    assert project.dirty == [" M DECISIONS.md", " M verify", "?? src/later.py"]


@pytest.mark.parametrize(
    "step",
    [
        lambda project: project.write({"src/new.py": "mine"}),
        lambda project: project.write({"src/a.py": "mine"}),
        lambda project: (
            project.append(".git/info/exclude", "new.py\n"),
            project.write({"src/new.py": "mine"}),
        ),
        lambda project: ((project / "src/a.py").chmod(0o755), project.commit()),
    ],
)
def test_approving_parked_work_leaves_later_edits_to_its_files_alone(parked_while_held, step):
    project = parked_while_held
    step(project)
    edited = {name: text for name, text in project.contents().items() if text == b"mine"}

    project.ok("approve", "T1", typed="y\n")

    assert project.git("show", "HEAD:src/a.py", "HEAD:src/new.py") == "a = 2\nnew"
    assert edited.items() <= project.contents().items()


def test_approving_parked_work_shows_a_later_commit_to_a_held_file(stocked):
    stocked.configure(protectedPaths=["src/a.py"])
    stocked.ok("claim")
    stocked.commit({"src/a.py": "shown"})
    stocked.write({"src/b.py": ""})
    assert stocked.done().code == 3
    stocked.park("--clean")
    stocked.commit({"src/a.py": "never shown"})

    asked = stocked.relay("approve", "T1", typed="n\n")

    assert (asked.code, "+never shown" in asked.err) == (1, True)


def test_an_approval_does_not_grow_when_head_moves_during_it(stocked):
    once = "test -f ../go || exit 0; rm ../go; git commit -q --allow-empty -m Meanwhile"
    stocked.configure(
        protectedPaths=["src/a.py"],
        gate={"suites": [{"command": ["sh", "-c", f"{once}; touch src/late.py"]}]},
    )
    stocked.ok("claim")
    stocked.write({"src/a.py": "a = 2\n"})
    assert stocked.done("--all").code == 3
    stocked.write({"../go": ""})
    stocked.run("rm", "-r", ".relay/run/jobs")

    stocked.ok("approve", "T1", typed="y\n")

    assert stocked.git("log", "-1", "--format=%s", "HEAD^") == "Meanwhile"
    assert stocked.committed() == {"src/a.py", "TASKS.md", "LOG.md"}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["note Halfway", "session end --park --clean --summary Later"])
def test_a_gigabyte_is_named_left_in_place_and_never_held_in_memory(begun, command):
    with (begun / "src/data.bin").open("wb") as stream:
        stream.write(os.urandom(1024))
        stream.truncate(1024**3)
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    said = begun.run(sys.executable, "-c", measure, RELAY, *command.split()).out

    assert int(said.split()[-1]) / (1024**2 if sys.platform == "darwin" else 1024) < 150
    assert "over 50 MB: src/data.bin" in said
    assert (begun / "src/data.bin").stat().st_size == 1024**3
    sizes = begun.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
    assert max(map(int, sizes.split())) < 100_000
