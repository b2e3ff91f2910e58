"""Finish real commits as tasks, and see how they are graded and what that costs.

python benchmarks/proof_history.py [--commits 20] [--skip 0] [--build COMMAND] CLONE...

Each CLONE is a throwaway one, which this resets and cleans, with pytest in `.venv` or an
`npm test` script. It takes the newest commits of the remote's main branch that change both product
code and tests. For each, relay is set up on the parent, the commit's changes are made, and the task
is finished with no acceptance. A commit that is red, or whose parent is, is listed and not counted.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness import configure, git, relay

from relay.gate.proof.product import is_documentation, is_tooling
from relay.state.project import Project
from relay.syntax.source import can_parse
from relay.testing.file_kinds import SUPPORT, TEST, Protection

# Below this, relay's own start-up is most of the cost.
_LEAST_SECONDS_TIMED = 5


@dataclass(frozen=True)
class Finish:
    grade: str
    bare_seconds: float
    seconds: float


def commits_with_tests(root: Path) -> Iterator[str]:
    for commit in git(root, "rev-list", "--no-merges", "origin/HEAD").split():
        paths = git(root, "diff-tree", "-r", "--name-only", "--no-commit-id", commit).split("\n")
        code = [path for path in paths if can_parse(path) and not is_documentation(path)]
        code = [path for path in code if not is_tooling(path)]
        kinds = set(map(Protection().kind, code))
        if None in kinds and kinds & {TEST, SUPPORT}:
            yield commit


def replay(root: Path, commit: str, build: list[str]) -> Finish | None:
    git(root, "checkout", "-qfB", "replay", f"{commit}^")
    git(root, "clean", "-qfd")
    git(root, "submodule", "update")
    shutil.rmtree(root / ".relay", ignore_errors=True)
    install_node_packages(root)
    relay(root, "onboard", "--no-workflow")
    gate = json.loads((root / ".relay/manifest.json").read_text()).get("gate", {})
    if build:
        gate["suites"] = [suite | {"build": build} for suite in gate["suites"]]
    configure(root, rules={"R2": "off", "R3": "off"}, gate=gate | {"guard": "report"})
    # As in daily use, where the session before has left a green run on record.
    if not relay(root, "verify", "--gate")["ok"]:
        print(f"{root.name} {commit[:9]} is not counted: its parent is red", flush=True)
        return None
    task = relay(root, "task", "add", "Replay")["task"]["id"]
    relay(root, "claim", task)
    git(root, "cherry-pick", "--no-commit", "--strategy-option=theirs", commit)
    install_node_packages(root)

    bare_seconds = time_the_bare_suite(root)
    started = time.monotonic()
    result = relay(root, "session", "end", "--done", task, "--summary", "Replay")
    seconds = time.monotonic() - started

    evidence = result.get("evidence") or {}
    grade = evidence.get("proof")
    said = evidence["reason"] if grade else result.get("message") or result.get("failure")
    times = f"{seconds:.1f}/{bare_seconds:.1f} s"
    print(f"{root.name} {commit[:9]} {result['status']} {grade} {times}: {said}"[:500], flush=True)
    return Finish(grade, bare_seconds, seconds) if grade else None


def install_node_packages(root: Path) -> None:
    """The versions that the commit asks for, since an old one may fail with today's."""
    if not (root / "package.json").exists():
        return
    command = ["npm", "install", "--no-save", "--no-audit", "--no-fund", "--legacy-peer-deps"]
    subprocess.run(command, cwd=root, capture_output=True, check=True)


def time_the_bare_suite(root: Path) -> float:
    """The very commands that relay runs, as a person would type them."""
    env = os.environ | {"PATH": f"{root / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"}
    started = time.monotonic()
    for suite in Project(root).manifest.gate.suites or ():
        if suite.build:
            subprocess.run(suite.build, cwd=root, env=env, capture_output=True, check=False)
        subprocess.run(
            suite.command,
            cwd=root / suite.cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description="Grade real commits, and time that.")
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=20, help="how many of each repository")
    parser.add_argument("--skip", type=int, default=0, help="how many of the newest to pass over")
    parser.add_argument("--build", type=shlex.split, default=[], help="what the tests need first")
    arguments = parser.parse_args()
    finishes = []
    for root in map(Path.resolve, arguments.clones):
        last = arguments.skip + arguments.commits
        for commit in islice(commits_with_tests(root), arguments.skip, last):
            if finish := replay(root, commit, arguments.build):
                finishes.append(finish)
    print(dict(Counter(finish.grade for finish in finishes)))
    timed = [finish for finish in finishes if finish.bare_seconds >= _LEAST_SECONDS_TIMED]
    if timed:
        ratio = statistics.median(finish.seconds / finish.bare_seconds for finish in timed)
        print(f"Over {len(timed)} slow suites, the median finish took {ratio:.2f} times as long.")


if __name__ == "__main__":
    main()
