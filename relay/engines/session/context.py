"""A handoff together with who gives it, and the task, claim and work that it is about."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from relay.documents.acceptance import Acceptance
from relay.documents.commit_message import CommitMessage
from relay.documents.log import LogEntry
from relay.documents.tasks import Task
from relay.engines.session.approved_work import ApprovedWork
from relay.engines.session.handoff import Handoff, Outcome
from relay.errors import Refused
from relay.gate import routes
from relay.gate.baseline import work_without_a_record
from relay.gate.candidate import Author, Candidate
from relay.gate.policy import Policy
from relay.gate.selection import Selection
from relay.lifecycle.ownership import sharing_a_tree
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state import layout
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.commit_style import wordings
from relay.state.deadline import Waiting
from relay.state.location import ELSEWHERE
from relay.state.project import Project
from relay.state.run_records import Work
from relay.workspace.stage import Stage

_PLACEHOLDER = re.compile(r"\{\{\s*(summary|task)\s*\}\}")


def _new_id() -> str:
    return os.urandom(5).hex()


@dataclass(frozen=True)
class HandoffContext:
    """All that relay knows about one `session end` before it looks at the files."""

    project: Project
    handoff: Handoff
    caller: Caller
    # The name that goes in the log.
    model: str
    task: Task | None
    claim: Claim | None
    work: Work
    # Set while a person completes a held handoff.
    approved: ApprovedWork | None = None
    # It ties the log entry to its commit.
    handoff_id: str = field(default_factory=_new_id)

    @classmethod
    def of(cls, project: Project, handoff: Handoff, caller: Caller) -> "HandoffContext":
        """Find a handoff's task and work. Refuse a caller who may not hand it over from here."""
        queue = Queue(project)
        own_claims = queue.claims_of(caller)
        task = _task_meant(project, handoff, own_claims)
        queue.require_not_held_by_others(task.id if task else None, caller)
        if task:
            _require_right_checkout(queue, task, handoff)
            own_claims = [claim for claim in own_claims if claim.task == task.id]
        claim = own_claims[0] if own_claims else None
        model = caller.model
        if claim and not caller.given_model:
            model = claim.model
        return cls(
            project=project,
            handoff=handoff,
            caller=caller,
            model=model,
            task=task,
            claim=claim,
            work=_work_of(project, task, claim),
        )

    @classmethod
    def of_approval(
        cls, project: Project, handoff: Handoff, approved: ApprovedWork
    ) -> "HandoffContext":
        """Find a held handoff's task and work from the hold alone, as its agent has moved on."""
        held = approved.held
        task = project.task(held.task) if held.task else None
        claim = Queue(project).claims.get(held.name)
        caller = Caller(project, held.model)
        if claim:
            caller = Caller(project, claim.model, claim.session)
        return cls(
            project=project,
            handoff=handoff,
            caller=caller,
            model=held.model,
            task=task,
            claim=claim,
            work=_work_of(project, task, None),
            approved=approved,
            handoff_id=held.handoff_id or _new_id(),
        )

    @property
    def task_id(self) -> str | None:
        return self.task.id if self.task else None

    @property
    def name(self) -> str:
        """What its records in the run state are called."""
        if self.approved:
            return self.approved.held.name
        return TaskRecord(self.project, self.task_id).name

    @property
    def commits_own_lines_only(self) -> bool:
        """Whether this is an approval in a checkout where a person may have text of their own."""
        return self.approved is not None and not self.project.branch_task

    @property
    def outcome(self) -> Outcome:
        handoff = self.handoff
        if self.task is None:
            return "maintenance" if handoff.maintenance else "none"
        if handoff.blocked:
            return "blocked"
        if handoff.park:
            return "parked"
        return "done" if handoff.done else ""

    def selection(self) -> Selection:
        """Which of the working tree's changes are this handoff's."""
        handoff = self.handoff
        acceptance_tests = []
        for line in (self.task.acceptance if self.task else "", handoff.next_acceptance):
            path = Acceptance.parse(line).path
            if path not in ("", "."):
                acceptance_tests.append(path)
        return Selection(
            work=self.work,
            everything=handoff.include_all,
            exclude=tuple(handoff.exclude),
            always=tuple(acceptance_tests),
            belongs_to=sharing_a_tree(Queue(self.project), self.claim),
            skip_large_files=handoff.gives_up,
        )

    def for_the_gate(self, stage: Stage | None, waiting: Waiting) -> tuple[Candidate, Policy]:
        selection, approval = self.selection(), None
        author = Author(model=self.model, claim=self.claim)
        if self.approved:
            selection = self.approved.narrowed(selection, self.project, stage)
            selection = replace(selection, takes_bookkeeping=not self.commits_own_lines_only)
            approval = self.approved.approval
            # Whose the paths were was checked when it was held, and the claim may be gone.
            author = replace(author, paths=frozenset())
        candidate, policy = routes.for_session(
            self.project,
            stage,
            selection=selection,
            author=author,
            finishing=self.task if self.handoff.done else None,
            next_acceptance=self.handoff.next_acceptance,
            excuse=self.handoff.unproved,
            approval=approval,
            waiting=waiting,
        )
        if self.approved and self.commits_own_lines_only:
            candidate = replace(candidate, queue_edits=self.approved.queue_edits(candidate))
        return candidate, policy

    def earlier_entry(self) -> LogEntry | None:
        """The log's entry for this very handoff, if the command is being repeated."""
        named_task = self.handoff.task
        for entry in self.project.entries:
            if entry.task == named_task or (not named_task and entry.model == self.model):
                # The first time released the claim, so a repeat that names no task has none.
                has_same_outcome = self.outcome in (entry.outcome, "none")
                return entry if has_same_outcome and self._says_the_same_as(entry) else None
        return None

    def _says_the_same_as(self, entry: LogEntry) -> bool:
        digests, own = self.project.run_state.handoff_digests.read() or {}, self.handoff.digest
        is_the_rest_the_same = digests.get(entry.value("handoff"), own) == own
        return entry.summary == self.handoff.summary and is_the_rest_the_same

    def commit_messages(self, gate: str, approved_by: str = "", *, lead: str = "") -> list[str]:
        """Return the wordings to try, in order. `lead` goes before the subject of saved work."""
        first_line, _, body = self.handoff.summary.partition("\n")
        values = {"summary": first_line, "task": self.task_id or self.outcome}
        template = self.project.manifest.commit_template
        subject = _PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], template)
        subject = subject.strip() or first_line
        trailers = {
            "Task": self.task_id or "",
            "Model": self.model,
            "Handoff": "" if lead else self.handoff_id,
            "Approved-By": approved_by,
            "Gate": gate,
        }
        message = CommitMessage(words=f"{lead}{subject}\n\n{body.strip()}", trailers=trailers)
        return wordings(self.project, message, is_chosen=subject != first_line)

    @property
    def how_to_reword(self) -> str:
        """The fix for a commit message that the project's hook rejects."""
        fix = "Repeat `relay session end` with a --summary that it accepts: that is the message."
        if "commitMessageTemplate" in self.project.manifest.raw:
            fix += f" Its first line goes through commitMessageTemplate in {layout.MANIFEST}."
        return fix


