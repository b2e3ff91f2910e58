"""Eight scripted agents drain 100 tasks through claim, worktree, gate and land; some are killed."""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import RELAY, configure, git, new_project, relay

AGENTS, TASKS, KILL_RATE = 8, int(sys.argv[1]) if sys.argv[1:] else 100, 0.08
# Each task's file names the files that it builds on, and all of those must be there.
CHECK = "for need in $(cat src/*); do test -f src/$need || exit 1; done"
events: Counter[str] = Counter()


class Killed(Exception):
    """The agent died with its command, and remembers nothing."""


def step(chance: random.Random, cwd: Path, *args: str) -> dict[str, Any]:
    with subprocess.Popen([RELAY, *args, "--json"], cwd=cwd, stdout=subprocess.PIPE) as process:
        if chance.random() < KILL_RATE:
            time.sleep(chance.uniform(0.2, 2))
            events["killed"] += process.poll() is None
            process.kill()
            raise Killed
        result: dict[str, Any] = json.loads(process.communicate()[0])
    events[f"{args[0]} {result['status']}"] += 1
    if result["status"] not in ("ok", "refused"):
        print(args, result["message"])
    return result


def agent(root: Path, number: int) -> None:
    chance, deadline = random.Random(number), time.monotonic() + 3000
    while "- [ ]" in git(root, "show", "HEAD:TASKS.md") and time.monotonic() < deadline:
        try:
            claim = step(
                chance, root, "claim", "--worktree", "--ttl", "0.5", "--model", f"agent{number}"
            )
            if not claim["ok"]:
                time.sleep(2)
                # Whoever has nothing to do lands what a dead agent had finished.
                for orphan in relay(root, "status")["attention"][:1]:
                    step(chance, root, "land", orphan["task"])
                continue
            tree, task = Path(claim["worktree"]), claim["task"]
            (tree / "src" / task["id"]).write_text("".join(f"{id}\n" for id in task["after"]))
            handoff = ("--done", task["id"], "--summary", "Built", "--session", claim["session"])
            if step(chance, tree, "session", "end", *handoff)["ok"]:
                step(chance, root, "land", task["id"])
        except Killed:
            continue


def main(root: Path) -> None:
    chance, lines = random.Random(0), ["## To do"]
    for n in range(1, TASKS + 1):
        lines.append(f"- [ ] T{n:03} Build part {n}")
        lines += [f"  After: T{chance.randrange(1, n):03}"] if n > 8 and n % 2 else []
    (new_project(root) / "TASKS.md").write_text("\n".join([*lines, "", "## Done", ""]))
    (root / "src").mkdir()
    (root / "src" / "base").touch()
    configure(root, gate={"suites": [{"command": ["sh", "-c", CHECK]}]})
    start, began = git(root, "rev-parse", "HEAD"), time.monotonic()
    with ThreadPoolExecutor(AGENTS) as pool:
        list(pool.map(lambda number: agent(root, number), range(AGENTS)))
    print(f"{time.monotonic() - began:.0f} s; {dict(events)}")

    log = (root / "LOG.md").read_text()
    entries = Counter(log.count(f"task=T{n:03} done") for n in range(1, TASKS + 1))
    commits = Counter(git(root, "log", "--no-merges", "--format=%s", f"{start}..").split("\n"))
    print(f"Log entries per task: {dict(entries)}; commits: {dict(commits)}")
    print(f"verify: {relay(root, 'verify')['status']}; uncommitted: {git(root, 'status', '-s')!r}")
    landed = git(root, "rev-list", "--first-parent", f"{start}..").split()
    for commit in landed:
        git(root, "checkout", "-q", commit)
        subprocess.run(["sh", "-c", CHECK], cwd=root, check=True)
    print(f"The check passes at all {len(landed)} landed commits.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary, "project"))
