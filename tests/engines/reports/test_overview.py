import re

import pytest

SCRIPT = "</script><img src=x onerror=\"document.title='broken'\">"


@pytest.fixture
def busy(project):
    project.configure(protectedPaths=["README.md"])
    for title in ("Done", "Stuck", "Held", SCRIPT):
        project.ok("task", "add", title)
    project.ok("task", "add", "Waits", "--after", "T4")
    project.ok("session", "start")
    project.finish("--dead-end", SCRIPT)
    project.ok("decide", SCRIPT)
    project.ok("session", "end", "--task", "T2", "--blocked", "No access")
    project.ok("claim", "T3", "--model", "codex")
    project.append("README.md", SCRIPT)
    assert project.done("--model", "codex", task="T3").code == 3
    return project


def test_status_fits_one_screen_and_leads_with_what_needs_a_person(busy):
    busy.append("TASKS.md", "".join(f"- [ ] T{n} Filler\n" for n in range(100, 400)))

    screen = busy.ok()

    assert screen == busy.ok("status")
    assert len(screen.splitlines()) <= 30
    assert re.search(
        r"Needs a person\n- T003 held: .*relay approve T003.*\n- T002 blocked: No access", screen
    )
    assert "1 waiting, 1 held, 1 blocked" in screen and "## Claimed" not in screen


def test_the_board_replaces_no_other_file(project):
    assert "is not a board" in project.fails("board", "--output", "README.md")
