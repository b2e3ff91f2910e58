"""A handoff together with who gives it, and the task, claim and work that it is about."""

import re
from dataclasses import dataclass
from pathlib import Path

from relay.documents.log import Entry
from relay.documents.tasks import Task
from relay.engines.session.handoff import Handoff
from relay.errors import Refused
from relay.gate.baseline import work_without_a_record
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.project import Project
from relay.state.queue import Queue
from relay.state.run_records import Work
from relay.state.shared_claims import ELSEWHERE
from relay.state.work import read_work, work_name


@dataclass(frozen=True)
class Ending:
    project: Project
    handoff: Handoff
    caller: Caller
    model: str
    task: Task | None
    claim: Claim | None
    work: Work

    @classmethod
    def of(cls, project: Project, handoff: Handoff, caller: Caller) -> "Ending":
        queue = Queue(project)
        mine = queue.held_by(caller)
        if not handoff.task and not handoff.maintenance and len(mine) > 1:
            held = ", ".join(claim.task for claim in mine)
            raise Refused(f"You hold {held}.", "Say which this is about, with --done or --task.")
        named = handoff.task or (mine[0].task if mine and not handoff.maintenance else "")
        task = project.task(named) if named else None
        queue.require_not_held_by_others(task.id if task else None, caller)
        _require_right_checkout(queue, task, handoff)
        claim = next((one for one in mine if task is None or one.task == task.id), None)
        records = (
            read_work(project, id) for id in (named or (claim.task if claim else None), None)
        )
        work = next(filter(None, records), None) or work_without_a_record(project.repo)
        model = claim.model if claim and not caller.given_model else caller.model
        return cls(project, handoff, caller, model, task, claim, work)

    @property
    def task_id(self) -> str | None:
        return self.task.id if self.task else None

    @property
    def name(self) -> str:
        return work_name(self.project, self.task_id)

    @property
    def outcome(self) -> str:
        handoff = self.handoff
        if self.task is None:
            return "maintenance" if handoff.maintenance else "none"
        if handoff.gives_up:
            return "blocked" if handoff.blocked else "parked"
        return "done" if handoff.done else ""

    def earlier_entry(self) -> Entry | None:
        """The log's entry for this very handoff, if it has been given before."""
        about = self.handoff.task
        for entry in self.project.entries:
            if entry.task == about or (not about and entry.model == self.model):
                is_same = entry.summary == self.handoff.summary
                return entry if is_same and self.outcome in (entry.outcome, "none") else None
        return None

    def message(self, gate: str, approved_by: str = "") -> str:
        first, _, rest = self.handoff.summary.partition("\n")
        values = {"summary": first, "task": self.task_id or self.outcome}
        template = self.project.manifest.commit_template
        subject = re.sub(r"\{\{\s*(summary|task)\s*\}\}", lambda name: values[name[1]], template)
        trailers = {
            "Task": self.task_id,
            "Model": self.model,
            "Approved-By": approved_by,
            "Gate": gate,
        }
        lines = "\n".join(f"Relay-{name}: {value}" for name, value in trailers.items() if value)
        return "\n\n".join(filter(None, (subject.strip() or first, rest.strip(), lines))) + "\n"


def _require_right_checkout(queue: Queue, task: Task | None, handoff: Handoff) -> None:
    project, claim = queue.project, queue.live_claim(task.id) if task else None
    is_elsewhere = claim and claim.checkout not in ("", ELSEWHERE, str(project.root))
    is_in_main = project.root == project.main_root
    if claim and is_elsewhere and is_in_main and Path(claim.checkout).is_dir():
        raise Refused(
            f"The work on {claim.task} is in the worktree {claim.checkout}.",
            "Run the command there, or name it with --root.",
        )
    if task and handoff.done and (branch := queue.unmerged.get(task.id)):
        raise Refused(f"{task.id} is already finished on {branch}.", f"Run `relay land {task.id}`.")
