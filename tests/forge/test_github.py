"""What only the client for GitHub does."""

import pytest
from forges.front import Failure, json_response

from relay.forge import ForgeFailed
from relay.forge.base import Proposal

READY = Proposal("Add a cart", "Text", "main")
DRAFT = READY._replace(is_draft=True)


@pytest.fixture
def site(github):
    return github


def test_without_drafts_the_title_marks_one(site, forge, push):
    site.state.has_drafts = False
    push("cart")
    request = forge.open("cart", DRAFT)
    assert (request.proposal, site.state.issues[1].title) == (DRAFT, "WIP: Add a cart")
    request = forge.update(request, READY)
    assert (request.proposal, site.state.issues[1].title) == (READY, "Add a cart")
    request = forge.update(request, DRAFT)
    assert (request.proposal, site.state.issues[1].title) == (DRAFT, "WIP: Add a cart")


def test_a_real_draft_has_no_prefix(site, forge, push):
    push("cart")
    forge.update(forge.open("cart", READY), DRAFT)
    assert (site.state.issues[1].is_draft, site.state.issues[1].title) == (True, "Add a cart")


def test_a_token_that_cannot_mark_a_draft_ready_is_told_what_it_lacks(site, forge, push):
    push("cart")
    request = forge.open("cart", DRAFT)
    site.state.roles["bot"] = "read"
    with pytest.raises(ForgeFailed, match=r"no permission.*not accessible") as raised:
        forge.update(request, READY)
    assert "contents: write" in raised.value.fix


def test_a_fork_s_request_is_never_returned(site, forge, push):
    push("cart")
    site.state.issues[forge.open("cart", READY).number].is_from_fork = True
    assert forge.pull_requests("cart") == []


def test_a_request_whose_commits_are_pushed_to_its_base_is_merged(site, forge, push, repo):
    head = push("cart")
    forge.open("cart", READY)
    repo.git("push", "-q", site.git_url_for("maintainer"), "cart:main")
    assert forge.pull_requests("cart")[0][4:] == ("merged", head, head)


def test_an_outdated_comment_keeps_its_line(site, forge, push):
    push("cart", {"cart.txt": "one\ntwo\n"})
    request = forge.open("cart", READY)
    site.review(1, "commented", "", "cart.txt", 2, "Why?")
    push("cart", {"cart.txt": "one\n"}, start="cart")
    assert forge.reviews(request)[0].comments[0].line == 2


def test_github_s_reason_for_a_refusal_is_passed_on(forge, push, site, repo):
    repo.git("push", "-q", site.url, "main:refs/heads/same")
    with pytest.raises(ForgeFailed, match="No commits between main and same"):
        forge.open("same", READY)
    with pytest.raises(ForgeFailed, match="head is invalid"):
        forge.open("never-pushed", READY)


def test_actions_that_may_not_open_requests_are_pointed_to_the_setting(site, forge, push):
    push("cart")
    refusal = "GitHub Actions is not permitted to create or approve pull requests."
    site.fail_next(matching="POST", status=403, message=refusal)
    with pytest.raises(ForgeFailed, match="Actions is not allowed") as raised:
        forge.open("cart", READY)
    assert f"{site.web_url}/settings/actions" in raised.value.fix


def test_a_missing_gh_is_named(forge, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ForgeFailed, match="gh, which is not installed"):
        forge.issues("agent")


def test_the_user_s_display_settings_do_not_spoil_gh_s_output(site, forge, monkeypatch):
    for name, value in {"CLICOLOR_FORCE": "1", "GH_DEBUG": "api", "GH_FORCE_TTY": "1"}.items():
        monkeypatch.setenv(name, value)
    assert forge.may_write("maintainer")


def test_a_rate_limit_of_graphql_is_recognised(site, forge):
    site.add_issue("Do this", labels=["agent"])
    errors = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 4102444800}
    site.front.failures.append(Failure(json_response(200, errors, headers), "graphql", False))
    with pytest.raises(ForgeFailed, match="rate limit of"):
        forge.issues("agent")


def test_someone_with_triage_access_may_label_but_not_write(site, forge):
    site.state.roles["stranger"] = "triage"
    site.add_issue("Do this", labels=["agent"], by="stranger")
    assert forge.issues("agent")[0].doubt == ""
    assert not forge.may_write("stranger")


def test_a_stranger_s_later_edit_of_the_text_is_not_hidden_by_a_maintainer_s(site, forge):
    number = site.add_issue("Do this", "Please", by="stranger")
    site.add_label(number, "agent")
    site.edit_issue(number, text="Also something else", by="stranger")
    site.edit_issue(number, text="Also something else.")
    assert forge.issues("agent")[0].doubt.startswith(
        "its text was edited after the labelling by stranger"
    )
