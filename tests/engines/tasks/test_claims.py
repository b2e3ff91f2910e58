import os

import pytest
from support import Folder, race


@pytest.fixture
def queued(project):
    for title in ("One", "Two", "Three"):
        project.ok("task", "add", title)
    return project


def test_of_many_claimants_under_one_name_one_wins_and_the_rest_learn_who(queued):
    results = race([(queued, "claim", "T1", "--model", "claude")] * 16)

    assert sum(result["ok"] for result in results) == 1
    assert all("claimed by claude" in result["message"] for result in results if not result["ok"])


def test_agents_that_claim_together_get_different_tasks(queued):
    results = race([(queued, "claim")] * 4)

    assert sorted(one["task"]["id"] for one in results if one["ok"]) == ["T001", "T002", "T003"]


def test_tasks_added_at_once_across_worktrees_all_survive(project):
    project.git("worktree", "add", "-q", "../other")
    places = [project, Folder(project / "../other")]

    results = race([(places[number % 2], "task", "add", f"Task {number}") for number in range(16)])

    assert len({result["task"]["id"] for result in results}) == 16
    assert [len(place.json("task", "list")["tasks"]) for place in places] == [8, 8]


def test_one_taker_at_expiry_gets_the_notes_and_the_old_holder_is_told(queued):
    old = queued.json("claim", "T1", "--model", "claude")["session"]
    queued.ok("note", "Halfway", "--session", old)
    queued.expire()

    (winner,) = [
        one for one in race([(queued, "claim", "T1", "--model", "codex")] * 2) if one["ok"]
    ]

    assert winner["notes"][0]["text"] == "Halfway"
    assert "taken over by codex" in queued.done("--session", old).text
    assert "taken over by codex" in queued.fails("note", "Still here", "--session", old)
    assert "claimed by codex" in queued.done("--model", "claude").text
    queued.ok("release", "T1", "--session", winner["session"])
    assert queued.done("--session", old).code == 1


def test_any_command_by_the_holder_renews_the_lease(queued, monkeypatch):
    monkeypatch.setenv("RELAY_SESSION", queued.json("claim", "T1")["session"])
    queued.expire()

    queued.ok("rules")

    monkeypatch.delenv("RELAY_SESSION")
    assert "claimed by" in queued.fails("claim", "T1", "--model", "other")


def test_resume_is_for_the_same_model_and_force_for_anyone(queued):
    queued.ok("claim", "T1", "--model", "claude")

    assert "--takeover" in queued.fails("claim", "T1", "--resume", "--model", "codex")
    assert queued.json("claim", "--resume", "--model", "claude")["task"]["id"] == "T001"
    assert "claimed by claude" in queued.done("--model", "claude", "--session", "other").text
    queued.fails("release", "T1", "--model", "codex")
    queued.ok("release", "T1", "--model", "codex", "--force")
    assert "- [ ] T001 One\n- [ ] T002" in queued.read("TASKS.md")


@pytest.mark.parametrize(
    ("lock", "held"),
    [
        ("", False),
        ("codex\n2026-11-04 10:20\n", True),
        ('{"model": "codex"}', True),
        ("{oops", True),
    ],
)
def test_locks_that_others_left(queued, lock, held):
    queued.write({".relay/claims/T001.lock": lock})

    assert queued.relay("claim", "T1").code == held
    os.utime(queued / ".relay/claims/T001.lock", (1, 1))
    queued.ok("claim", "T1", "--model", "gemini")


@pytest.mark.parametrize(
    ("theirs", "ours", "overlap"),
    [
        ("src/**", "src/api/*.py", True),
        ("src/api/", "**/*.py", True),
        ("README.md", "*.md", True),
        ("src/api/**", "src/web/**", False),
        ("src/*.py", "src/*.js", False),
        ("./lib", "./src", False),
        ("./package.json", "src/ui", False),
    ],
)
def test_overlapping_claims_are_refused(queued, theirs, ours, overlap):
    queued.ok("claim", "T1", "--owns", theirs)

    assert queued.relay("claim", "T2", "--owns", ours).code == overlap


def test_agents_in_one_tree_commit_only_their_own_paths(queued):
    queued.ok("claim", "T1", "--model", "a", "--owns", "src/a/")
    queued.ok("claim", "T2", "--model", "b", "--owns", "src/b/")
    queued.write({"src/a/x.py": "", "src/b/y.py": ""})
    assert "owns src/b/" in queued.ok("session", "start", "--model", "a")

    queued.finish("--model", "a")
    assert queued.committed() == {"src/a/x.py", "TASKS.md", "LOG.md"}
    queued.finish("--model", "b", task="T2")
    assert queued.committed() == {"src/b/y.py", "TASKS.md", "LOG.md"}


@pytest.mark.parametrize(
    ("rule", "text", "claim"),
    [
        ("append_only", "new\n# shop\n", ()),
        ("exclusive", "", ("--owns", "README.md")),
        ("coordinator_only", "", ("--model", "lead")),
    ],
)
def test_the_gate_keeps_the_manifests_ownership_rules(queued, rule, text, claim):
    queued.commit({"README.md": "# shop\n"})
    queued.configure(ownership=[{"path": "README.md", "rule": rule}], coordinator="lead")
    queued.ok("claim", "T1")
    queued.write({"README.md": "Rewritten\n"})
    assert f"README.md is {rule}" in queued.done().text

    queued.write({"README.md": text or "Rewritten\n"})
    queued.finish("--session", queued.json("claim", "T1", "--takeover", *claim)["session"])
