from pathlib import Path

import pytest
from mcp_client import connect
from support import Folder, commands_in

ONE_AT_MOST = {"suites": [{"command": ["sh", "-c", "! { test -f src/a && test -f src/b; }"]}]}


@pytest.fixture
def queued(project):
    project.configure(gate=ONE_AT_MOST)
    for title in ("One", "Two", "Three"):
        project.ok("task", "add", title)
    return project


def work(project, task, files, *flags):
    tree = Folder(Path(project.json("claim", task, "--worktree", *flags)["worktree"]))
    tree.write(files)
    return tree


def test_a_worktree_has_the_uncommitted_task_and_leaves_the_main_checkout_alone(queued):
    queued.write({".env": "A=1"})
    before = queued.contents(skip=(".git/", ".relay/")), queued.dirty

    tree = work(queued, "T1", {"src/a": ""})
    tree.finish()

    assert not tree.path.is_relative_to(queued.path)
    assert (queued.contents(skip=(".git/", ".relay/")), queued.dirty) == before
    assert (tree.git("branch", "--show-current"), tree.read(".env")) == ("relay/T001", "A=1")
    assert (tree.git("rev-parse", "HEAD^"), tree.dirty) == (queued.head, [])
    assert "not merged here" in queued.fails("claim", "T1")
    assert "T001 is unlanded (finished on relay/T001)" in queued.ok("session", "start")


def test_landing_merges_by_task_and_carries_uncommitted_edits_across(queued):
    first, second = work(queued, "T1", {"src/a": ""}), work(queued, "T2", {"src/c": ""})
    first.finish("--next", "Four")
    second.finish(task="T2")
    queued.git("config", "--unset", "merge.relay.driver")
    queued.append("README.md", "Unrelated\n")

    first.ok("land", "T1")
    queued.ok("land", "T2")

    statuses = {task["id"]: task["status"] for task in queued.json("task", "list")["tasks"]}
    assert statuses == {"T001": "done", "T002": "done", "T003": "open", "T004": "open"}
    assert queued.read("LOG.md").count("- Gate: ") == 2
    assert queued.dirty == [" M README.md", " M TASKS.md"]
    assert "landed already" in queued.ok("land", "T1")
    queued.ok("verify")


@pytest.mark.parametrize(("files", "said"), [({"src/b": ""}, "Red"), ({"src/a": "2"}, "conflicts")])
@pytest.mark.slow
def test_branches_that_do_not_fit_change_nothing_and_the_fix_works(queued, files, said):
    work(queued, "T1", {"src/a": "1"}).finish()
    tree = work(queued, "T2", files)
    tree.finish(task="T2")
    queued.ok("land", "T1")
    before = queued.head, queued.contents(), queued.dirty

    refusal = queued.fails("land", "T2")

    assert said in refusal
    assert (queued.head, queued.contents(), queued.dirty) == before

    go_there, merge, *the_rest = commands_in(refusal.partition("Fix:")[2])
    queued.shell(f"{go_there} && {merge}", check=False)
    tree.write({"src/a": "1 and 2", "src/b": ""})
    tree.write({"src/b": None})
    for command in the_rest:
        tree.shell(command)
    assert (queued.read("src/a"), queued.status("T2")) == ("1 and 2", "done")


def test_uncommitted_code_in_the_way_stops_a_landing_cleanly(queued):
    work(queued, "T1", {"README.md": "Theirs"}).finish()
    queued.write({"README.md": "Mine"})
    before = queued.head, queued.contents(), queued.dirty

    assert "README.md" in queued.fails("land", "T1")
    assert (queued.head, queued.contents(), queued.dirty) == before


def test_landing_tests_again_if_the_base_moves(project):
    move = f"test -f {project / '../moved'} || test -f .git || {{ touch {project / '../moved'}; git -C {project.path} commit -q --allow-empty -m Meanwhile; }}"
    project.configure(gate={"suites": [{"command": ["sh", "-c", move]}]})
    project.ok("task", "add", "One")
    work(project, "T1", {"src/a": ""}).finish()
    project.commit({"src/other": ""})

    project.ok("land", "T1")

    assert project.git("log", "-1", "--format=%s", "HEAD^1") == "Meanwhile"


def test_a_takeover_continues_in_the_same_worktree(queued):
    tree = work(queued, "T1", {"src/a": "half"}, "--model", "claude")

    assert queued.json("claim", "T1", "--takeover", "--model", "codex")["worktree"] == str(
        tree.path
    )
    assert tree.read("src/a") == "half"


def test_a_worktree_that_a_person_made_shares_claims_and_can_land(queued):
    queued.commit()
    queued.git("worktree", "add", "-q", "../feature")
    theirs = Folder(queued / "../feature")
    theirs.ok("claim", "T1", "--owns", "src/a")

    assert "claimed by" in queued.fails("claim", "T1")
    assert "src/a is owned by" in work(queued, "T2", {"src/a": ""}).done(task="T2").text
    theirs.finish()
    queued.ok("land", "T1")
    assert "- [x] T001" in queued.read("TASKS.md")


def test_clean_removes_only_what_holds_no_work(queued):
    queued.ok("task", "add", "Four")
    landed = work(queued, "T1", {"src/a": ""})
    landed.ok("note", "Checkpoint")
    landed.finish()
    queued.ok("land", "T1")
    work(queued, "T2", {"src/c": ""}).finish(task="T2")
    dirty, untouched = work(queued, "T3", {"src/d": ""}), work(queued, "T4", {})
    for task in ("T3", "T4"):
        queued.ok("release", task)

    assert len(queued.json("clean")["removable"]) == 3
    assert landed.path.exists()
    queued.ok("clean", "--confirm")

    assert [tree.path.exists() for tree in (landed, untouched, dirty)] == [False, False, True]
    refs = queued.git("for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/relay/notes")
    assert refs.split() == [
        "main",
        "relay/T002",
        "relay/T003",
    ]


@pytest.mark.anyio
async def test_a_server_in_the_main_checkout_follows_its_claim_into_the_worktree(queued):
    async with connect(queued.path) as agent:
        await agent.ok("relay_claim", task="T1", worktree=True)
        tree = Folder(queued.path.with_name("shop.worktrees") / "T001")
        tree.write({"src/a": ""})
        for _ in range(2):
            said = await agent.ok("relay_session_end", done_task="T1", summary="One")
            assert said.endswith(f"Project: {tree.path}")
        assert (await agent.ok("relay_land", task="T1")).endswith(f"Project: {queued.path}")

    assert (queued / "src/a").exists()
