"""Whether the base branch passes the gate. If it does not, every attempt would fail."""

import threading
from functools import partial
from pathlib import Path

from relay.engines.run.turns import Turns
from relay.gate import pipeline, routes
from relay.gate.baseline_results import remember_green_run
from relay.gate.verdict import Failure
from relay.state import history, layout
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace.stage import staging


class BaseBranch:
    """Judges the base branch for all the jobs of a run.

    While it is red, `problem` and `fix` say why and what to do.
    """

    def __init__(self, root: Path, turns: Turns) -> None:
        self._root = root
        self._turns = turns
        self._lock = threading.Lock()
        self._judged_commit = ""
        self.problem = self.fix = ""

    def is_green(self, waiting: Waiting, *, anew: bool = False) -> bool:
        """Whether the base branch passes the gate.

        After the first time, only a new commit that bypassed the gate is tested, unless asked
        `anew`.
        """
        with self._lock:
            project = Project(self._root)
            (head,) = project.require_repo().log("-1", "HEAD", "--")
            if head.id == self._judged_commit and (self.problem or not anew):
                return not self.problem
            self.problem = self.fix = ""
            if anew or not self._judged_commit or not history.passed_the_gate(head):
                step = partial(_failure_of, project, head.id, waiting, anew=anew)
                self._record_failure(project, self._turns.alone_if_it_fails(step, has_failed=bool))
            self._judged_commit = head.id
            return not self.problem

    def _record_failure(self, project: Project, failure: Failure | None) -> None:
        """Set `problem` and `fix` from the gate's failure, if there is one."""
        repo = project.require_repo()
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


def _failure_of(project: Project, head: str, waiting: Waiting, *, anew: bool) -> Failure | None:
    """Put a commit through the gate, and return its failure, or None if it passes."""
    repo = project.require_repo()
    tree = repo.text("rev-parse", f"{head}^{{tree}}")
    with staging(repo) as stage:
        stage.reset(tree)
        candidate, policy = routes.for_merge(
            project, stage, base=head, tip=head, tree=tree, worktree=None, waiting=waiting
        )
        if anew:
            candidate.runs.reuse_nothing()
        failure = pipeline.evaluate(candidate, policy).failure
        if failure is None:  # Even with a hold: the user has chosen this run's environment.
            remember_green_run(candidate)
    return failure
