"""A suggested command that is run with its dots still in it."""

import pytest


@pytest.mark.parametrize("dots", ["…", "...", " … ", "“…”"])
@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("answer", "T1"), "TEXT"),
        (("reject", "T1", "--why"), "--why"),
        (("task", "edit", "T1", "--append-notes"), "--append-notes"),
        (("session", "end", "--maintenance", "--summary", "Tidy", "--risk"), "--risk"),
    ],
)
def test_it_is_refused_and_changes_nothing(project, command, name, dots):
    project.ok("task", "add", "One", "--blocked", "Which way?")
    before = project.read("TASKS.md"), project.head

    assert f"{name} is only" in project.fails(*command, dots)
    assert (project.read("TASKS.md"), project.head) == before


def test_words_may_end_in_dots(project):
    project.ok("task", "add", "One", "--blocked", "Which way?")
    project.ok("answer", "T1", "Down, I suppose…")
    assert "Down, I suppose…" in project.read("TASKS.md")
