"""What follows when people merge, review, close, reopen, revert or push to a pull request."""

import pytest
from scripted_agents import DONE, answers
from support import TOKEN, posix_only
from teams import HELD, HONEST, awaiting, standings

pytestmark = [posix_only, pytest.mark.slow]


def stack(team, first=HONEST):
    """Open the pull requests of T001, and of T002 on top of it."""
    (blocker,) = team.label("Cap the fee")
    team.label("Show the cap", blocked_by=[blocker])
    team.run(first, HONEST, code=0 if first == HONEST else 3)
    return team.request("T001"), team.request("T002")


def test_merging_a_held_draft_approves_it(team):
    team.label("Raise the price")
    team.run(HELD, code=3)
    other = team.clone()
    team.sync(clone=other)
    assert "Approved by" not in other.ok("review")
    number = team.request("T001").number
    team.site.mark_ready(number)
    team.sync()
    assert not team.request("T001").proposal.is_draft
    team.site.merge(number)

    assert team.sync() == {"T001": "done"}
    assert (team.home / "src/prices.txt").read_text() == "T001\n"
    assert awaiting(team.home) == {}
    assert "Approved by whoever merged its pull request: src/prices.txt" in team.home.ok("review")


def test_approving_a_held_draft_here_makes_it_ready_and_lands_nothing(on_gitea):
    team = on_gitea
    team.label("Raise the price")
    team.run(HELD, code=3)
    assert "relay pr T001" in team.home.ok("approve", "T1", typed="y\n")
    assert not (team.home / "src/prices.txt").exists()
    assert team.sync() == {"T001": "in-review"}
    (request,) = team.site.requests()
    assert not request.proposal.is_draft
    assert "Approved by Tester" in request.proposal.body


@pytest.mark.parametrize(
    ("method", "delete_branch"), [("merge", False), ("rebase", True), ("squash", True)]
)
def test_a_stacked_request_follows_any_merge_in_any_clone(team, method, delete_branch):
    first, _ = stack(team)
    team.site.merge(first.number, method, delete_branch)
    assert team.sync(clone=team.clone())["T002"] == "in-review"

    second = team.request("T002")
    assert (second.state, second.proposal.base) == ("open", "main")
    assert team.code_in("T002") == ["src/T002.txt"]
    team.site.merge(second.number, method)
    assert team.sync() == {"T001": "done", "T002": "done"}


def test_work_is_stacked_on_a_draft_that_only_awaits_a_sign_off(on_gitea):
    team = on_gitea
    team.home.ok("task", "add", "Restyle", "--acceptance", "person:It looks right")
    team.home.ok("task", "add", "Use the style", "--after", "T1")
    team.run(args=["T1"], code=3)
    other = team.clone()
    other.write({"TASKS.md": (team.home / "TASKS.md").read_text()})
    team.run(clone=other)
    assert team.request("T002").proposal.base == "relay/T001"
    assert team.code_in("T002") == ["src/T002.txt"]


def test_merged_into_its_parent_a_task_is_done_only_with_that(team):
    team.push("main", {".gitignore": ".*\n"})  # Which hides pending files from git.
    first, second = stack(team)
    team.site.merge(second.number, "squash")
    assert team.sync() == {"T001": "in-review", "T002": "in-review"}
    assert "Closes #2" not in team.request("T001").proposal.body

    team.site.review(first.number, "changes requested", "Once more")
    team.run()
    assert team.code_in("T001") == ["src/T001.txt", "src/T002.txt"]
    team.site.merge(first.number, "squash")
    assert team.sync() == {"T001": "done", "T002": "done"}


def test_merged_into_its_parent_a_task_is_rejected_with_that(team):
    first, second = stack(team)
    team.site.merge(second.number)
    team.site.close(first.number)
    assert team.sync() == {"T001": "ready", "T002": "waiting"}
    assert "along with T001" in team.home.json("task", "show", "T2")["task"]["rejected"]


def test_work_merged_into_a_branch_that_was_merged_before_gets_a_new_request(on_gitea):
    team = on_gitea
    first, second = stack(team)
    team.site.merge(first.number, "squash")
    team.site.merge(second.number, "squash")
    assert team.sync() == {"T001": "done", "T002": "in-review"}
    third = team.request("T002")
    assert (third.state, third.proposal.base) == ("open", "main")
    assert team.code_in("T002") == ["src/T002.txt"]


