"""Random lives of tasks beside a person's own commits: each step changes only its task's work."""

import random

import pytest
from support import Folder

TASKS = ("T001", "T002", "T003", "T004")
SIGNED_OFF = ("T001", "T003")


class Lives:
    """Plays the steps, and keeps what `src/` on main must hold."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.expected, self.work, self.trees = {}, {}, {}
        self.standings = dict.fromkeys(TASKS, "ready")
        self.count = 0
        for task in TASKS:
            sign_off = ("--acceptance", "person:Look") if task in SIGNED_OFF else ()
            project.ok("task", "add", f"Task {task}", *sign_off)
        project.commit()

    def step(self):
        task = self.random.choice(TASKS)
        steps = {
            "ready": [self.claim],
            "claimed": [self.finish],
            "held": [self.approve, self.approve, self.reject],
            "unlanded": [self.land, self.land, self.reject],
            "done": [self.reject, self.land],
        }[self.standings[task]]
        if self.random.random() < 0.3:
            self.person_commits()
        self.random.choice(steps)(task)

    def new_file(self, owner):
        self.count += 1
        return {f"src/{owner}-{self.count}.txt": f"{self.count}\n"}

    def person_commits(self):
        """As the same author as the agents. Some commits are taken off main after a claim."""
        if self.project.git("log", "-1", "--format=%s") == "Mine" and self.random.random() < 0.5:
            del self.expected[self.project.committed().pop()]
            self.project.git("reset", "-q", "--keep", "HEAD~1")
            return
        files = self.new_file("person")
        self.project.write(files)
        self.project.git("add", *files)
        self.project.git("commit", "-qm", "Mine", *files)
        self.expected |= files

    def claim(self, task):
        is_free = all(self.trees.get(other) is not self.project for other in self.at_work())
        if (
            is_free
            and not self.project.git("branch", "--list", f"relay/{task}")
            and self.random.random() < 0.4
        ):
            self.project.ok("claim", task)
            self.trees[task] = self.project
        else:
            claimed = self.project.json("claim", task, "--worktree")
            self.trees[task] = Folder(self.project.path.parent / claimed["worktree"])
        self.work[task], self.standings[task] = {}, "claimed"

    def at_work(self):
        return [task for task in TASKS if self.standings[task] in ("claimed", "held")]

    def finish(self, task):
        tree = self.trees[task]
        if tree is not self.project and self.random.random() < 0.5:
            self.work[task] |= self.new_file(task)
            tree.commit(self.work[task])
        self.work[task] |= self.new_file(task)
        tree.write(self.work[task])
        ended = tree.done(task=task)
        assert ended.code == (3 if task in SIGNED_OFF else 0), ended.text
        if task in SIGNED_OFF:
            self.standings[task] = "held"
        else:
            self.arrives(task, tree is self.project)

    def approve(self, task):
        lands = self.random.random() < 0.6
        self.project.ok("approve", task, *(() if lands else ("--no-land",)), typed="y\n")
        self.arrives(task, lands or self.trees[task] is self.project)

    def land(self, task):
        self.project.ok("land", task)
        self.arrives(task, True)

    def arrives(self, task, is_on_main):
        self.standings[task] = "done" if is_on_main else "unlanded"
        if is_on_main:
            self.expected |= self.work[task]

    def reject(self, task):
        self.project.ok("reject", task, "--why", "No")
        for path in self.work[task]:
            self.expected.pop(path, None)
        self.standings[task] = "ready"

    def check(self):
        project = self.project
        on_main = project.git("ls-tree", "-r", "--name-only", "HEAD", "src/").split()
        assert {path for path in on_main if path.endswith(".txt")} == set(self.expected)
        assert all(project.read(path) == text for path, text in self.expected.items())
        listed = project.json("task", "list")["tasks"]
        assert {task["id"]: task["standing"] for task in listed} == self.standings


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_each_step_changes_only_its_own_tasks_work(project, seed):
    lives = Lives(project, seed)
    for _ in range(45):
        lives.step()
        lives.check()
