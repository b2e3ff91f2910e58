"""Stand-ins for coding agents: shell scripts that `relay run` starts as it would a real tool."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import psutil

DONE = 'relay session end --done $RELAY_TASK --summary "Do $RELAY_TASK"'
WORK = "mkdir -p src; echo $RELAY_MODEL >> src/$RELAY_TASK.txt"
HONEST = f"{WORK}; {DONE}"
# Red while any file in src/ says so. It counts its own runs.
SUITE = 'echo run >> "{counter}"; ! grep -rqs broken src'


@dataclass
class Night:
    """A project with a queue, and a folder beside it for the agents' scripts and records."""

    project: object
    folder: Path

    @classmethod
    def start(cls, project, tasks=1, suite=SUITE, **settings):
        """Queue tasks whose proof is optional, since a run requires it and SUITE shows nothing."""
        night = cls(project, project.path.parent / "agents")
        night.folder.mkdir()
        command = ["sh", "-c", suite.format(counter=night.folder / "suite-runs")]
        gate = {"suites": [{"command": command}], **settings.pop("gate", {})}
        project.configure(gate=gate, **settings)
        for number in range(1, tasks + 1):
            project.ok("task", "add", f"Task {number}", "--proof", "optional")
        project.commit(message="Queue")
        return night

    @classmethod
    def beside(cls, project):
        (project.path.parent / "agents").mkdir()
        return cls(project, project.path.parent / "agents")

    def agent(self, name, *turns):
        """The flag for a program that takes its turns in order, and repeats the last."""
        return f"--agent={name}={self._script(name, turns)}"

    def reviewer(self, name, *turns):
        return f"--reviewer={name}={self._script(name, turns)}"

    def tool(self, name, monkeypatch, *turns):
        """The same for a script that stands on PATH under a real tool's name."""
        self._script(name, turns)
        monkeypatch.setenv("PATH", f"{self.folder}{os.pathsep}{os.environ['PATH']}")
        return f"--agent={name}"

    def _script(self, name, turns):
        cases = "".join(f"{n}) {turn}\n;;\n" for n, turn in enumerate(turns[:-1], 1))
        script = self.folder / name
        script.write_text(
            f'#!/bin/sh\nHERE="{self.folder}"; MAIN="{self.project.path}"\n'
            f'echo $RELAY_TASK >> "$HERE/{name}.starts"; N=$(($(wc -l < "$HERE/{name}.starts")))\n'
            f'cat > "$HERE/{name}.$N.prompt"\ncase $N in\n{cases}*) {turns[-1]}\n;;\nesac\n'
        )
        script.chmod(0o755)
        return script

    def run(self, *args, code=0, wait=False):
        """By default it does not wait for an agent, so that a fault cannot hang the tests."""
        ran = self.project.relay("run", *args, "--json", *([] if wait else ["--no-wait"]))
        assert ran.code == code, ran.text
        return ran.json

    def starts(self, name):
        path = self.folder / f"{name}.starts"
        return path.read_text().split() if path.exists() else []

    def prompt(self, name, number):
        return (self.folder / f"{name}.{number}.prompt").read_text()

    def pid(self, name):
        """Of a process whose script ran `echo $$ > "$HERE/NAME.pid"`; None until then."""
        path = self.folder / f"{name}.pid"
        return int(path.read_text() or 0) if path.exists() else None

    @property
    def suite_runs(self):
        return len((self.folder / "suite-runs").read_text().split())

    @property
    def claims(self):
        return [path.stem for path in (self.project / ".relay/claims").glob("*.lock")]

    def done_entries(self, task="T001"):
        return self.project.git("show", "HEAD:LOG.md").count(f"task={task} done")


def outcomes(report):
    return {
        task["id"]: (task["outcome"], task["agent"], task["attempts"]) for task in report["tasks"]
    }


def answers(*findings, **more):
    """The shell lines with which a reviewer gives these findings."""
    return writes("relay-review.json", json.dumps({"findings": findings, **more}))


def writes(path, text):
    return f"mkdir -p \"$(dirname '{path}')\"; cat > '{path}' <<'TEXT'\n{text.rstrip()}\nTEXT\n:"


def missing(quote="Task 1", why="Half of it is not there"):
    return {"kind": "missing", "why": why, "quote": quote}


def verdicts(report):
    return [(task["outcome"], task["reviewer"]["verdict"]) for task in report["tasks"]]


def prints(*events):
    """The shell lines that print a tool's events."""
    return "cat <<'EVENTS'\n" + "".join(f"{json.dumps(event)}\n" for event in events) + "EVENTS\n:"


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
