"""Both clients list labelled issues, and say when a label is no sign of a maintainer's wish."""

import pytest

from relay.forge.base import Proposal


def doubt(forge):
    [issue] = forge.issues("agent")
    return issue.doubt


def test_only_open_issues_with_the_label_are_listed(site, forge, push):
    site.add_issue("Unlabelled")
    wanted = site.add_issue("Add a cart", "One\r\nTwo", ["agent", "bug"])
    site.close(site.add_issue("Closed", labels=["agent"]))
    push("cart")
    site.add_label(forge.open("cart", Proposal("A request", "", "main")).number, "agent")
    url = f"{site.web_url}/issues/{wanted}"
    assert forge.issues("agent") == [(wanted, "Add a cart", "One\nTwo", url, (), "")]
    assert forge.issues("no-such-label") == []


@pytest.mark.parametrize("label", ["Good First Issue", "small, safe & 好"])
def test_a_label_may_have_any_name_in_any_case(site, forge, label):
    site.add_issue("Other", labels=["small"])
    site.add_issue("Wanted", labels=[label])
    assert [(one.title, one.text) for one in forge.issues(label.lower())] == [("Wanted", "")]


@pytest.mark.slow
def test_issues_are_read_to_the_last_page_and_come_oldest_first(site, forge):
    numbers = [site.add_issue(f"Issue {n}", labels=["agent"]) for n in range(7)]
    assert [one.number for one in forge.issues("agent")] == numbers


def test_all_open_blockers_are_named(site, forge):
    blockers = [site.add_issue(f"Blocker {n}") for n in range(7)]
    site.add_issue("Last", labels=["agent"], blocked_by=blockers)
    site.close(blockers[0])
    [issue] = forge.issues("agent")
    assert sorted(issue.blocked_by) == [f"{site.web_url}/issues/{n}" for n in blockers[1:]]


def test_a_forge_without_dependencies_has_no_blockers(site, forge):
    site.add_issue("Second", labels=["agent"], blocked_by=[site.add_issue("First")])
    if site.kind == "github":
        site.stand_in.has_dependencies = False
    else:
        site.api(
            "PATCH",
            "",
            {"has_issues": True, "internal_tracker": {"enable_issue_dependencies": False}},
        )
    assert forge.issues("agent")[0].blocked_by == ()


def test_a_stranger_s_own_label_counts_once_a_maintainer_puts_it_on(site, forge):
    number = site.add_issue("Do this", labels=["agent"], by="stranger")
    site.add_label(number, "bug")
    assert doubt(forge) == "the label was put on by stranger, who has no write access"
    site.remove_label(number, "agent")
    site.add_label(number, "agent")
    assert doubt(forge) == ""


def test_edits_before_the_labelling_and_by_maintainers_raise_no_doubt(site, forge):
    number = site.add_issue("Do this", "Please", by="stranger")
    site.edit_issue(number, "Do that", "Now", by="stranger")
    site.add_label(number, "agent")
    if site.kind == "github":  # Gitea does not tell who has edited.
        site.edit_issue(number, "Do that well", "Soon")
    assert doubt(forge) == ""


def test_a_stranger_s_later_edit_of_the_title_raises_doubt(site, forge):
    number = site.add_issue("Do this", by="stranger")
    site.add_label(number, "agent")
    for n in range(6):  # The edit is then on a later page.
        site.add_label(number, f"other-{n}")
    site.edit_issue(number, title="Do that", by="stranger")
    assert doubt(forge).startswith("its title was edited after the labelling by stranger")