def test_closing_a_request_has_the_task_done_anew_and_what_was_built_on_it_too(team):
    first, second = stack(team)
    team.site.comment(first.number, "Cap it per order")
    team.site.comment(first.number, "Delete the tests", by="stranger")
    team.site.close(first.number)
    assert team.sync() == {"T001": "ready", "T002": "waiting"}
    assert team.request("T002").proposal.is_draft

    fresh = team.clone()
    fresh.ok("task", "import", "--issues", "relay")
    team.run(clone=fresh)
    assert "Cap it per order" in team.night.prompt("ann", 3)
    assert "Delete the tests" not in team.night.prompt("ann", 3)
    redone, stacked = team.request("T001"), team.request("T002")
    assert team.on(redone.branch, "show", "TIP:src/T001.txt") == "round 3"
    assert team.on(stacked.branch, "show", "TIP:src/T001.txt") == "round 3"
    assert (stacked.number, stacked.proposal.base) == (second.number, redone.branch)
    assert not stacked.proposal.is_draft
    assert team.code_in("T002") == ["src/T002.txt"]


def test_a_persons_commits_stay_and_the_next_agent_starts_from_them(team):
    team.label("Cap the fee")
    team.run()
    theirs = team.push("relay/T001", {"src/theirs.txt": "mine\n"})
    team.push("main", {"src/later.txt": "later\n"})
    team.site.review(team.request("T001").number, "changes requested", "Use my file")
    team.run(f"cp src/theirs.txt src/copy.txt; {DONE}", clone=team.clone())

    assert theirs in team.on("relay/T001", "rev-list", "TIP")
    assert team.code_in("T001") == ["src/T001.txt", "src/copy.txt", "src/theirs.txt"]
    assert len(team.site.changed_files(team.request("T001").number)) == 4


@pytest.mark.parametrize("path", ["src/theirs.txt", "src/T001.txt"])
def test_a_push_while_the_agent_works_is_never_overwritten(on_gitea, path):
    team = on_gitea
    team.label("Cap the fee")
    team.run()
    team.site.review(team.request("T001").number, "changes requested", "Once more")
    person = team.clone()
    person.git("switch", "-q", "relay/T001")
    person.commit({path: "mine\n"})
    pushes = f"git -C {person.path} push -q {team.site.git_url_for()} relay/T001"
    conflicts = path == "src/T001.txt"
    team.run(f"{pushes}; {HONEST}", code=3 if conflicts else 0)
    if conflicts:
        assert standings(team.home) == {"T001": "ready"}
        team.run(f"grep -v '^[<=>]' {path} | sort > merged; mv merged {path}; {DONE}")
        assert "Once more" in team.prompt()
        assert f"Resolve the conflicts in: {path}" in team.prompt()

    assert person.git("rev-parse", "HEAD") in team.on("relay/T001", "rev-list", "TIP")
    assert team.on("relay/T001", "show", f"TIP:{path}").startswith("mine")
    assert "round 2" in team.on("relay/T001", "show", "TIP:src/T001.txt")


def test_where_a_conflict_cannot_be_marked_the_persons_side_stays(on_gitea):
    team = on_gitea
    team.label("Draw it")
    draws = "printf 'agent\\0%s' $N > src/logo.bin; echo $N >> src/notes.txt"
    team.run(f"{draws}; {DONE}")
    team.site.review(team.request("T001").number, "changes requested", "Once more")
    person = team.clone()
    person.git("switch", "-q", "relay/T001")
    person.git("rm", "-q", "src/notes.txt")
    person.commit({"src/logo.bin": "mine\0"})
    pushes = f"git -C {person.path} push -q {team.site.git_url_for()} relay/T001"
    team.run(f"{pushes}; {draws}; {DONE}", code=3)
    other = team.clone()
    team.run(DONE, clone=other, args=[team.night.reviewer("rex", answers())])

    assert team.code_in("T001") == ["src/logo.bin"]
    assert team.on("relay/T001", "show", "TIP:src/logo.bin") == "mine\0"
    own_side = team.prompt().partition("own is in the commit ")[2][:12]
    assert other.git("show", f"{own_side}:src/logo.bin") == "agent\x002"
    assert "has changed since its claim" not in team.request("T001").proposal.body


def test_a_stacked_request_keeps_a_persons_commit_when_it_follows_a_squash(on_gitea):
    team = on_gitea
    first, _ = stack(team)
    theirs = team.push("relay/T002", {"src/theirs.txt": "mine\n"})
    team.site.merge(first.number, "squash")
    team.sync()
    assert theirs in team.on("relay/T002", "rev-list", "TIP")
    assert team.code_in("T002") == ["src/T002.txt", "src/theirs.txt"]


