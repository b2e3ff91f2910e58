"""What a person can do next with a task."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    """A command, and a few words for what it does."""

    label: str
    command: str

    @property
    def hint(self) -> str:
        """The action as a sentence, for the end of a message."""
        return f"{self.label}: `{self.command}`."


def claim(task: str) -> Action:
    return Action("Claim", _relay("claim", task))


def approve(task: str | None) -> Action:
    return Action("Approve", _relay("approve", task))


def reject(task: str | None, why: str = "…") -> Action:
    return Action("Reject", _relay("reject", task, "--why", f'"{why}"'))


def allow_changes(task: str, globs: Sequence[str]) -> Action:
    command = _relay("approve", task, "--may-change", shlex.join(globs))
    return Action(f"Let {task} change those tests", command)


def answer(task: str) -> Action:
    return Action("Answer", _relay("answer", task, '"…"'))


def unblock(task: str) -> Action:
    return Action("Unblock", _relay("task edit", task, '--blocked ""'))


def carry_on(task: str) -> Action:
    return Action("Carry on", _relay("run", task))


def take_yourself(task: str) -> Action:
    return Action("Take it yourself", _relay("claim", task, "--worktree"))


def land(task: str) -> Action:
    return Action("Land", _relay("land", task))


def look_at(task: str) -> Action:
    return Action(f"First see to {task}", _relay("review", task))


def push(remote: str, branch: str) -> Action:
    return Action("Push for a pull request", f"git push {remote} {branch}")


def open_pull_request(task: str) -> Action:
    return Action("Open its pull request", _relay("pr", task))


def read_back() -> Action:
    return Action("Once you have merged, reviewed or closed its pull request", _relay("pr"))


def carry_on_for_a_pull_request() -> Action:
    return Action("Carry on", _relay("run", "--pr"))


def pull(branch: str) -> Action:
    return Action(f"Once {branch} is merged", "git pull")


def _relay(*words: str | None) -> str:
    return " ".join(filter(None, ("relay", *words)))
