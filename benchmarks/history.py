"""Replay consecutive real commits as tasks, and see which ones `relay run` would have stopped.

    python benchmarks/history.py [--install COMMAND] [--results FOLDER] CLONE:OLD..NEW...

Each CLONE is a throwaway one, which this resets and cleans, with its environment installed. It
replays the first-parent commits after OLD, up to NEW, so a merge counts as one. For each, relay is
set up on the parent, the commit's changes are made, and a task with no acceptance is finished.
RELAY_BIN names the relay to measure.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from harness import configure, git, relay

_DEPENDENCY_FILES = (
    "package.json",
    "*[-.]lock*",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements*.txt",
    "Pipfile",
)
_FAILS_WITHOUT_RELAY = "red-without-relay"
_LONGEST_REASON = 900


@dataclass
class Clone:
    """A throwaway clone of an application, and how to set it up."""

    root: Path
    install_command: list[str]
    test_command: str | None
    # The dependency files as they were at the last install.
    installed: list[str] = field(default_factory=list)

    def check_out(self, commit: str) -> None:
        """Go to a commit, with nothing left of relay or of the work before."""
        git(self.root, "checkout", "-qfB", "main", commit)
        git(self.root, "clean", "-qfd")
        shutil.rmtree(self.root / ".relay", ignore_errors=True)
        for ref in git(self.root, "for-each-ref", "--format=%(refname)").split():
            if ref.startswith(("refs/relay/", "refs/heads/relay/")):
                git(self.root, "update-ref", "-d", ref)
        self.install()

    def make_changes_of(self, commit: str) -> None:
        """Put a commit's changes in the tree, on top of what `onboard` wrote."""
        try:
            git(self.root, "cherry-pick", "--no-commit", "-m1", "--strategy-option=theirs", commit)
        except subprocess.CalledProcessError:
            # The option does not settle a file that `onboard` edited and the commit deletes.
            conflicts = git(self.root, "diff", "--name-only", "--diff-filter=U").splitlines()
            if not conflicts:
                raise
            git(self.root, "rm", "-qf", "--", *conflicts)
        self.install()

    def install(self) -> None:
        """Run the install command, if a dependency file has changed since it last ran."""
        versions = []
        for entry in git(self.root, "ls-files", "--stage").splitlines():
            name = Path(entry.partition("\t")[2]).name
            if any(fnmatch(name, pattern) for pattern in _DEPENDENCY_FILES):
                versions.append(entry)
        if self.install_command and versions != self.installed:
            subprocess.run(
                self.install_command, cwd=self.root, stdout=subprocess.DEVNULL, check=True
            )
        self.installed = versions

    def prepare(self, *args: str) -> dict[str, Any]:
        """Run a relay command that must succeed for the replay to mean anything."""
        result = relay(self.root, *args)
        if not result["ok"]:
            raise SystemExit(f"{self.root.name}: `relay {shlex.join(args)}` failed: {result}")
        return result

    def onboard(self) -> dict[str, Any]:
        """Set relay up to judge as it does in a run, and return the gate's settings."""
        options = ("--test-command", self.test_command) if self.test_command else ()
        self.prepare("onboard", *options)
        manifest = json.loads((self.root / ".relay/manifest.json").read_text())
        # This default is all that the gate does differently when nobody is watching.
        gate: dict[str, Any] = manifest.get("gate", {}) | {"proof": "require"}
        configure(self.root, gate=gate)
        return gate

    def begin_task(self, commit: str, title: str) -> tuple[str, dict[str, Any]]:
        """Claim a task on a commit's parent, and make its changes. Return its id and the gate."""
        self.check_out(f"{commit}^")
        gate = self.onboard()
        task = self.prepare("task", "add", title)["task"]["id"]
        self.prepare("claim", task)
        self.make_changes_of(commit)
        return task, gate

    def passes(self, suite: dict[str, Any]) -> bool:
        """Whether a suite of the manifest passes when a person types its command."""
        env = os.environ | dict(setting.split("=", 1) for setting in suite.get("env", ()))
        env["PATH"] = f"{self.root / '.venv/bin'}{os.pathsep}{env['PATH']}"
        script = f"cd {shlex.quote(suite.get('cwd', '.'))} && {shlex.join(suite['command'])}"
        if suite.get("build"):
            script = f"{shlex.join(suite['build'])} && {script}"
        ran = subprocess.run(
            ["sh", "-c", script],
            cwd=self.root,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        return ran.returncode == 0


def replay(clone: Clone, commit: str, subject: str) -> dict[str, Any]:
    """Finish one commit as a task, and return what `session end` answered."""
    task, gate = clone.begin_task(commit, subject)
    result = relay(clone.root, "session", "end", "--done", task, "--summary", subject)

    if result["status"] == "red" and tests_went_wrong(result):
        clone.check_out(commit)
        if not all(map(clone.passes, gate.get("suites", ()))):
            result["status"] = _FAILS_WITHOUT_RELAY
    return result


def tests_went_wrong(result: dict[str, Any]) -> bool:
    """Whether a red answer is about a run of the tests, and not about a rule or the proof."""
    failure = result.get("failure") or {}
    return bool(failure.get("tests") or failure.get("log"))


def grade_of(result: dict[str, Any]) -> str:
    return (result.get("evidence") or {}).get("proof") or "ungraded"


def reason_of(result: dict[str, Any]) -> str:
    """Return, on one line, why the work was stopped, or else why it has its grade."""
    failures = (result.get("failure") or {}).get("reasons")
    otherwise = (result.get("evidence") or {}).get("reason") or result.get("message", "")
    reasons = failures or result.get("holds") or [otherwise]
    return " ".join(" / ".join(reasons).split())[:_LONGEST_REASON]


def print_totals(results: dict[str, dict[str, Any]]) -> None:
    broken = [name for name, result in results.items() if result["status"] == _FAILS_WITHOUT_RELAY]
    judged = [result for name, result in results.items() if name not in broken]
    statuses = Counter(result["status"] for result in judged)
    grades = Counter(grade_of(result) for result in judged if result["ok"])
    print(f"Of {len(judged)} commits: {dict(statuses)}. Grades of those done: {dict(grades)}.")
    if broken:
        print(f"Not counted, since their tests fail without relay: {', '.join(broken)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Judge real commits as a run would.")
    parser.add_argument("ranges", nargs="+", metavar="CLONE:OLD..NEW")
    parser.add_argument(
        "--install", type=shlex.split, default=[], help="runs when a dependency file has changed"
    )
    parser.add_argument("--test-command", help="for `onboard`, where it cannot detect one")
    parser.add_argument("--results", type=Path, help="a folder for each commit's whole answer")
    arguments = parser.parse_args()

    results = {}
    for clone_and_range in arguments.ranges:
        path, _, commits = clone_and_range.rpartition(":")
        clone = Clone(Path(path).resolve(), arguments.install, arguments.test_command)
        log = git(clone.root, "log", "--first-parent", "--reverse", "--format=%H %s", commits)
        for line in log.splitlines():
            commit, _, subject = line.partition(" ")
            name = f"{clone.root.name}-{commit[:9]}"
            result = results[name] = replay(clone, commit, subject)
            verdict = (result["status"], grade_of(result), reason_of(result))
            print(clone.root.name, commit[:9], subject[:60], *verdict, sep=" | ", flush=True)
            if arguments.results:
                arguments.results.mkdir(parents=True, exist_ok=True)
                (arguments.results / f"{name}.json").write_text(json.dumps(result, indent=2))
    print_totals(results)


if __name__ == "__main__":
    main()
