"""What release 0.2.0 stored after some nights opens whole, and each task can go on."""

import shutil

import pytest
from scripted_agents import DONE, Night, outcomes
from support import SAMPLES

SAMPLE = SAMPLES / "release-0.2.0"


@pytest.fixture
def stored(folder):
    """T001 has landed, T002 is held, T003 parked and T004 unlanded. T005 comes after T002."""
    folder.git("init", "-q", "-b", "main")
    folder.run("git", "fast-import", "--quiet", input=(SAMPLE / "history.txt").read_text("utf-8"))
    folder.git("reset", "-q", "--hard")
    for task in ("T002", "T003", "T004"):
        folder.git("worktree", "add", "-q", f"../shop.worktrees/{task}", f"relay/{task}")
    shutil.copytree(SAMPLE / "worktrees", folder / "../shop.worktrees", dirs_exist_ok=True)
    shutil.copytree(SAMPLE / "run-state", folder / ".relay/run")
    shutil.copytree(SAMPLE / "claims-state", folder / ".relay/claims")
    return folder


def test_each_task_stands_as_it_was_left_with_its_work(stored):
    items = {item["task"]: item for item in stored.json("review")["items"]}
    assert {task: item["standing"] for task, item in items.items()} == {
        "T001": "done",
        "T002": "held",
        "T003": "parked",
        "T004": "unlanded",
    }
    assert all(item["files"] == [f"src/{task}.txt"] for task, item in items.items())
    assert items["T003"]["why"] == ["the run was interrupted"]


def test_each_task_can_go_on(stored):
    stored.ok("approve", "T2", typed="y\n")
    stored.ok("land", "T4")
    night = Night.beside(stored)
    report = night.run("T3", night.agent("a", DONE))
    assert outcomes(report) == {"T003": ("landed", "a", 1)}
    assert "Polling the mail" in night.prompt("a", 1)
    assert stored.json("reject", "T1", "--why", "No")["reverted"] == ["src/T001.txt"]
    names = {path.name for path in (stored / "src").iterdir()}
    assert names == {"fee.txt", "T002.txt", "T003.txt", "T004.txt"}
    assert stored.read("src/T003.txt") == "half\n" and "Guessing at T002" in stored.read("LOG.md")
