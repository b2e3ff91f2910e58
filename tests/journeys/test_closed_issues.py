"""An issue and its task end together, whichever of them ends first."""

import pytest
from support import posix_only
from teams import HELD, HONEST, standings

pytestmark = [posix_only, pytest.mark.slow]
IMPORT = ("task", "import", "--issues", "relay")


def stack(team):
    """Open the pull requests of two issues, the second on top of the first."""
    team.label("Cap the fee", "Show the cap")
    # Not as a blocker on the forge, since Gitea closes no issue that an open one blocks.
    team.home.ok("task", "edit", "T2", "--after", "T1")
    team.run()
    return team.request("T001"), team.request("T002")


def test_a_run_leaves_the_task_of_a_closed_issue_until_that_is_reopened(team):
    closed, _ = team.label("Cap the fee", "Show the fee")
    team.site.close(closed)
    assert list(team.run()) == ["T002"]
    assert standings(team.home)["T001"] == "dropped"

    team.site.reopen(closed)
    assert list(team.run()) == ["T001"]


@pytest.mark.parametrize("command", [IMPORT, ("pr",)])
def test_only_a_task_that_was_dropped_for_its_issue_comes_back(on_gitea, command):
    team, home = on_gitea, on_gitea.home
    closed, _ = team.label("Cap the fee", "Show the fee")
    home.ok("task", "drop", "T2")
    team.site.close(closed)
    home.ok(*IMPORT, "--dry-run")
    assert standings(home)["T001"] == "ready"
    assert "Dropped until their issues are reopened: T001" in home.ok(*command)

    team.site.reopen(closed)
    home.ok(*command)
    assert standings(home) == {"T001": "ready", "T002": "dropped"}


def test_work_that_is_claimed_held_or_in_a_pull_request_outlasts_its_issue(on_gitea):
    team = on_gitea
    issues = team.label("In review", "Held", "Sent back", "Claimed", "Not begun")
    team.run(HONEST, HELD, HONEST, args=["T1", "T2", "T3"], code=3)
    team.site.review(team.request("T003").number, "changes requested", "Once more")
    team.home.ok("claim", "T4")
    for issue in issues:
        team.site.close(issue)
    team.sync()
    expected = {"T001": "in-review", "T002": "held", "T003": "ready", "T004": "claimed"}
    assert standings(team.home) == {**expected, "T005": "dropped"}

    team.site.close(team.request("T001").number)
    assert team.sync()["T001"] == "dropped"


def test_a_forge_that_is_down_says_nothing_about_an_issue(team):
    closed, _ = team.label("Cap the fee", "Show the fee")
    team.site.close(closed)
    team.sync()
    with team.site.down():
        assert "which issues are closed" in team.home.ok("pr")
    assert standings(team.home) == {"T001": "dropped", "T002": "ready"}


@pytest.mark.parametrize("was_seen", [False, True])
def test_reverted_work_is_not_done_again_until_its_issue_is_reopened(on_gitea, was_seen):
    team = on_gitea
    (issue,) = team.label("Cap the fee")
    team.home.commit()
    team.home.git("push", "-q", "origin", "main")
    team.run()
    team.site.merge(team.request("T001").number, "squash")
    if was_seen:
        team.sync()
    person = team.clone()
    person.git("revert", "--no-edit", "HEAD")
    person.git("push", "-q", team.site.git_url_for(), "main")
    team.home.git("pull", "-q", "origin", "main")
    team.sync()
    assert standings(team.home) == {"T001": "dropped"}

    team.site.reopen(issue)
    team.sync()
    assert standings(team.home) == {"T001": "ready" if was_seen else "blocked"}


@pytest.mark.parametrize("is_seen_between", [False, True])
def test_an_issue_is_closed_only_once_its_stacked_work_reaches_the_base(team, is_seen_between):
    first, second = stack(team)
    team.site.merge(second.number)
    team.site.settle()
    if is_seen_between:
        team.sync()
    assert team.site.issue_is_open(2)

    team.site.merge(first.number, "squash")
    assert team.sync() == {"T001": "done", "T002": "done"}
    assert not team.site.issue_is_open(2)


def test_a_stacked_request_closes_its_issue_once_it_is_for_the_base(team):
    first, second = stack(team)
    assert "Closes" not in second.proposal.body
    team.site.merge(first.number)
    team.sync()
    team.site.merge(second.number)
    team.site.settle()
    assert not team.site.issue_is_open(2)

    team.site.reopen(2)
    team.sync()
    assert team.site.issue_is_open(2)


def test_work_that_was_merged_into_a_closed_request_is_dropped_with_its_issue(on_gitea):
    team = on_gitea
    first, second = stack(team)
    team.site.merge(second.number)
    for number in (first.number, 2):
        team.site.close(number)
    assert team.sync() == {"T001": "ready", "T002": "dropped"}


def test_work_that_missed_the_merge_of_its_stack_keeps_its_issue_open(on_gitea):
    team = on_gitea
    team.label("Cap the fee", "Show the cap", "Print the cap")
    team.home.ok("task", "edit", "T2", "--after", "T1")
    team.home.ok("task", "edit", "T3", "--after", "T2")
    team.run()
    first, second, third = map(team.request, ("T001", "T002", "T003"))
    team.site.merge(second.number)
    team.site.merge(third.number)
    team.sync()
    team.site.merge(first.number)

    assert team.sync() == {"T001": "done", "T002": "done", "T003": "in-review"}
    assert [team.site.issue_is_open(number) for number in (1, 2, 3)] == [False, False, True]


def test_work_that_was_reverted_inside_its_stack_waits_for_a_person(on_gitea):
    team = on_gitea
    first, second = stack(team)
    team.site.merge(second.number)
    team.sync()
    person = team.clone()
    person.git("switch", "-q", "relay/T001")
    person.git("revert", "-m1", "--no-edit", "HEAD")
    person.git("push", "-q", team.site.git_url_for(), "relay/T001")
    team.site.settle()
    team.site.merge(first.number)

    assert team.sync() == {"T001": "done", "T002": "blocked"}
    assert team.site.issue_is_open(2)
