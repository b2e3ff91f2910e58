"""What `land` and CI judge, and which results they reuse."""

import pytest
from support import posix_only

pytestmark = posix_only


def finished_in_a_worktree(project, files):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.write(files)
    tree.finish()
    return tree


def test_land_sees_what_a_merge_commit_changed_by_hand(project):
    project.configure(ownership=[{"path": "src/lead", "rule": "coordinator_only"}])
    tree = finished_in_a_worktree(project, {"src/a": ""})
    project.commit({"src/b": ""})
    tree.git("merge", "-q", "--no-commit", "main")
    tree.commit({"src/lead": ""})

    assert "coordinator_only" in project.fails("land", "T1")


def test_land_knows_an_acceptance_that_was_edited_before_the_claim(project):
    project.ok("task", "add", "One", "--acceptance", "It works")
    project.commit()
    project.ok("task", "edit", "T1", "--acceptance", "It works well")
    project.worktree().finish()

    project.ok("land", "T1")


@pytest.mark.parametrize("where", ["main", "worktree"])
def test_land_checks_the_rules_on_the_merged_tree(project, where):
    tree = finished_in_a_worktree(project, {"src/a": ""})
    tree.commit({"stray/a": ""})

    assert "R2 stray" in (project if where == "main" else tree).fails("land", "T1")


def test_land_finds_an_acceptance_file_that_only_the_branch_has(project):
    project.configure(gate={"suites": [{"command": ["true"]}]})
    project.ok("task", "add", "One", "--acceptance", "test:tests/new.sh")
    tree = project.worktree()
    tree.write({"tests/new.sh": ""})
    tree.finish()

    project.ok("land", "T1")


@pytest.mark.parametrize("rule", ["append_only", "exclusive", "coordinator_only"])
def test_ownership_is_checked_on_every_route(project, rule):
    project.commit({"CHANGELOG.md": "One\n"})
    project.configure(ownership=[{"path": "CHANGELOG.md", "rule": rule}], coordinator="lead")
    tree = finished_in_a_worktree(project, {"src/a": ""})
    tree.write({"CHANGELOG.md": "Rewritten\n"})

    assert rule in tree.fails("session", "end", "--maintenance", "--summary", "x")
    assert rule in tree.fails("verify", "--gate")
    tree.commit()
    assert rule in project.fails("land", "T1")
    # CI knows no claims, and cannot tell a person's commit from an agent's.
    assert tree.relay("verify", "--gate", "--base", "main").code == (rule == "append_only")


def test_what_a_claim_owned_can_land(project):
    project.configure(ownership=[{"path": "src/a", "rule": "exclusive"}])
    project.ok("task", "add", "One")
    tree = project.worktree("T1", "--owns", "src/a")
    tree.write({"src/a": ""})
    tree.finish()

    project.ok("land", "T1")


@pytest.mark.parametrize(("meanwhile", "runs"), [(None, 1), ({"src/b": ""}, 2)])
def test_landing_a_tree_that_has_just_passed_does_not_test_it_again(project, meanwhile, runs):
    count = f"echo run >> {project / '../runs'}"
    project.configure(gate={"suites": [{"command": ["sh", "-c", count]}]})
    finished_in_a_worktree(project, {"src/a": ""})
    if meanwhile:
        project.commit(meanwhile)

    project.ok("land", "T1")
    assert project.read("../runs") == "run\n" * runs


def test_a_pass_that_leaned_on_a_file_outside_the_commit_is_not_reused(project):
    project.configure(gate={"suites": [{"command": ["test", "-f", "src/data.csv"]}]})
    project.ok("task", "add", "One")
    tree = project.worktree()
    tree.write({"src/a": "", "src/data.csv": ""})
    tree.finish("--exclude", "src/data.csv")

    assert "Red" in project.fails("land", "T1")
