"""For `speed.py`: generate projects of any size."""

import subprocess
import time
from pathlib import Path

from harness import configure, git, new_project
from speed_timing import seconds

from relay.documents.pending import Pending

# When the first generated handoff was made, in seconds since 1970. One follows every ten minutes.
FIRST_HANDOFF = 1_735_689_600


def relay_project(root: Path, size: int) -> Path:
    """Half of the tasks are done, every fifth waits for another, and each has a log entry."""
    new_project(root)

    def task(n: int) -> str:
        after = f"  After: T{n - 1:03}\n" if n % 5 == 0 else ""
        mark = " " if n > size // 2 else "x"
        return f"- [{mark}] T{n:03} Handle case {n}\n  Acceptance: Case {n} works\n{after}"

    def entry(n: int) -> str:
        about = f"T{n:03} done" if n <= size // 2 else "maintenance"
        dead_end = f"- Dead end: Caching case {n} went stale\n" if n % 10 == 0 else ""
        header = f"## 2026-01-01 10:00 | model=bench | task={about}"
        return f"\n{header}\n- Summary: Handled case {n}\n- Gate: 1 passed\n{dead_end}"

    todo, done = (map(task, range(a + 1, b + 1)) for a, b in ((size // 2, size), (0, size // 2)))
    sections = f"## In progress\n\n## To do\n{''.join(todo)}\n## Done\n{''.join(done)}"
    (root / "TASKS.md").write_text(f"# Tasks\n\n{sections}")
    (root / "LOG.md").write_text("# Log\n" + "".join(map(entry, range(size, 0, -1))))
    git(root, "commit", "-qam", "Generate")
    return root


def backlog_project(root: Path, size: int, backlog: str) -> Path:
    root.mkdir()
    git(root, "init", "-q")
    seconds([backlog, "init", "bench", "--defaults", "--integration-mode", "none"], root)
    for n in range(1, size + 1):
        status = "To Do" if n > size // 2 else "Done"
        after = f"[TASK-{n - 1}]" if n % 5 == 0 else "[]"
        (root / f"backlog/tasks/task-{n} - Handle-case-{n}.md").write_text(
            f"---\nid: TASK-{n}\ntitle: Handle case {n}\nstatus: {status}\nassignee: []\n"
            f"created_date: '2026-01-01 10:00'\nlabels: []\ndependencies: {after}\n---\n\n"
            f"## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 Case {n} works\n<!-- AC:END -->\n"
        )
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Generate")
    return root


def handoff_time(number: int) -> int:
    return FIRST_HANDOFF + number * 600


def finishing_entry(number: int) -> str:
    """One finish in a hundred is unproved, so that a review reaches far back for the weakest."""
    when = time.strftime("%Y-%m-%d %H:%M", time.gmtime(handoff_time(number)))
    grade = "unproved" if number % 100 == 1 else "proved"
    return (
        f"## {when} | model=bench | task=T{number:03} done\n- Summary: Handled case {number}\n"
        f"- Gate: 1 passed, 0 skipped | acceptance inherited | proof {grade}\n"
    )


def task_block(number: int, mark: str) -> str:
    return f"- [{mark}] T{number:03} Handle case {number}\n  Acceptance: Case {number} works\n"


def pending_project(root: Path, size: int, handoffs: int) -> Path:
    """Each pending handoff finishes a task and logs that. Every fifth also records a decision."""
    relay_project(root, size)
    (root / ".relay/pending").mkdir(exist_ok=True)
    # They are spread over the open tasks, but leave out those that wait for another.
    open_tasks = [number for number in range(size // 2 + 1, size + 1) if number % 5]
    for index in range(handoffs):
        number = open_tasks[index * len(open_tasks) // handoffs]
        # A year on, they are newer than all of the log.
        entry = finishing_entry(number).replace("## 2025-", "## 2026-")
        decision = f"## 2026-03-01 — Cache case {number}\n- Why: It is slow\n- Status: current\n"
        pending = Pending(
            log=entry,
            tasks=task_block(number, "x"),
            tasks_before=task_block(number, " "),
            decisions=decision if index % 5 == 0 else "",
        )
        (root / f".relay/pending/{index:04}.md").write_text(pending.text(), "utf-8")
    configure(root, pullRequests=True)
    return root


def project_with_history(root: Path, size: int) -> Path:
    """Each handoff has finished a task, with a log entry and a commit that changes one file."""
    new_project(root)
    branch = git(root, "symbolic-ref", "HEAD")
    commits = [f"reset {branch}\nfrom {git(root, 'rev-parse', 'HEAD')}\n"]
    for number in range(1, size + 1):
        trailers = f"Relay-Task: T{number:03}\nRelay-Model: bench\nRelay-Gate: passed"
        commits.append(
            f"commit {branch}\ncommitter bench <bench@example.com> {handoff_time(number)} +0000\n"
            f"data <<END\nHandle case {number}\n\n{trailers}\nEND\n"
            f"M 100644 inline src/case_{number % 100}.py\ndata <<END\nCASE = {number}\nEND\n"
        )
    stream = "\n".join(commits).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream, check=True)
    git(root, "checkout", "HEAD", "--", "src")

    done = "".join(task_block(number, "x") for number in range(size, 0, -1))
    to_do = task_block(size + 1, " ")
    (root / "TASKS.md").write_text(f"# Tasks\n\n## To do\n{to_do}\n## Done\n{done}")
    entries = map(finishing_entry, range(size, 0, -1))
    (root / "LOG.md").write_text("# Log\n\n" + "\n".join(entries))
    git(root, "commit", "-qam", "Generate")
    return root