def _task_meant(project: Project, handoff: Handoff, own_claims: list[Claim]) -> Task | None:
    if handoff.task:
        return project.task(handoff.task)
    if handoff.maintenance or not own_claims:
        return None
    if len(own_claims) > 1:
        tasks = ", ".join(claim.task for claim in own_claims)
        raise Refused(f"You claimed {tasks}.", "Say which this is about, with --done or --task.")
    return project.task(own_claims[0].task)


def _work_of(project: Project, task: Task | None, claim: Claim | None) -> Work:
    """How the work began: at the task's first claim, else at `session start`, else as git says."""
    work = None
    if task:
        work = TaskRecord(project, task.id).work
    elif claim:
        work = TaskRecord(project, claim.task).work
    return work or TaskRecord(project, None).work or work_without_a_record(project.repo)


def _require_right_checkout(queue: Queue, task: Task, handoff: Handoff) -> None:
    project, claim = queue.project, queue.live_claim(task.id)
    if claim and project.root == project.main_root:
        is_in_a_worktree = claim.checkout not in ("", ELSEWHERE, str(project.root))
        if is_in_a_worktree and Path(claim.checkout).is_dir():
            raise Refused(
                f"The work on {claim.task} is in the worktree {claim.checkout}.",
                "Run the command there, or name it with --root.",
            )
    if handoff.done and (unmerged := queue.unmerged.get(task.id)):
        message = f"{task.id} is already finished on {unmerged.branch}."
        raise Refused(message, queue.standing(task).actions[0].hint)
