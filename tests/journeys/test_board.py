"""The board in real browsers. `browser/board.mjs` does the clicking and typing."""

import os
import shutil

import pytest
from support import CHECKOUT, need

pytestmark = pytest.mark.slow
MARKUP = "</script><img src=x onerror=\"document.title='broken'\">"
PARTS = ("members", "loans", "holds", "fines", "branches", "reports", "reminders", "donations")
JOBS = ("Store", "List", "Search", "Export", "Import", "Audit", "Archive")
TITLES = {
    4: "Scan a barcode at the desk",
    21: "Charge fees by the hour",
    23: "Pay fines by card",
    44: "Open a café",
}
BROWSERS = {"chrome": "chromium", "firefox": "firefox-esr"}


def queue_fifty(project):
    """Twenty in a tree, then three chains, a braid, and some that stand alone."""
    after = {n: [n // 2] for n in range(2, 21)} | {n: [n - 3] for n in range(24, 33)}
    after |= {n: [n - 2, n - 1] for n in range(36, 42)} | {21: [4], 50: [49]}
    for number in range(1, 51):
        title = TITLES.get(number, f"{JOBS[number % 7]} the library's {PARTS[number % 8]}")
        project.append("TASKS.md", f"- [ ] T{number:03} {title}\n")
        if number in after:
            project.append("TASKS.md", f"  After: {', '.join(f'T{n:03}' for n in after[number])}\n")
    notes = f"first line\nsecond line {MARKUP} {'and so on ' * 100}the very end"
    project.ok("task", "edit", "T4", "--notes", notes)


def work_a_night(project):
    project.commit({"src/rates.txt": "the old rate\n"})
    project.configure(protectedPaths=["src/rates.txt"])
    queue_fifty(project)
    project.commit()
    lessons = ("--risk", "Scanners differ", "--dead-end", "Guessing the check digit")
    for number in range(1, 8):
        model = ("--model", ("claude", "codex", "gemini")[number % 3])
        project.ok("claim", f"T{number}", *model)
        project.write({f"src/{number}.txt": "work\n"})
        project.finish(*model, *(lessons if number == 4 else ()), task=f"T{number:03}")
    tree = project.worktree("T22")
    tree.write({"src/22.txt": "work\n"})
    tree.finish(task="T022")
    project.ok("session", "end", "--task", "T23", "--blocked", "No merchant account")
    project.ok("note", "Oat milk curdles", "--dead-end", "--task", "T44")
    project.ok("claim", "T21", "--model", "codex")
    hours = "".join(f"hour {hour} costs {hour * 3} cents\n" for hour in range(2000))
    project.write({"src/rates.txt": None, "src/hours.txt": hours})
    assert project.done("--model", "codex", "--risk", "Old invoices change", task="T021").code == 3
    project.edit("TASKS.md", "\n- [ ] T050", "\n  After: T050\n- [ ] T050")  # A circle.


def use_the_board(project, scenario, browser):
    need("node", BROWSERS[browser])
    page = project.path.with_name("board.html")
    project.ok("board", "--output", page)
    script = CHECKOUT / "tests" / "browser" / "board.mjs"
    program = shutil.which(BROWSERS[browser])
    env = {**os.environ, "HOME": str(project.path.parent)}
    return project.run(
        "node", script, scenario, browser, program, page.as_uri(), env=env, check=False
    )


@pytest.mark.parametrize("browser", BROWSERS)
def test_a_person_does_the_ordinary_jobs_by_mouse_on_a_phone_and_by_keyboard(project, browser):
    work_a_night(project)

    used = use_the_board(project, "fifty", browser)

    assert used.code == 0, used.text


def test_ten_thousand_tasks_are_drawn_a_page_at_a_time(project):
    chain = "".join(f"- [ ] T{n:03} Step\n  After: T{n - 1:03}\n" for n in range(2, 10_000))
    project.append("TASKS.md", f"- [ ] T001 Step\n{chain}- [ ] T10000 A needle\n")

    used = use_the_board(project, "thousands", "chrome")

    assert used.code == 0, used.text
