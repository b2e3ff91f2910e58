"""What `relay run` itself costs: time for each task, runs of the suite, and memory.

    python benchmarks/run_cost.py [--tasks 100]

A scripted agent does each task in a pytest project and hands over. It and pytest record their own
times, and the rest of the wall-clock time is the runner's. Memory is the runner's resident size.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from harness import RELAY, configure, git, new_project

import relay as api

AGENT = """\
date +%s.%N >> {scratch}/agent-times
N=${{RELAY_TASK#T}}
printf 'def double(value):\\n    return value * 2\\n' > src/part$N.py
printf 'from part%s import double\\n\\ndef test_double():\\n    assert double(4) == 8\\n' $N \\
    > tests/test_part$N.py
{noise}
relay session end --done $RELAY_TASK --summary "Add part $N"
date +%s.%N >> {scratch}/agent-times
"""
# A run that has the first test is one of the whole suite: proof runs only a task's own tests.
CONFTEST = """\
def pytest_collection_finish(session):
    with open({log!r}, "a") as log:
        is_whole = any("test_first" in item.nodeid for item in session.items)
        print(is_whole, file=log)
"""
CLAUDE_EVENT = '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}'
NOISES = {
    "1 GB with no line break": "head -c 1073741824 /dev/zero",
    "1 GB of events": f"yes '{CLAUDE_EVENT % ('word ' * 400)}' | head -c 1073741824; echo",
}


def make_project(scratch: Path, tasks: int) -> Path:
    scratch.mkdir()
    root = new_project(scratch / "project")
    files = {
        "src/first.py": "ONE = 1\n",
        "tests/test_first.py": "from first import ONE\n\ndef test_first():\n    assert ONE\n",
        "tests/conftest.py": CONFTEST.format(log=str(scratch / "pytest-runs")),
        "pytest.ini": "[pytest]\npythonpath = src\n",
        ".gitignore": "__pycache__/\n.pytest_cache/\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    for number in range(1, tasks + 1):
        api.add_task(root, f"Add part {number}", acceptance=f"test:tests/test_part{number:03}.py")
    configure(root, allowedTopLevel=[])
    return root


def run(root: Path, noise: str) -> list[tuple[int, float]]:
    """Return samples of how many agents had started, and the runner's megabytes."""
    scratch = root.parent
    # Under this name, its output goes through the reader of Claude Code's events.
    (scratch / "claude").write_text("#!/bin/sh\n" + AGENT.format(scratch=scratch, noise=noise))
    (scratch / "claude").chmod(0o755)
    times = scratch / "agent-times"
    times.touch()
    command = f'PATH="{scratch}:$PATH" exec {RELAY} run --agent claude --no-wait --no-review'
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    runner, samples = psutil.Popen(command, shell=True, cwd=root, **quiet), []
    while runner.poll() is None:
        with suppress(psutil.Error):
            started = (len(times.read_text().split()) + 1) // 2
            samples.append((started, runner.memory_info().rss / 2**20))
        time.sleep(0.1)
    if runner.returncode or "[ ] T" in git(root, "show", "HEAD:TASKS.md"):
        sys.exit("Not every task landed.")
    return samples


def measure_tasks(scratch: Path, tasks: int) -> None:
    root = make_project(scratch, tasks)
    began = time.time()
    samples = run(root, noise="")
    seconds = time.time() - began
    times = [float(line) for line in (scratch / "agent-times").read_text().split()]
    own = seconds - (sum(times[1::2]) - sum(times[::2]))
    print(
        f"{tasks} tasks in {seconds:.0f} s, of which {own / tasks:.2f} s a task outside the agent"
    )
    runs = (scratch / "pytest-runs").read_text().splitlines()
    print(f"{runs.count('True')} runs of the whole suite, and {runs.count('False')} of a part")
    sizes = {task: max(size for at, size in samples if at == task) for task in range(1, tasks + 1)}
    for task in range(max(1, tasks // 10), tasks, max(1, tasks // 10)):
        print(f"During task {task}: {sizes[task]:.0f} MB")
    print(f"During the last task and the review: {sizes[tasks]:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    with tempfile.TemporaryDirectory() as temporary:
        measure_tasks(Path(temporary, "tasks"), parser.parse_args().tasks)
        for number, (what, noise) in enumerate({"no output": "", **NOISES}.items()):
            project, start = make_project(Path(temporary, str(number)), 1), time.time()
            peak = max(size for _, size in run(project, noise))
            print(f"One task, {what}: at most {peak:.0f} MB, in {time.time() - start:.0f} s")
