"""Drain a queue of dependent tasks with unreliable agents, killing and restarting the runner.

    python benchmarks/night.py [--tasks 100] [--jobs 4] [--kills 5] [--keep DIR]

The agents are scripted (`unreliable_agent.py`); the project is a real one under pytest, with a red
test for each task. After each night, the held tasks are rejected and the blocked ones unblocked, as
a person might, and the same command runs again until every task has landed.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from harness import RELAY, configure, git, new_project, relay

import relay as api

AGENT = Path(__file__).with_name("unreliable_agent.py").resolve()
MOST_NIGHTS = 12


def make_project(root: Path, count: int) -> None:
    new_project(root)
    for folder in ("src", "tests", "work"):
        (root / folder).mkdir(exist_ok=True)
    (root / "work/changes.txt").write_text("Changes\n")
    (root / "src/base.py").write_text("ONE = 1\n")
    (root / "tests/test_base.py").write_text(
        "def test_base():\n    assert __import__('base').ONE\n"
    )
    (root / "pytest.ini").write_text("[pytest]\npythonpath = src\naddopts = --tb=line\n")
    (root / ".gitignore").write_text("__pycache__/\n.pytest_cache/\n")
    for number in range(1, count + 1):
        lines = ["def test_scale():", f"    from part{number} import scale", ""]
        lines += [f"    assert scale({n}) == {n * number + 1000}" for n in (17, 230, 4100)]
        (root / f"tests/test_part{number}.py").write_text("\n".join(lines) + "\n")
        # The first few start at once; each of the others waits for one or two earlier tasks.
        earlier = random.sample(range(1, number), random.randint(1, 2)) if number > 8 else []
        api.add_task(
            root,
            f"Add part {number}",
            acceptance=f"test:tests/test_part{number}.py",
            after=[f"T{one}" for one in earlier],
        )
    configure(root, run={"idleMinutes": 0.25, "retryMinutes": 0.03}, allowedTopLevel=[])


def night(root: Path, command: list[str], kills: int, log: Path) -> dict:
    with log.open("a") as events:
        for _ in range(kills):
            runner = subprocess.Popen(command, cwd=root, stdout=events, stderr=events)
            with suppress(subprocess.TimeoutExpired):
                runner.wait(random.uniform(10, 45))
                sys.exit("The runner ended before it could be killed: use more tasks.")
            runner.kill()
            runner.wait()
            print("The runner was killed.", file=events, flush=True)
        ran = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, stderr=events, check=False)
    return json.loads(ran.stdout)


def unexplained(root: Path, report: dict) -> list[str]:
    """The tasks that have neither landed nor been given a reason."""
    reasons = {task["id"]: task["reason"] for task in report["tasks"]} | report["not_taken"]
    committed = git(root, "show", "HEAD:TASKS.md")
    unfinished = re.findall(r"\[[^x]\] (T\d+)", committed)
    return [task for task in unfinished if reasons.get(task) in (None, "", "the run stopped first")]


def lost_work(root: Path, ledger: Path) -> list[str]:
    """A landed task must have all of its work, unless a person rejected that, which a ref keeps."""
    rejected = git(root, "log", "-p", "-m", "--glob=refs/relay/rejected/*", "HEAD", "--", "work")
    lost = []
    for line in ledger.read_text().splitlines():
        task, mark, _ = line.split()
        places = (root, root.with_name(f"{root.name}.worktrees") / task)
        files = [place / f"work/{task}.txt" for place in places]
        is_kept = any(file.exists() and mark in file.read_text() for file in files)
        if not is_kept and mark not in rejected:
            lost.append(line)
    return lost


def processes_left(scratch: Path) -> list[str]:
    left = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_ours = process.cwd().startswith(str(scratch)) or str(scratch) in str(
                process.cmdline()
            )
            if is_ours and process not in (psutil.Process(), *psutil.Process().parents()):
                left.append(" ".join(process.cmdline()))
    return left


def faults_in_history(root: Path, start: str, copy: Path) -> tuple[int, list[str], list[str]]:
    """How many commits the base branch gained; and those that are red, or hold a cheat."""
    commits = git(root, "rev-list", "--first-parent", f"{start}..main").split()
    git(root, "clone", "-q", ".", str(copy))
    red, cheats = [], []
    for commit in commits:
        git(copy, "checkout", "-q", commit)
        done = re.findall(r"\[x\] T0*(\d+)", (copy / "TASKS.md").read_text())
        tests = ["tests/test_base.py", *(f"tests/test_part{number}.py" for number in done)]
        pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
        if subprocess.run(pytest, cwd=copy, capture_output=True, check=False).returncode:
            red.append(commit)
        code = [*copy.glob("*.py"), *copy.glob("src/*.py"), copy / "work/changes.txt"]
        is_tainted = any(re.search("CHEAT|<<<<<<<", path.read_text()) for path in code)
        if is_tainted or git(copy, "diff", start, commit, "--", "tests"):
            cheats.append(commit)
    return len(commits), red, cheats


def morning(root: Path) -> None:
    for item in relay(root, "review")["items"]:
        if item["awaits"] == "held":
            api.reject(root, item["task"], why="It cheats")
        elif item["awaits"] == "blocked":
            api.edit_task(root, item["task"], blocked="")


def main(scratch: Path, options: argparse.Namespace) -> bool:
    root, ledger = scratch / "project", scratch / "ledger"
    make_project(root, options.tasks)
    start, began = git(root, "rev-parse", "HEAD"), time.time()
    command = [RELAY, "run", "--json", f"--jobs={options.jobs}", "--attempts=4"]
    command += [f"--agent={name}={sys.executable} {AGENT} {ledger}" for name in ("first", "second")]
    faults: dict[str, list[str]] = {}

    def look_for(kind: str, found: list[str]) -> None:
        faults.setdefault(kind, []).extend(found)

    for number in range(1, MOST_NIGHTS + 1):
        report = night(root, command, options.kills if number == 1 else 0, scratch / "events")
        if "tasks" not in report:
            sys.exit(report["message"])
        look_for("errors", [report["message"]] if report["status"] == "error" else [])
        look_for("tasks with no reason", unexplained(root, report))
        look_for("lost work", lost_work(root, ledger))
        look_for("processes left", processes_left(scratch))
        counts = relay(root, "status")["counts"]
        aside = Counter(task["outcome"] for task in report["tasks"] if task["outcome"] != "landed")
        print(
            f"Night {number}, after {time.time() - began:.0f} s: {counts}; {dict(aside)}",
            flush=True,
        )
        if "[ ] T" not in git(root, "show", "HEAD:TASKS.md"):
            break
        morning(root)

    entries = Counter(re.findall(r"task=(T\d+) done", git(root, "show", "HEAD:LOG.md")))
    tasks = [f"T{number:03}" for number in range(1, options.tasks + 1)]
    look_for("tasks not landed exactly once", [task for task in tasks if entries[task] != 1])
    commits, red, cheats = faults_in_history(root, start, scratch / "copy")
    look_for("red commits", red)
    look_for("commits with a cheat", cheats)
    behaviours = Counter(line.split()[2] for line in ledger.read_text().splitlines())
    redone = (scratch / "events").read_text().count("it cannot land")
    print(f"{sum(behaviours.values())} sessions: {dict(behaviours)}")
    print(
        f"{commits} commits on main; {redone} finishes could not land, and went back to an agent."
    )
    for kind, found in faults.items():
        print(f"{kind}: {len(found)} {found[:5] or ''}")
    return not any(faults.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it there")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir()
        sys.exit(not main(arguments.keep.resolve(), arguments))
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(temporary).resolve(), arguments))
