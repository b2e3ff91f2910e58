"""Clones that share a queue through the remote, and whose disks do not last."""

import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest
import yaml
from scripted_agents import DONE, Night
from support import Folder, posix_only, wait_until
from teams import HELD, HONEST, WORK, Team, awaiting, standings

pytestmark = [posix_only, pytest.mark.slow]
SHARED = {"claims": {"remote": "origin"}}


@pytest.fixture
def team(gitea, project):
    return Team.start(gitea, project, **SHARED)


def one_night(team, *turns, args=(), code=3):
    """Import and work the queue in a new clone, and delete that."""
    clone = team.clone()
    clone.ok("task", "import", "--issues", "relay")
    tasks = team.run(*turns, clone=clone, args=args, code=code)
    wipe(clone)
    return tasks


def wipe(clone):
    for folder in clone.path.parent.glob(f"{clone.path.name}*"):
        shutil.rmtree(folder)


def start_worker(clone):
    """Run the nightly workflow's own steps, as GitHub would."""
    workflow = yaml.safe_load((clone / ".github/workflows/relay-night.yml").read_text())
    steps = workflow["jobs"]["work"]["steps"]
    script = "\n".join(step["run"] for step in steps if "GH_TOKEN" in step.get("env", ()))
    with (clone.path.parent / f"log-of-{clone.path.name}").open("w") as log:
        command = ["bash", "-e", "-c", script]
        return subprocess.Popen(command, cwd=clone.path, stdout=log, stderr=log)


def test_three_workers_share_twelve_issues_and_one_of_them_dies(site, project):
    team = Team.start(site, project, claims={"ttlMinutes": 0.5}, installFrom="git+https://x/y")
    # In the first clone it hangs in its second attempt, with the first one's work behind it.
    dies = f'[ -f src/half.txt ] && touch "$HERE/hangs" && sleep 600; {WORK}; echo > src/half.txt'
    script = f"""
        case "$PWD:$(grep -m1 -o 'Issue [a-z0-9]*' "$HERE/ann.$N.prompt" )" in
        *clone-0.worktrees*) {dies} ;;
        *held) {HELD} ;;
        *unclear) relay session end --blocked "Which fee?" ;;
        *) {HONEST} ;;
        esac"""
    # Three agents start at once, so each keeps its prompt under a name of its own.
    agent = team.night.folder / "ann"
    agent.write_text(f'#!/bin/sh\nHERE={agent.parent}; N=$$\ncat > "$HERE/ann.$N.prompt"\n{script}')
    agent.chmod(0o755)
    project.configure(run={"agents": [f"ann={agent}"]})
    project.ok("connect", "actions")
    project.commit()
    project.git("push", "-q", "origin", "main")
    titles = [*map(str, range(10)), "held", "unclear"]
    for title in titles:
        site.add_issue(f"Issue {title}", labels=["relay"])
    site.settle()

    clones = [team.clone() for _ in range(3)]
    workers = [start_worker(clone) for clone in clones]
    try:
        wait_until((team.night.folder / "hangs").exists, 240)
        for process in (*psutil.Process(workers[0].pid).children(recursive=True), workers[0]):
            os.kill(process.pid, signal.SIGKILL)
        died = time.time()
        wipe(clones[0])
        assert [worker.wait(400) for worker in workers[1:]] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    for clone in clones[1:]:
        wipe(clone)

    time.sleep(max(0, died + 61 - time.time()))  # Its lease, and the grace for a slow clock.
    morning = {item["title"]: item for item in awaiting(team.clone()).values()}
    assert sorted(morning) == sorted(f"Issue {title}" for title in titles)
    opened = [request.proposal.title for request in site.requests()]
    assert sorted(opened) == sorted(title for title, one in morning.items() if one["pull_request"])
    assert morning.pop("Issue unclear")["why"] == ["Which fee?"]
    assert morning.pop("Issue held")["standing"] == "held"
    # The others have taken the dead one's task if they outlasted its lease.
    left = [item for item in morning.values() if not item["pull_request"]]
    assert [(item["standing"], "src/half.txt" in item["files"]) for item in left] in (
        [],
        [("parked", True)],
    )

    assert list(one_night(team, DONE, code=0)) == [item["task"] for item in left]
    assert sum("src/half.txt" in site.changed_files(one.number) for one in site.requests()) == 1
    assert len(site.requests()) == 11


def test_a_blocked_task_is_answered_in_another_clone_and_carried_on_in_a_third(team):
    team.site.add_issue("Cap the fee", labels=["relay"])
    gives_up = f'{WORK}; relay session end --blocked "At how much?" --dead-end "No config"'
    assert one_night(team, gives_up)["T001"]["outcome"] == "blocked"
    assert one_night(team, code=0) == {}

    morning = team.clone()
    item = awaiting(morning)["T001"]
    assert (item["why"], item["files"]) == (["At how much?"], ["src/T001.txt"])
    assert "+round 1" in morning.ok("review", "T1")
    assert morning.git("status", "--short") == ""
    morning.ok("answer", "T1", "At ten")

    one_night(team, code=0)
    assert "At ten" in team.prompt()
    assert "No config" in team.prompt()
    assert team.on("relay/T001", "show", "TIP:src/T001.txt") == "round 1\nround 2"


def test_an_agent_that_is_blocked_on_a_review_makes_the_request_a_draft_with_its_question(team):
    team.site.add_issue("Cap the fee", labels=["relay"])
    one_night(team, code=0)
    team.site.review(team.request("T001").number, "changes requested", "Round it")
    one_night(team, 'relay session end --blocked "Up or down?"')
    request = team.request("T001")
    assert request.proposal.is_draft
    assert "Up or down?" in request.proposal.body.partition("\n")[0]

    team.site.review(request.number, "commented", "Down")
    one_night(team, code=0)
    assert "Round it" in team.prompt()
    assert "Down" in team.prompt()
    assert not team.request("T001").proposal.is_draft


def test_a_clone_that_has_not_pulled_does_not_redo_a_merged_task(team):
    team.label("Cap the fee")
    one_night(team, code=0)
    team.site.merge(team.request("T001").number, "squash")
    assert team.sync(clone=team.clone()) == {"T001": "done"}
    assert "finished on" in team.home.fails("claim", "T1")
    assert team.run() == {}
    assert standings(team.home) == {"T001": "done"}


def test_a_clone_gives_up_its_parked_work_once_another_has_carried_it_on(team):
    team.label("Cap the fee")
    parks = f"{WORK}; relay session end --park --summary Half"
    team.run(parks, args=["--attempts=1"], code=3)
    team.home.ok("task", "edit", "T1", "--blocked", "")
    one_night(team, code=0)

    assert team.sync() == {"T001": "in-review"}
    assert team.home.git("branch", "--list", "relay/T*") == ""
    assert team.on("relay/T001", "show", "TIP:src/T001.txt") == "round 1\nround 2"


def test_held_work_reaches_the_remote_with_pull_requests_set_and_no_forge(project):
    night = Night.start(project, pullRequests=True, protectedPaths=["src/prices.txt"])
    project.configure(**SHARED)
    project.commit()
    remote, morning = (project.path.parent / name for name in ("remote.git", "morning"))
    project.git("clone", "-q", "--bare", ".", str(remote))
    project.git("remote", "add", "origin", str(remote))
    night.run(night.agent("ann", f"mkdir src; {HELD}"), code=3)

    project.git("clone", "-q", str(remote), str(morning))
    item = awaiting(Folder(morning))["T001"]
    assert item["standing"] == "held"
    assert "src/prices.txt" in item["why"][0]
    assert item["files"] == ["src/T001.txt", "src/prices.txt"]
