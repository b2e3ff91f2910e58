import os
import re

import pytest
from support import need

SCRIPT = "</script><img src=x onerror=\"document.title='broken'\">"
# Typed into the page by a script of the test's own, once the board has drawn itself.
FILTER = "<script>filter.value = 'needle'; filter.dispatchEvent(new Event('input'))</script>"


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
    assert "T003 Held: codex for 0 min, 4 h 0 min left" in screen


def test_the_board_draws_in_a_browser_keeps_text_text_and_filters(busy, tmp_path):
    need("chromium")
    busy.append(
        "TASKS.md", "".join(f"- [ ] T{n} Filler\n  After: T{n - 1}\n" for n in range(6, 10_000))
    )
    busy.append("TASKS.md", "- [ ] T10000 A needle\n")
    busy.ok("board", "--output", tmp_path / "board.html")
    (tmp_path / "filtered.html").write_text(busy.read("../board.html") + FILTER, "utf-8")

    def drawn(name):
        quiet = (
            "--no-first-run",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        )
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        browser = (
            "chromium",
            "--headless",
            *quiet,
            *as_root,
            f"--user-data-dir={tmp_path / name}.profile",
        )
        return busy.run(*browser, "--dump-dom", (tmp_path / name).as_uri()).out.partition(
            '<script id="data"'
        )[0]

    page, filtered = drawn("board.html"), drawn("filtered.html")

    assert "<img" not in page
    assert page.count("&lt;/script&gt;&lt;img") >= 4
    for shown in (
        "Waiting · 9995",
        ">unchecked<",
        "The held change",
        "<circle",
        "<path",
        "Show more",
    ):
        assert shown in page
    assert page.count("<li") < 100
    assert (filtered.count("<li"), "A needle" in filtered) == (1, True)


def test_the_board_replaces_no_other_file(project):
    assert "is not a board" in project.fails("board", "--output", "README.md")
