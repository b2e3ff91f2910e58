"""Time `relay board` with 10,000 tasks and 50 unseen changes, and note its peak memory."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import RELAY, git, new_project, relay
from speed_projects import finishing_entry, handoff_time, task_block

TASKS = 10_000
UNSEEN = 50
RUNS = 7


def source(number: int, name: str) -> str:
    return "".join(f"def {name}_{number}_{n}(fee):\n    return fee * {n}\n\n" for n in range(30))


def finish(root: Path, numbers: range) -> None:
    """Give each task a log entry and a commit that rewrites a module and its tests."""
    branch = git(root, "symbolic-ref", "HEAD")
    commits = [f"reset {branch}\nfrom {git(root, 'rev-parse', 'HEAD')}\n"]
    for number in numbers:
        trailers = f"Relay-Task: T{number:03}\nRelay-Model: bench\nRelay-Handoff: {number:012x}"
        commits.append(
            f"commit {branch}\ncommitter bench <bench@example.com> {handoff_time(number)} +0000\n"
            f"data <<END\nHandle case {number}\n\n{trailers}\nRelay-Gate: passed\nEND\n"
            + "".join(
                f"M 100644 inline {folder}/{name}_{number % 100}.py\n"
                f"data <<END\n{source(number, name)}END\n"
                for folder, name in (("src", "case"), ("tests", "test"))
            )
        )
    stream = "\n".join(commits).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream, check=True)
    git(root, "checkout", "HEAD", "--", "src", "tests")

    finished = range(numbers[-1], 0, -1)
    to_do = "".join(task_block(number, " ") for number in range(numbers.stop, TASKS + 1))
    done = "".join(task_block(number, "x") for number in finished)
    (root / "TASKS.md").write_text(f"# Tasks\n\n## To do\n{to_do}\n## Done\n{done}")
    entries = (f"{finishing_entry(number)}- Handoff: {number:012x}\n" for number in finished)
    (root / "LOG.md").write_text("# Log\n\n" + "\n".join(entries))
    git(root, "commit", "-qam", "Generate")


def project_after_a_night(root: Path, done: int) -> Path:
    new_project(root)
    finish(root, range(1, done - UNSEEN + 1))
    assert relay(root, "review", "--seen")["ok"]
    finish(root, range(done - UNSEEN + 1, done + 1))
    assert relay(root, "review")["total"] == UNSEEN
    return root


def measure(root: Path) -> tuple[float, float, float]:
    """Return the seconds, the processor's seconds with git's, and the largest process's MB."""
    start = time.perf_counter()
    child = subprocess.Popen([RELAY, "board"], cwd=root, stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--done", type=int, nargs="+", default=[TASKS // 2, TASKS])
    with tempfile.TemporaryDirectory() as scratch:
        for done in parser.parse_args().done:
            root = Path(scratch, str(done))
            # In a process of its own, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(project_after_a_night, root, done).result()
            rounds = [measure(root) for _ in range(RUNS + 1)][1:]
            took, processor, peak = map(statistics.median, zip(*rounds, strict=True))
            page = (root / ".relay/run/board.html").read_text("utf-8")
            assert page.count('"patch":') == UNSEEN * 2
            print(
                f"{done:,} of {TASKS:,} done: {took:.1f} s (target 3), {processor:.1f} s of "
                f"processor, {peak:.0f} MB (target 120); the page has {len(page) / 1e6:.1f} MB"
            )


if __name__ == "__main__":
    main()
