"""Both clients open, find, update and read pull requests."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from forges.site import SiteRefused

from relay.forge import ForgeFailed
from relay.forge.base import Proposal

CART = Proposal("Add a cart", "It holds @things, {owner} and 汉字.\n\n- one\n- two", "main")


def writes(site):
    return [call for call in site.api_calls if not call.startswith("GET")]


def test_an_opened_request_reads_back(site, forge, push):
    head = push("relay/T001")
    assert forge.pull_requests("relay/T001") == []
    request = forge.open("relay/T001", CART)
    assert request[2:] == ("relay/T001", CART, "open", head, "")
    assert request.url.startswith(site.web_url)
    assert forge.pull_requests("relay/T001") == site.requests() == [request]
    assert forge.pull_requests("relay/T00") == []


def test_a_branch_gets_no_second_open_request(site, forge, push):
    push("other")
    push("cart")
    first = forge.open("cart", CART)
    assert forge.open("cart", CART._replace(base="other")) == first
    assert len(site.requests()) == 1


def test_threads_share_a_forge(site, forge, push):
    branches = ["one", "two", "three"]
    for branch in branches:
        push(branch)
    with ThreadPoolExecutor(3) as pool:
        opened = list(pool.map(lambda branch: forge.open(branch, CART), branches))
    assert [forge.pull_requests(branch) for branch in branches] == [[one] for one in opened]


def test_a_branch_s_requests_come_newest_first(site, forge, push):
    push("cart")
    first = forge.open("cart", CART)
    site.close(first.number)
    second = forge.open("cart", CART)
    found = [(one.number, one.state) for one in forge.pull_requests("cart")]
    assert found == [(second.number, "open"), (first.number, "closed")]


def test_the_head_follows_a_push_and_a_forced_push(site, forge, push, repo):
    push("cart")
    forge.open("cart", CART)
    head = push("cart", {"more.txt": "more\n"}, start="cart")
    assert forge.pull_requests("cart")[0].head == head
    head = push("cart", {"anew.txt": "anew\n"})
    assert forge.pull_requests("cart")[0].head == head
    assert site.changed_files(1) == ["anew.txt"]
    assert repo.git("ls-remote", site.url, "refs/pull/1/head").startswith(head)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_merged_request_is_found_after_its_branch_is_deleted(site, new_forge, push, repo, method):
    issue = site.add_issue("A cart")
    head = push("cart")
    push("main", {"meanwhile.txt": "x\n"})
    request = new_forge().open("cart", CART._replace(body=f"Closes #{issue}"))
    site.merge(request.number, method, delete_branch=True)
    [merged] = new_forge().pull_requests("cart")
    assert (merged.state, merged.head) == ("merged", head)
    assert repo.git("ls-remote", "--heads", site.url) == f"{merged.merged_as}\trefs/heads/main"
    repo.git("fetch", "-q", site.url, "main")
    assert {"cart.txt", "meanwhile.txt"} < set(
        repo.git("ls-tree", "--name-only", "FETCH_HEAD").split()
    )
    assert not site.issue_is_open(issue)


def test_a_stacked_request_moves_to_the_base_of_its_merged_parent(site, forge, push):
    push("parent")
    push("child", start="parent")
    parent = forge.open("parent", CART)
    child = forge.open("child", CART._replace(base="parent"))
    assert site.changed_files(child.number) == ["child.txt"]
    site.merge(parent.number, delete_branch=True)
    [child] = forge.pull_requests("child")
    assert (child.state, child.proposal.base) == ("open", "main")


def test_what_becomes_of_a_stacked_request_when_git_deletes_its_base(site, forge, push, repo):
    push("parent")
    push("child", start="parent")
    forge.open("child", CART._replace(base="parent"))
    repo.git("push", "-q", site.url, ":parent")
    site.settle()
    [child] = forge.pull_requests("child")
    expected = {"github": ("closed", "parent"), "gitea": ("open", "main")}
    assert (child.state, child.proposal.base) == expected[site.kind]


@pytest.mark.parametrize("end", ["merge", "close"])
def test_the_head_stays_once_a_request_has_ended(site, forge, push, end):
    head = push("cart")
    getattr(site, end)(forge.open("cart", CART).number)
    push("cart", {"later.txt": "later\n"}, start="cart")
    site.settle()
    assert forge.pull_requests("cart")[0].head == site.request(1).head == head


def test_a_conflict_stops_a_merge(site, forge, push):
    push("cart", {"README.md": "ours\n"})
    request = forge.open("cart", CART)
    assert site.is_mergeable(request.number)
    push("main", {"README.md": "theirs\n"})
    assert not site.is_mergeable(request.number)
    with pytest.raises(SiteRefused):
        site.merge(request.number)


def test_a_draft_becomes_ready_and_a_draft_again(site, forge, push):
    push("cart")
    draft = CART._replace(is_draft=True)
    request = forge.open("cart", draft)
    assert request.proposal == draft
    with pytest.raises(SiteRefused):
        site.merge(request.number)
    for proposal in (CART, draft):
        request = forge.update(request, proposal)
        assert request.proposal == site.request(request.number).proposal == proposal
    site.mark_ready(request.number)
    assert forge.pull_requests("cart")[0].proposal == CART


def test_an_update_changes_the_title_the_text_and_the_base(site, forge, push):
    push("parent")
    push("cart", start="parent")
    wanted = Proposal("Add a basket", "", "parent")
    updated = forge.update(forge.open("cart", CART), wanted)
    assert updated.proposal == wanted
    assert site.requests() == [updated]


@pytest.mark.parametrize("title", [" Add  a\ncart ", "WIP: Add a cart", "长" * 300])
def test_an_update_that_changes_nothing_sends_nothing(site, forge, push, title):
    push("cart")
    proposal = Proposal(title, "One\r\nTwo  \n\n", "main")
    forge.open("cart", proposal)
    [request] = forge.pull_requests("cart")
    site.api_calls.clear()
    assert forge.update(request, proposal) == request
    assert not request.proposal.is_draft
    assert site.api_calls == []


def test_reviews_come_with_their_comments_on_lines(site, forge, push):
    lines = [f"line {number}\n" for number in range(1, 41)]
    push("main", {"long.txt": "".join(lines)})
    lines[29] = "changed\n"
    push("cart", {"long.txt": "".join(lines)})
    request = forge.open("cart", CART)
    site.review(1, "changes requested", "Not yet", "long.txt", 30, "Why?")
    site.review(1, "approved", "Fine by me", by="stranger")
    site.review(1, "commented", "A note", by="bot")
    reviews = forge.reviews(request)
    assert [(one.author, one.verdict, one.text) for one in reviews] == [
        ("maintainer", "changes requested", "Not yet"),
        ("stranger", "approved", "Fine by me"),
        ("bot", "commented", "A note"),
    ]
    assert [one[1:] for one in reviews[0].comments] == [("maintainer", "Why?", "long.txt", 30)]
    assert reviews[1].comments == ()
    assert forge.comments(request) == []


def test_pending_and_dismissed_reviews_are_left_out(site, forge, push):
    push("cart")
    request = forge.open("cart", CART)
    site.dismiss_review(1, site.review(1, "changes requested", "No"))
    site.review(1, "pending", "Still writing", "cart.txt", 1, "Hm", by="bot")
    assert forge.reviews(request) == []


def test_nobody_requests_changes_on_their_own_request(site, forge, push):
    push("cart")
    forge.open("cart", CART)
    with pytest.raises(SiteRefused, match="422"):
        site.review(1, "changes requested", "No", by="bot")


@pytest.mark.slow
def test_comments_and_reviews_are_read_to_the_last_page(site, forge, push):
    push("cart")
    request = forge.open("cart", CART)
    texts = [f"Note {number}" for number in range(7)]
    for text in texts:
        site.comment(1, text)
        site.review(1, "commented", text)
    assert [one.text for one in forge.reviews(request)] == texts
    assert [one.text for one in forge.comments(request)] == texts
    assert forge.comments(request) == site.comments(1)


def test_who_may_write_is_asked_once(site, forge):
    answers = {"maintainer": True, "bot": True, "stranger": False, "no-such-user": False, "": False}
    assert {login: forge.may_write(login) for login in answers} == answers
    site.api_calls.clear()
    assert {login: forge.may_write(login) for login in answers} == answers
    assert site.api_calls == []


def test_a_request_that_was_made_in_spite_of_a_failure_is_returned(site, forge, push):
    push("cart")
    site.fail_next(matching="POST", after=True)
    assert [forge.open("cart", CART)] == site.requests()
    assert len(writes(site)) == 1


def test_a_request_that_another_machine_made_first_is_returned(site, forge, push, monkeypatch):
    push("cart")
    create = forge._create

    def lose_the_race(*arguments):
        site.api("POST", "pulls", {"title": "First", "head": "cart", "base": "main"})
        return create(*arguments)

    monkeypatch.setattr(forge, "_create", lose_the_race)
    assert forge.open("cart", CART).proposal.title == "First"


def test_a_request_that_failed_can_be_opened_later(site, forge, push):
    push("cart")
    site.fail_next(matching="POST")
    with pytest.raises(ForgeFailed, match=r"is down .*HTTP 502"):
        forge.open("cart", CART)
    assert site.requests() == []
    assert [forge.open("cart", CART)] == site.requests()


@pytest.mark.parametrize("after", [False, True])
def test_an_update_is_tried_again(site, forge, push, after):
    push("cart")
    request = forge.open("cart", CART)
    site.fail_next(matching="PATCH", after=after)
    assert forge.update(request, CART._replace(body="New")).proposal.body == "New"
