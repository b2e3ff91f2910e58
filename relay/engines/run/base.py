"""Whether the base branch passes the gate. If it does not, every attempt would fail."""

import threading
from pathlib import Path

from relay.gate import pipeline, routes
from relay.state import history, layout
from relay.state.project import Project
from relay.state.waiting import Waiting
from relay.wording import first_few
from relay.workspace.stage import staging


class Base:
    """All jobs share it. While it is red, `problem` and `fix` say why and what to do."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._judged_commit = ""
        self.problem = self.fix = ""

    def is_green(self, waiting: Waiting) -> bool:
        """After the first time, the tests run only if someone has committed past the gate."""
        with self._lock:
            project = Project(self._root)
            (head,) = project.require_repo().log("-1", "HEAD", "--")
            if head.id == self._judged_commit:
                return not self.problem
            self.problem = self.fix = ""
            if not self._judged_commit or not history.passed_the_gate(head):
                self._judge(project, head.id, waiting)
            self._judged_commit = head.id
            return not self.problem

    def _judge(self, project: Project, head: str, waiting: Waiting) -> None:
        repo = project.require_repo()
        tree = repo.text("rev-parse", f"{head}^{{tree}}")
        with staging(repo) as stage:
            stage.reset(tree)
            candidate, policy = routes.for_merge(
                project, stage, base=head, tip=head, tree=tree, worktree=None, waiting=waiting
            )
            failure = pipeline.evaluate(candidate, policy).failure
        if failure is None:
            return
        tests = f" ({first_few(failure.tests)})" if failure.tests else ""
        self.problem = (
            f"{repo.branch()} is already red, so no task could be finished: "
            f"{'; '.join(failure.reasons)}{tests}."
        )
        advice = []
        if layout.TASKS in repo.status().changed:
            advice.append(
                f"If those tests are for tasks that you have added, commit {layout.TASKS}."
            )
        advice.append(
            "Mend that and commit it. A test may stay red if it is the acceptance of a committed "
            f"task, or is listed in gate.knownFailures in {layout.MANIFEST}."
        )
        if failure.log:
            advice.append(f"The output is in {failure.log}")
        self.fix = " ".join(advice)
