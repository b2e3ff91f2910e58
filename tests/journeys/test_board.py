"""The board in real browsers. `browser/board.mjs` does the clicking and typing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from scripted_agents import DONE, HONEST, WORK, Night, answers, missing, prints
from support import CHECKOUT, need, wait_until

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
    project.ok("task", "edit", "T44", "--acceptance", "It sells crème brûlée")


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
        if number == 2:
            project.ok("review", "--seen")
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


def open_the_board(project, scenario, browser, *arguments):
    """Start a scenario on the page that a run keeps current, in a zone 5:45 ahead of UTC."""
    need("node", BROWSERS[browser])
    page = Path(project.json("board")["path"]).as_uri()
    script = CHECKOUT / "tests" / "browser" / "board.mjs"
    command = ["node", script, scenario, browser, shutil.which(BROWSERS[browser]), page, *arguments]
    env = {**os.environ, "HOME": str(project.path.parent), "TZ": "Asia/Kathmandu"}
    return subprocess.Popen(command, env=env, stderr=subprocess.PIPE, encoding="utf-8")


def assert_it_ends_well(person):
    errors = person.communicate(timeout=300)[1]
    assert person.returncode == 0, errors


def waits_for(signal):
    """The shell line with which an agent waits until the person in the browser is ready."""
    return f'until [ -e "$HERE/{signal}" ] || [ -e "$HERE/browser-closed" ]; do sleep 0.1; done'


@pytest.mark.parametrize("browser", BROWSERS)
def test_a_person_does_the_ordinary_jobs_by_mouse_on_a_phone_and_by_keyboard(project, browser):
    work_a_night(project)

    assert_it_ends_well(open_the_board(project, "fifty", browser))


@pytest.mark.parametrize("browser", BROWSERS)
def test_an_open_page_follows_a_night_and_then_tells_its_story(project, browser):
    project.commit({"src/old.txt": "a line that stays\n" * 9, "src/rates.txt": "the old rate\n"})
    night = Night.start(project, tasks=6, protectedPaths=["src/rates.txt"])
    night.run("T6", night.agent("earlier", HONEST), "--no-review")
    project.ok("review", "--seen")
    project.ok("task", "edit", "T1", "--acceptance", "The file has a better name")
    project.commit()
    moves = r"mv src/old.txt src/new.txt; seq 90 > src/long.txt; printf 'a\0b' > src/logo.png"
    first = night.agent("first", f"{moves}; echo Oh no; exit 1", DONE, HONEST, f"{WORK}; exit 75")
    second = night.agent(
        "second",
        f"{waits_for('reading')}; {HONEST}",
        f"{waits_for('selecting')}; echo dearer > src/rates.txt; {DONE} || true",
        f"{waits_for('typing')}; {HONEST}",
        f"{waits_for('in-a-task')}; {WORK}; relay session end --blocked 'Which currency?'",
    )
    advice = {"kind": "advice", "why": f"The name is vague {MARKUP}"}
    reviewer = night.reviewer("critic", answers(missing()), answers(advice), answers())
    person = open_the_board(project, "night", browser, night.folder)
    try:
        wait_until(lambda: (night.folder / "opened").exists() or person.poll() is not None)
        night.run(first, second, reviewer, code=3)
    finally:
        assert_it_ends_well(person)


def test_a_killed_run_and_its_cost_are_not_hidden_by_an_idle_one(project, monkeypatch):
    night = Night.start(project, tasks=2)
    usage = {"input_tokens": 1000, "output_tokens": 500}
    paid = prints({"type": "result", "subtype": "success", "total_cost_usd": 1.25, "usage": usage})
    agent = night.tool("claude", monkeypatch, f"{HONEST}; {paid}", "sleep 60")
    runner = project.spawn("run", agent, "--no-review", "--no-wait")
    wait_until(lambda: len(night.starts("claude")) == 2)
    runner.kill()
    runner.communicate()
    project.ok("task", "drop", "T2", "--why", "Not needed")
    project.commit()
    night.run(agent, "--no-review")

    assert_it_ends_well(open_the_board(project, "killed", "chrome"))


def test_ten_thousand_tasks_are_drawn_a_page_at_a_time(project):
    chain = "".join(f"- [ ] T{n:03} Step\n  After: T{n - 1:03}\n" for n in range(2, 10_000))
    project.append("TASKS.md", f"- [ ] T001 Step\n{chain}- [ ] T10000 A needle\n")

    assert_it_ends_well(open_the_board(project, "thousands", "chrome"))
