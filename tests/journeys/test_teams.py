"""Several clones, with a bare repository as their only server."""

import socket
import time
from unittest import mock

import pytest
from support import Folder, race


@pytest.fixture
def server(project):
    project.configure(claims={"remote": "origin"}, pullRequests=True)
    for number in range(1, 6):
        project.ok("task", "add", f"Task {number}", "--local")
    project.commit()
    return project.clone("server.git", "--bare")


def test_clones_that_race_get_one_winner_and_different_ids(server):
    clones = [server.clone(f"clone{number}") for number in range(4)]

    assert sum(one["ok"] for one in race([(clone, "claim", "T1") for clone in clones])) == 1
    added = race([(clone, "task", "add", "More") for clone in clones])

    assert len({one["task"]["id"] for one in added}) == 4
    assert "T001: Tester" in server.clone("late").ok("session", "start")


def test_adding_a_task_says_that_other_clones_see_it_only_after_a_push(server):
    assert "committed and pushed" in server.clone("first").ok("task", "add", "More")


def test_a_dead_holders_lease_is_taken_over_and_it_cannot_finish(server):
    first, second = server.clone("first"), server.clone("second")
    with mock.patch("time.time", return_value=time.time() - 242 * 60):
        first.ok("claim", "T1", "--model", "claude")
    assert "claimed by claude in another clone" in second.fails(
        "claim", "T1"
    )  # Its clock may be slow.

    with mock.patch("time.time", return_value=time.time() + 5 * 60):
        assert "took over from claude" in second.ok("claim", "T1", "--model", "codex")

    assert "claimed by codex" in first.done("--model", "claude").text
    second.finish("--model", "codex")
    assert "already finished" in first.done("--model", "claude").text


def test_a_holder_whose_clock_runs_ahead_gains_nothing(server):
    first, second = server.clone("first"), server.clone("second")
    with mock.patch("time.time", return_value=time.time() + 1e6):
        first.ok("claim", "T1")
    second.fails("claim", "T1")

    with mock.patch("time.time", return_value=time.time() + 241 * 60):
        second.ok("claim", "T1")


def test_a_lease_is_renewed_on_the_remote_but_a_failing_remote_is_not_asked_each_time(server):
    first, second = server.clone("first"), server.clone("second")
    first.ok("claim", "T1", "--session", "mine")
    server.write({"hooks/pre-receive": "#!/bin/sh\necho >> asked\ntest -f open\n"})

    def after(minutes):
        return mock.patch("time.time", return_value=time.time() + minutes * 60)

    with after(70):
        for _ in range(3):
            first.ok("task", "list")
    assert server.read("asked") == "\n"
    server.write({"open": ""})
    with after(90):
        first.ok("task", "list")
    with after(300):
        assert "is claimed by" in second.fails("claim", "T1")


def test_parked_work_is_offered_elsewhere_and_finished_work_is_not_claimed_again(server):
    first, second = server.clone("first"), server.clone("second")
    first.ok("claim", "T1")
    first.write({"src/half.py": "half"})
    first.ok("session", "end", "--park", "--summary", "Out of time")

    restore = next(part for part in second.ok("claim", "T1").split("`") if "cherry-pick" in part)
    second.run(*restore.split())
    second.git("checkout", "-q", "-b", "feature")
    second.finish()

    assert "src/half.py" in second.committed()
    assert "finished on the branch feature" in first.fails("claim", "T1")


def test_a_remote_that_refuses_is_gone_or_is_silent_offers_local(server, monkeypatch):
    clone = server.clone("clone")
    server.write({"hooks/pre-receive": "#!/bin/sh\necho 'no such refs' >&2\nexit 1\n"})
    assert "no such refs" in clone.fails("claim", "T1")
    clone.git("remote", "set-url", "origin", "../nowhere")
    assert "--local" in clone.fails("task", "add", "More")

    monkeypatch.setenv("RELAY_REMOTE_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        clone.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/x")
        assert "no answer in 1 seconds" in clone.fails("claim", "T1")

    assert "local to this clone" in clone.ok("claim", "T1", "--local")
    assert "were not told" in clone.finish()


def answers(folder):
    briefing = folder.ok("session", "start", "--level", "full").partition("## Current state")[2]
    return folder.json("task", "list")["tasks"], briefing.partition("\n- Task")[2]


def test_five_pull_requests_squash_in_any_order_with_no_conflict(server):
    for number in range(1, 6):
        clone = server.clone(f"clone{number}")
        clone.ok("claim", f"T{number}")
        if number == 1:
            clone.ok("task", "add", "Added 1")  # Before branching, so it starts out in TASKS.md.
        clone.git("checkout", "-q", "-b", f"pr{number}")
        if number != 1:
            clone.ok("task", "add", f"Added {number}")
        clone.ok("decide", f"Decision {number}")
        clone.write({f"src/{number}.py": ""})
        clone.finish("--dead-end", f"Dead end {number}", task=f"T{number}")
        assert len(clone.committed()) == 2
        clone.git("push", "-q", "origin", "HEAD")
    host = server.clone("host")
    for number in (3, 1, 5, 2, 4):
        host.git("merge", "-q", "--squash", f"origin/pr{number}")
        host.git("commit", "-q", "-m", f"Pull request (#{number})")

    reader = Folder(host.clone("shallow", "--depth", "1").path)
    assert {reader.check(rule)["result"] for rule in ("R9", "R10", "R13")} == {"pass"}
    host.run("./verify")
    tasks, briefing = before = answers(host)
    assert sorted(task["status"] for task in tasks) == ["done"] * 5 + ["open"] * 5
    assert "Since then" not in briefing
    for _ in range(2):
        host.ok("sync", "--fold")
        assert answers(host) == before
    assert not list(host.path.glob(".relay/pending/*"))
    for number in range(1, 6):
        assert host.read("DECISIONS.md").count(f"Decision {number}") == 1
        assert host.read("LOG.md").count(f"Dead end {number}") == 1
    host.run("./verify")


def test_a_handoff_on_the_default_branch_folds_and_a_pile_warns(server):
    clone = server.clone("clone")
    entry = "# Log\n\n## 2026-01-01 10:{0:02} | model=a | task=none\n- Summary: Entry {0}\n"
    clone.commit({f".relay/pending/{number:02}.md": entry.format(number) for number in range(21)})
    assert "waiting to be folded" in clone.check("R12")["detail"]

    clone.finish()

    assert (clone.read("LOG.md").count("- Summary"), clone.dirty) == (22, [])
    assert ".relay/pending" not in clone.git("ls-files")
