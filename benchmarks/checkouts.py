"""Time a task's worktree beside a large node_modules, and a finish in a large repository.

python benchmarks/checkouts.py
"""

import statistics
import tempfile
import time
from pathlib import Path

from harness import git, relay

PACKAGE_FILES = 30_000
TRACKED_FILES = 20_000
ROUNDS = 5


def write_many(folder: Path, count: int, name: str) -> None:
    """Files of 2 KB, twenty to a folder."""
    for number in range(count):
        path = folder / f"part{number // 20}" / name.format(number % 20)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"// {number}\n" + "x = 1;\n" * 290)


def write_feature(root: Path, name: str) -> None:
    (root / f"src/{name}.js").write_text(
        f"exports.{name} = function (n) {{\n  return n + 1;\n}};\n"
    )
    check = f"require('node:assert').equal(require('../src/{name}').{name}(1), 2)"
    (root / f"test/{name}.test.js").write_text(f"require('node:test')('{name}', () => {check});\n")


def node_project(root: Path, *, tracked: int = 0, packages: int = 0) -> Path:
    for folder in ("src", "test"):
        (root / folder).mkdir(parents=True)
    write_feature(root, "base")
    write_many(root / "src", tracked, "file{}.js")
    write_many(root / "node_modules", packages, "file{}.js")
    (root / ".gitignore").write_text("node_modules/\n")
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "-c", "gc.auto=0", "commit", "-qm", "Start")
    git(root, "repack", "-adq")
    # By the folder, or Node's own search of 20,000 files would be measured too.
    assert relay(root, "onboard", "--test-command", "node --test test/")["ok"]
    return root


def timed(root: Path, *args: str) -> tuple[float, dict]:
    started = time.perf_counter()
    result = relay(root, *args)
    assert result["ok"], result
    return time.perf_counter() - started, result


def add_task(root: Path, name: str) -> str:
    added = relay(root, "task", "add", name, "--acceptance", f"test:test/{name}.test.js")
    git(root, "commit", "-qam", f"Queue {name}")
    return added["task"]["id"]


def finish(root: Path, task: str, name: str) -> float:
    write_feature(root, name)
    seconds, ended = timed(root, "session", "end", "--done", task, "--summary", name)
    assert ended["evidence"]["proof"] == "proved", ended
    return seconds


def time_worktrees(root: Path) -> list[float]:
    """A run finishes each task, and so clears its worktree away before the next is made."""
    times = []
    for number in range(ROUNDS + 1):
        task = add_task(root, name := f"feature{number}")
        seconds, claimed = timed(root, "claim", task, "--worktree")
        times.append(seconds)
        write_feature(Path(claimed["worktree"]), name)
        timed(root, "release", task)
        timed(root, "run", "--agent", f"a=relay session end --done {task} --summary {name}")
    return times


def time_finishes(roots: list[Path]) -> list[list[float]]:
    """In turn, so that a drift in the machine's speed falls on all alike."""
    times: list[list[float]] = [[] for _ in roots]
    for number in range(ROUNDS + 1):
        for root, own in zip(roots, times, strict=True):
            task = add_task(root, name := f"feature{number}")
            timed(root, "claim", task)
            own.append(finish(root, task, name))
    return times


def show(what: str, times: list[float]) -> float:
    later = statistics.median(times[1:])
    print(f"{what}: the first {times[0]:.1f} s, then {later:.1f} s")
    return later


def main(scratch: Path) -> None:
    roots = [
        node_project(scratch / "tiny"),
        node_project(scratch / "large", tracked=TRACKED_FILES),
        node_project(scratch / "packages", packages=PACKAGE_FILES),
    ]
    tiny, large, with_packages = time_finishes(roots)
    usual = show("A finish in a tiny repository", tiny)
    ratio = show(f"A finish among {TRACKED_FILES:,} files", large) / usual
    print(f"That is {ratio:.2f} times as long (target: 1.5)")
    show(f"A finish beside {PACKAGE_FILES:,} files of packages", with_packages)
    worktrees = node_project(scratch / "worktrees", packages=PACKAGE_FILES)
    show("A worktree beside those packages (target: 3 s)", time_worktrees(worktrees))
    for root in (*roots, worktrees):
        relay(root, "clean", "--confirm")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
