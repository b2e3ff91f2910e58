"""Time `relay session end` against the project's own test command.

    python benchmarks/finish_cost.py [--against RELAY] [CLONE:COMMIT...]

With no commit, it finishes tasks in a new pytest project whose suite is all but empty. Each CLONE
is a throwaway one, with its environment installed, in which that commit is replayed as by
`history.py`.
With `--against`, another install of relay takes turns with this one.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import RELAY, git, relay
from history import Clone, grade_of

# Gets a project ready to finish a task, and returns that task's id.
Begin = Callable[[], str]
_numbers = itertools.count(1)


def add_a_function(root: Path) -> str:
    """Claim a task, and write one function and its test."""
    name = f"feature{next(_numbers)}"
    added = relay(root, "task", "add", name, "--acceptance", f"test:tests/test_{name}.py")
    git(root, "commit", "-qam", f"Queue {name}")
    task: str = added["task"]["id"]
    assert relay(root, "claim", task)["ok"]
    (root / f"src/shop/{name}.py").write_text(f"def {name}(n):\n    return n + 1\n")
    test = f"from shop.{name} import {name}\n\n\ndef test_it():\n    assert {name}(1) == 2\n"
    (root / "tests").mkdir(exist_ok=True)
    (root / f"tests/test_{name}.py").write_text(test)
    return task


def replay_a_commit(clone: Clone, commit: str) -> str:
    task, _ = clone.begin_task(commit, "Replay a commit")
    return task


def time_the_suites(root: Path) -> float:
    gate = json.loads((root / ".relay/manifest.json").read_text()).get("gate", {})
    suites = gate.get("suites", [{"command": ["pytest"]}])
    started = time.perf_counter()
    assert all(map(Clone(root, [], None).passes, suites)), f"{root} is red"
    return time.perf_counter() - started


def time_the_finish(root: Path, task: str, program: str) -> tuple[float, dict[str, Any]]:
    started = time.perf_counter()
    ended = relay(root, "session", "end", "--done", task, "--summary", "Finish", program=program)
    return time.perf_counter() - started, ended


def measure(name: str, root: Path, begin: Begin, programs: list[str], runs: int) -> list[float]:
    """Print a row, and return each relay's median cost as a multiple of the suite."""
    suites: list[float] = []
    ratios: dict[str, list[float]] = {program: [] for program in programs}
    verdicts = set()
    # The first finish copies the project's packages, and is not counted.
    time_the_finish(root, begin(), programs[0])
    for program in programs * runs:
        task = begin()
        suites.append(time_the_suites(root))
        seconds, ended = time_the_finish(root, task, program)
        ratios[program].append(seconds / suites[-1])
        verdicts.add(f"{ended['status']}, {grade_of(ended)}")
    medians = [statistics.median(ratios[program]) for program in programs]
    cells = [f"{statistics.median(suites):.2f} s", *(f"{ratio:.1f}×" for ratio in medians)]
    print("", name, " or ".join(sorted(verdicts)), *cells, "", sep=" | ", flush=True)
    return medians


def measure_an_empty_suite(programs: list[str], runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "shop")
        subprocess.run([RELAY, "init", str(root)], capture_output=True, check=True)
        measure("An empty pytest suite", root, partial(add_a_function, root), programs, runs)


def measure_commits(
    commits: list[str], test_command: str | None, programs: list[str], runs: int
) -> None:
    rows = []
    for clone_and_commit in commits:
        path, _, commit = clone_and_commit.rpartition(":")
        clone = Clone(Path(path).resolve(), [], test_command)
        begin = partial(replay_a_commit, clone, commit)
        rows.append(measure(f"{clone.root.name} {commit}", clone.root, begin, programs, runs))
    medians = [f"{statistics.median(column):.1f}×" for column in zip(*rows, strict=True)]
    print("", "Median", "", "", *medians, "", sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a finish against the bare test suite.")
    parser.add_argument("commits", nargs="*", metavar="CLONE:COMMIT")
    parser.add_argument("--against", help="another relay, such as the last release")
    parser.add_argument("--test-command", help="for `onboard`, where it cannot detect one")
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    programs = [RELAY, *filter(None, [arguments.against])]
    if arguments.commits:
        measure_commits(arguments.commits, arguments.test_command, programs, arguments.runs)
    else:
        measure_an_empty_suite(programs, arguments.runs)


if __name__ == "__main__":
    main()
