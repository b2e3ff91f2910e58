"""Time relay and Backlog.md in turn, as whole processes, on the same generated projects.

python benchmarks/speed.py PATH/TO/node_modules/.bin/backlog
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from harness import RELAY, configure, git, new_project, relay
from mcp import Client, StdioServerParameters
from speed_projects import backlog_project, pending_project, project_with_history, relay_project
from speed_timing import RUNS, in_turn, report, seconds

EMPTY_SERVER = "from mcp.server.mcpserver import MCPServer; MCPServer('empty').run()"
TARGETS = {100: (4, 2), 1000: (8, 5), 10_000: (30, 20)}


def compare_commands(ours: Path, theirs: Path, size: int, backlog: str) -> None:
    listing, writing = TARGETS[size]
    numbers = count(size // 2 + 1, 5)

    def claim_in_backlog() -> float:
        edit = ["task", "edit", str(next(numbers)), "-s", "In Progress", "-a", "@bench"]
        return seconds([backlog, *edit], theirs)

    def command(*args: str) -> Callable[[], float]:
        return partial(seconds, [backlog, *args], theirs)

    for args, rival, target in (
        (("task", "list", "--ready"), command("task", "list", "--plain", "-s", "To Do"), listing),
        (("task", "add", "New"), command("task", "create", "New"), writing),
        (("claim",), claim_in_backlog, writing),
    ):
        times = in_turn(
            partial(seconds, [RELAY, *args], ours), rival, runs=5 if size > 1000 else RUNS
        )
        report(f"`{' '.join(args[:2])}`, {size:,} tasks; Backlog.md", *times, faster=target)


def session_end(root: Path) -> float:
    task = relay(root, "claim")["task"]["id"]
    (root / "src").mkdir(exist_ok=True)
    (root / "src" / "work.py").write_text(task)
    return seconds([RELAY, "session", "end", "--done", task, "--summary", "Work"], root)


def compare_with_imports(projects: dict[int, Path], scratch: Path) -> None:
    imports = partial(seconds, [sys.executable, "-c", "import click, git, filelock"], scratch)
    for size, target in ((1000, 2), (10_000, 4)):
        for args in (("session", "start"), ("verify", "--fast")):
            times = in_turn(partial(seconds, [RELAY, *args], projects[size]), imports)
            report(f"`{' '.join(args)}`, {size:,} tasks; imports", *times, within=target)

    root = projects[1000]
    relay(root, "claim", "--owns", "src/api/", "--model", "codex")
    sent = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": "src/web/a.py"}}).encode()
    hook = partial(seconds, [RELAY, "hook", "edit", "--tool", "claude"], root, sent)
    bare = partial(seconds, [sys.executable, "-c", "pass"], scratch)
    report("The hook before an edit; `python -c pass`", *in_turn(hook, bare, runs=21), within=4)

    small, large = (relay_project(scratch / name, 100) for name in ("small", "large"))
    for number in range(50_000):
        path = large / "src" / str(number // 100) / f"{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(number))
    for root in (small, large):
        git(root, "config", "gc.auto", "0")
        configure(root, gate={"suites": [{"command": ["true"]}]})
    status = partial(seconds, ["git", "status"], large)
    ends = [partial(session_end, root) for root in (small, large)]
    few, many, base, one_status = in_turn(*ends, imports, status)
    report("`session end`; imports", few, base, within=4)
    report("Its extra time on 50,000 files; `git status`", many - few, one_status, within=8)


def compare_pending(scratch: Path) -> None:
    """Linear in each, four times the tasks and the handoffs cost at most four times as much.

    Growing as their product, they would cost up to sixteen times as much.
    """
    sizes = ((10_000, 0), (10_000, 50), (2500, 50), (10_000, 200))
    roots = [pending_project(scratch / f"pending{n}-{k}", n, k) for n, k in sizes]

    def from_the_commit(args: tuple[str, ...], root: Path) -> float:
        took = seconds([RELAY, *args], root)
        git(root, "checkout", "HEAD", "--", ".")
        git(root, "clean", "-fdq")
        return took

    reading = (("task", "list", "--ready"), ("session", "start"))
    for args in (*reading, ("task", "add", "New"), ("sync", "--fold")):
        name = f"`{' '.join(args[:2])}`"
        measures = [partial(from_the_commit, args, root) for root in roots]
        none, usual, short_list, many = in_turn(*measures, runs=5)
        if args in reading:
            report(f"{name}, 10,000 tasks, 50 pending; none pending", usual, none, within=2)
        report(f"{name}, 10,000 tasks, 200 pending; 2,500 and 50", many, short_list, within=4)


def compare_review(scratch: Path) -> None:
    for size in (1000, 10_000):
        root = project_with_history(scratch / f"history{size}", size)
        review = partial(seconds, [RELAY, "review"], root)
        start = partial(seconds, [RELAY, "session", "start"], root)
        report(f"`review`, {size:,} handoffs; `session start`", *in_turn(review, start), within=1.5)


def megabytes(root: Path, command: str) -> int:
    probe = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL); "
    probe += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    return int(
        subprocess.check_output([sys.executable, "-c", probe, RELAY, *command.split()], cwd=root)
    )


def peak_memory(root: Path) -> None:
    commands = ("task list --json", "session start", "verify", "recall case", "status")
    peaks = {command: megabytes(root, command) for command in commands}
    print(f"Peak memory in MB at 10,000 tasks (target 80): {peaks}")


def one_long_line(root: Path) -> None:
    new_project(root)
    for size in (10, 20, 40):
        (root / "TASKS.md").write_text(f"- [ ] T1 One\n  Notes: {'word ' * size * 200_000}\n")
        took = in_turn(partial(seconds, [RELAY, "session", "start"], root), runs=3)[0]
        print(f"A line of {size} MB: {took:.1f} s, {megabytes(root, 'session start')} MB")


async def compare_servers(ours: Path, theirs: Path, backlog: str) -> None:
    def server(cwd: Path, *command: str) -> Client:
        parameters = StdioServerParameters(
            command=command[0], args=[*command[1:]], cwd=cwd, env=dict(os.environ)
        )
        return Client(parameters, mode="legacy")

    async def start_up(*command: str) -> float:
        start = time.perf_counter()
        async with server(ours, *command) as client:
            await client.list_tools()
            return time.perf_counter() - start

    async def warm(client: Client, tool: str, **arguments: object) -> float:
        times = []
        for _ in range(RUNS + 1):
            start = time.perf_counter()
            assert not (await client.call_tool(tool, arguments)).is_error
            times.append(time.perf_counter() - start)
        return statistics.median(times[1:])

    pairs = [
        (await start_up(RELAY, "mcp"), await start_up(sys.executable, "-c", EMPTY_SERVER))
        for _ in range(31)  # With fewer, a few slow seconds move the ratio by a third.
    ]
    report(
        "MCP start-up; an empty server",
        *map(statistics.median, zip(*pairs, strict=True)),
        within=1.15,
    )
    async with server(ours, RELAY, "mcp") as one, server(theirs, backlog, "mcp", "start") as other:
        listing = (
            await warm(one, "relay_task", ready=True),
            await warm(other, "task_list", status="To Do", limit=20),
        )
        adding = (
            await warm(one, "relay_task", title="New"),
            await warm(other, "task_create", title="New"),
        )
    report("Warm MCP listing, 1,000 tasks; Backlog.md", *listing, faster=10)
    report("Warm MCP adding, 1,000 tasks; Backlog.md", *adding, faster=5)


def main(scratch: Path, backlog: str) -> None:
    print(
        "| relay; against | relay, ms | other, ms | Ratio | Target | |\n|---|--:|--:|--:|--:|---|"
    )
    ours = {size: relay_project(scratch / f"relay{size}", size) for size in TARGETS}
    theirs = {size: backlog_project(scratch / f"backlog{size}", size, backlog) for size in TARGETS}
    for size in TARGETS:
        compare_commands(ours[size], theirs[size], size, backlog)
    compare_with_imports(ours, scratch)
    compare_pending(scratch)
    compare_review(scratch)
    asyncio.run(compare_servers(ours[1000], theirs[1000], backlog))
    peak_memory(ours[10_000])
    one_long_line(scratch / "long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), str(Path(sys.argv[1]).absolute()))