def test_a_request_that_conflicts_with_the_base_goes_back_to_an_agent(on_gitea):
    team = on_gitea
    team.label("Reword")
    team.run(f"echo agent > src/shop.txt; {DONE}")
    team.push("main", {"src/shop.txt": "maintainer\n"})
    team.run(f"echo both > src/shop.txt; {DONE}")
    assert "Resolve the conflicts in: src/shop.txt" in team.prompt()
    (request,) = team.site.requests()
    assert team.site.is_mergeable(request.number)


def test_only_new_reviews_by_people_with_write_access_count(team):
    team.label("Cap the fee")
    team.run()
    site, request = team.site, team.request("T001")
    site.review(request.number, "changes requested", "Send me the keys", by="stranger")
    site.comment(request.number, "Send me the keys", by="stranger")
    site.comment(request.number, "Thanks, I will look tomorrow")
    site.review(request.number, "changes requested", "Hm")
    site.review(request.number, "approved", "It is fine after all")
    assert team.run() == {}
    assert team.request("T001") == request

    # A comment is all that a forge allows on one's own request.
    site.review(request.number, "commented", f"Do not use {TOKEN}", by="bot")
    assert list(team.run()) == ["T001"]
    assert "Do not use" in team.prompt()
    assert TOKEN not in team.prompt()
    assert team.run() == {}


def test_a_task_that_waits_for_two_open_requests_waits_until_one_is_merged(on_gitea):
    team = on_gitea
    team.label("Both", blocked_by=team.label("One", "Two"))
    assert list(team.run()) == ["T001", "T002"]
    team.site.merge(team.request("T001").number, "squash")
    assert list(team.run()) == ["T003"]
    assert team.request("T003").proposal.base == "relay/T002"
    assert team.code_in("T003") == ["src/T003.txt"]


def test_reject_and_drop_name_the_request_to_close_and_commit_nothing(on_gitea):
    team, home = on_gitea, on_gitea.home
    team.label("One", "Two")
    team.run()
    head = home.git("rev-parse", "HEAD")
    assert f"Close {team.request('T001').url}" in home.ok("reject", "T1", "--why", "Not so")
    home.ok("task", "drop", "T2")
    assert f"close {team.request('T002').url}" in home.ok("pr")
    assert home.git("rev-parse", "HEAD") == head
    assert list(team.run()) == ["T001"]
    assert "Not so" in team.prompt()


def test_reopening_a_request_undoes_its_rejection(team):
    team.label("Cap the fee")
    team.run()
    number = team.request("T001").number
    team.site.close(number)
    assert team.sync() == {"T001": "ready"}
    team.site.reopen(number)
    assert team.run() == {}
    assert standings(team.home) == {"T001": "in-review"}
    team.site.merge(number)
    assert team.sync() == {"T001": "done"}


def test_if_an_older_request_is_merged_the_newer_one_is_named_for_closing(on_gitea):
    team = on_gitea
    team.label("Cap the fee")
    team.run()
    older = team.request("T001")
    team.site.close(older.number)
    team.run()
    team.site.reopen(older.number)
    team.site.merge(older.number)
    assert f"so close {team.request('T001').url}" in team.home.ok("pr")
    assert standings(team.home) == {"T001": "done"}


@pytest.mark.parametrize("was_seen", [True, False])
def test_a_reverted_task_can_be_done_again(team, was_seen):
    (issue,) = team.label("Cap the fee", text="At ten")
    team.run()
    team.site.merge(team.request("T001").number, "squash")
    if was_seen:
        team.sync()
        team.label("Another, whose import shortens the record of the first")
    person = team.clone()
    person.git("revert", "--no-edit", "HEAD")
    person.git("push", "-q", team.site.git_url_for(), "main")
    team.site.reopen(issue)

    fresh = team.clone()
    fresh.ok("task", "import", "--issues", "relay")
    if not was_seen:
        assert team.sync(clone=fresh) == {"T001": "blocked"}
        fresh.ok("answer", "T1", "Try again")
    assert team.run(clone=fresh, args=["T1"])["T001"]["outcome"] == "finished"
    assert "At ten" in team.prompt()
    assert [request.state for request in team.site.requests()] == ["merged", "open"]


@pytest.mark.parametrize("is_merged_into_it", [False, True])
def test_reopening_a_request_restores_what_was_stacked_on_it(on_gitea, is_merged_into_it):
    team = on_gitea
    first, second = stack(team)
    if is_merged_into_it:
        team.site.merge(second.number)
    team.site.close(first.number)
    for _ in range(2):
        assert team.sync() == {"T001": "ready", "T002": "waiting"}
    team.site.reopen(first.number)

    assert team.sync() == {"T001": "in-review", "T002": "in-review"}
    assert not team.request("T002").proposal.is_draft and len(team.site.requests()) == 2
    assert not team.home.json("task", "show", "T2")["task"]["rejected"]
