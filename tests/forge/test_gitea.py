"""What only the client for Gitea does."""

import time

import pytest
from forges.front import Front

from relay.forge import ForgeFailed, forge_at
from relay.forge.base import Proposal

pytestmark = pytest.mark.slow
CART = Proposal("Add a cart", "Text", "main")


@pytest.fixture
def site(gitea):
    return gitea


def test_the_history_of_requests_is_read_once(site, new_forge, push):
    push("cart")
    opener = new_forge()
    for _ in range(12):
        site.close(opener.open("cart", CART).number)
    forge = new_forge()
    site.fail_next(3, matching="page=2")
    with pytest.raises(ForgeFailed):
        forge.pull_requests("cart")
    assert [one.number for one in forge.pull_requests("cart")] == list(range(12, 0, -1))
    site.api_calls.clear()
    assert forge.pull_requests("other") == []
    assert len(site.api_calls) == 1
    push("other")
    opened = opener.open("other", CART)
    assert forge.pull_requests("other") == [opened]


def test_a_fork_s_request_is_never_returned(site, forge, push, repo):
    push("cart")
    site.api("POST", "forks", {}, by="stranger")
    site.api(
        "POST", "pulls", {"title": "Mine", "head": "stranger:cart", "base": "main"}, "stranger"
    )
    assert forge.pull_requests("cart") == []
    assert forge.open("cart", CART).number == 2


def test_a_token_without_a_scope_is_told_which_it_needs(site, forge, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", site.server.add_token("bot", ["read:user"]))
    with pytest.raises(ForgeFailed, match="no permission") as raised:
        forge.issues("agent")
    assert "write:repository and write:issue" in raised.value.fix


def test_a_token_with_a_line_break_is_not_shown(forge, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", "first\nsecond")
    with pytest.raises(ForgeFailed, match=r"^GITEA_TOKEN has characters that no token has\.$"):
        forge.issues("agent")


def test_a_redirect_is_not_followed(site, forge):
    elsewhere = Front(None)
    site.fail_next(status=307, headers={"Location": f"{elsewhere.address}/api/v1/"})
    try:
        with pytest.raises(ForgeFailed, match="redirect"):
            forge.issues("agent")
    finally:
        elsewhere.stop()
    assert elsewhere.api_calls == []


def test_a_proxy_that_cannot_be_used_is_named(new_forge, monkeypatch):
    monkeypatch.setenv("all_proxy", "pigeon://127.0.0.1")
    with pytest.raises(ForgeFailed, match="proxy"):
        new_forge()


def test_a_collaborator_who_only_reads_may_not_write(site, forge):
    site.api("PUT", "collaborators/stranger", {"permission": "read"})
    assert not forge.may_write("stranger")


def test_in_an_organization_only_teams_that_write_code_count(site, monkeypatch):
    site.api("POST", "/orgs", {"username": "acme"})
    site.api("POST", "/orgs/acme/repos", {"name": "shop"})
    site.server.add_user("developer")

    def add_team(access, members):
        units = dict.fromkeys(["repo.code", "repo.issues", "repo.pulls"], access)
        team = {
            "name": access,
            "permission": "read",
            "units_map": units,
            "includes_all_repositories": True,
        }
        team_id = site.api("POST", "/orgs/acme/teams", team)["id"]
        for member in members:
            site.api("PUT", f"/teams/{team_id}/members/{member}")

    def writers():
        forge = forge_at(f"{site.front.address}/acme/shop.git", "gitea")
        return [one for one in ("maintainer", "developer", "stranger") if forge.may_write(one)]

    add_team("write", ["bot", "developer"])
    assert writers() == ["maintainer", "developer"]
    add_team("read", ["stranger"])
    assert writers() == []  # This token cannot see who is in which team.
    scopes = ["write:repository", "write:issue", "read:organization"]
    monkeypatch.setenv("GITEA_TOKEN", site.server.add_token("bot", scopes))
    assert writers() == ["developer"]
    site.api("PUT", "/repos/acme/shop/collaborators/bot", {"permission": "admin"})
    assert writers() == ["maintainer", "developer"]


def doubt_after_an_edit(site, forge, number, by):
    time.sleep(1.1)  # Gitea's times are in whole seconds.
    site.edit_issue(number, text=f"Something else, by {by}", by=by)
    return forge.issues("agent")[0].doubt


def test_a_stranger_s_issue_that_changed_after_its_label_needs_the_label_again(site, forge):
    number = site.add_issue("Do this", "Please", by="stranger")
    site.add_label(number, "agent")
    assert "has changed since the labelling" in doubt_after_an_edit(site, forge, number, "stranger")
    time.sleep(1.1)
    site.comment(number, "Thanks")
    assert "has changed since the labelling" in forge.issues("agent")[0].doubt

    site.remove_label(number, "agent")
    site.add_label(number, "agent")
    assert forge.issues("agent")[0].doubt == ""


def test_an_issue_that_only_writers_can_edit_may_change_after_its_label(site, forge):
    number = site.add_issue("Do this", "Please", labels=["agent"])
    assert doubt_after_an_edit(site, forge, number, "maintainer") == ""


def test_a_team_that_edits_issues_and_no_code_puts_a_changed_issue_in_doubt(site, monkeypatch):
    site.api("POST", "/orgs", {"username": "helpers"})
    site.api("POST", "/orgs/helpers/repos", {"name": "shop"})
    units = {"repo.code": "read", "repo.issues": "write"}
    team = {"name": "triage", "permission": "read", "units_map": units}
    team_id = site.api("POST", "/orgs/helpers/teams", team | {"includes_all_repositories": True})
    site.api("PUT", f"/teams/{team_id['id']}/members/stranger")
    site.repository = "helpers/shop"
    monkeypatch.setenv("GITEA_TOKEN", site.tokens["maintainer"])
    forge = forge_at(f"{site.front.address}/helpers/shop.git", "gitea")

    number = site.add_issue("Do this", "Please", labels=["agent"])
    assert "has changed since the labelling" in doubt_after_an_edit(site, forge, number, "stranger")
