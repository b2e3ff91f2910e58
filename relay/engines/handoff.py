"""What an agent says at the end of a session, and how that goes into TASKS and LOG."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay.documents.log import Entry
from relay.documents.markdown import today
from relay.documents.tasks import DONE, OPEN, Task, TaskList, ids_in, parse_id
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import Refused, RelayError
from relay.gate.baseline import work_without_a_record
from relay.gate.results import some
from relay.gate.verdict import Failure
from relay.state.caller import Caller
from relay.state.claims import Claim, remove_claim
from relay.state.edit import Edit
from relay.state.ids import allocate_ids
from relay.state.project import Project
from relay.state.queue import Queue
from relay.state.shared_claims import ELSEWHERE
from relay.state.work import Work, forget_work, read_work, work_name, write_work


@dataclass(frozen=True, kw_only=True)
class Handoff:
    summary: str = ""
    done: str = ""
    task: str = ""
    blocked: str = ""
    park: bool = False
    clean: bool = False
    maintenance: bool = False
    next_title: str = ""
    next_acceptance: str = ""
    next_notes: str = ""
    dead_ends: Sequence[str] = ()
    risks: Sequence[str] = ()
    context: Sequence[str] = ()
    phase: str = ""
    include_all: bool = False
    exclude: Sequence[str] = ()

    @property
    def gives_up(self) -> bool:
        return bool(self.blocked or self.park)

    def checked(self) -> "Handoff":
        done, task = self.done and parse_id(self.done), self.task and parse_id(self.task)
        for is_wrong, what, fix in (
            (done and self.gives_up, "--done excludes --blocked and --park", "Choose one."),
            (done and task not in ("", done), "--done and --task differ", "Give only --done."),
            (self.maintenance and (done or task), "--maintenance takes no task", "Choose one."),
            (self.clean and not self.gives_up, "--clean needs --park", "Add --park."),
            (
                (self.next_acceptance or self.next_notes) and not self.next_title,
                "The next task has no title",
                'Add --next "Title".',
            ),
        ):
            if is_wrong:
                raise RelayError(f"{what}.", fix)
        blocked = arguments.text("--blocked", self.blocked, required=bool(self.blocked))
        return replace(
            self,
            summary=arguments.text("--summary", self.summary or blocked, required=True),
            done=done,
            task=task or done,
            blocked=blocked,
            next_title=arguments.text("--next", self.next_title),
            next_acceptance=arguments.text("--next-acceptance", self.next_acceptance),
            next_notes=arguments.text("--next-notes", self.next_notes),
            dead_ends=arguments.texts("--dead-end", self.dead_ends),
            risks=arguments.texts("--risk", self.risks),
            context=arguments.texts("--context", self.context),
            phase=arguments.text("--phase", self.phase),
            exclude=tuple(path.removeprefix("./") for path in self.exclude),
        )


@dataclass(frozen=True)
class Ended(Result):
    """`left_out` maps each changed file that was not committed to the reason."""

    task: str | None = None
    outcome: str = ""
    commit: str | None = None
    receipt: str = ""
    next_task: str | None = None
    left_out: dict[str, str] | None = None
    failure: Failure | None = None
    holds: tuple[str, ...] = ()
    diff: str = ""


@dataclass(frozen=True)
class Ending:
    """A handoff, with who gives it and the work that it is about."""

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
        entries = self.project.entries
        newest = next(
            (
                one
                for one in entries
                if one.task == about or (not about and one.model == self.model)
            ),
            None,
        )
        is_same = newest and newest.summary == self.handoff.summary
        return newest if is_same and newest and self.outcome in (newest.outcome, "none") else None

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

    def record(
        self, edit: Edit, evidence: Sequence[tuple[str, str]], files: Sequence[str]
    ) -> str | None:
        """Write the handoff and give up the claim. Return the next task's id, if there is one."""
        handoff, tasks = self.handoff, edit.tasks
        if self.task:
            Queue(edit).require_not_held_by_others(self.task.id, self.caller)
            tasks = self._with_task_updated(edit)
            remove_claim(edit, self.task.id)
        following, tasks = self._with_next_task(edit, tasks)
        names = dict.fromkeys((None, self.task_id))
        records = list(filter(None, (read_work(edit, name) for name in names)))
        notes = [note for work in records for note in work.notes]
        dead_ends = dict.fromkeys([*(n.text for n in notes if n.dead_end), *handoff.dead_ends])
        fields = [
            ("Summary", handoff.summary),
            ("Blocked", handoff.blocked),
            *evidence,
            *(("Dead end", text) for text in dead_ends),
            *(("Risk", text) for text in handoff.risks),
            *(("Context", text) for text in handoff.context),
            *(("Note", note.text) for note in notes if not note.dead_end),
            *(("Takeover", text) for work in records for text in work.takeovers),
            ("Phase", handoff.phase),
            ("Next", f"{following.id} {following.title}" if following else ""),
            ("Title", self.task.headline if self.task else ""),
            ("Session", self.claim.session if self.claim else ""),
            (
                "Files",
                some(
                    [" ".join(path.encode(errors="replace").decode().split()) for path in files], 12
                ),
            ),
        ]
        entry = Entry.new(self.model, self.task_id, self.outcome, fields, edit.log.language)
        edit.save(tasks, edit.log.add([entry]), fold=True)
        self._settle_records(edit)
        return following.id if following else None

    def _with_task_updated(self, edit: Edit) -> TaskList:
        assert self.task is not None
        task, handoff = edit.task(self.task.id), self.handoff
        if task.id not in edit.tasks.by_id or (task.finished and not handoff.done):
            return edit.tasks
        task = task.with_mark(DONE, today()) if handoff.done else task.with_mark(OPEN)
        return edit.tasks.put(task.with_fields({"Blocked": handoff.blocked}, edit.tasks.language))

    def _with_next_task(self, edit: Edit, tasks: TaskList) -> tuple[Task | None, TaskList]:
        title = self.handoff.next_title
        if not title:
            return None, tasks
        named = ids_in(title) if re.fullmatch(r"[Tt]\d+", title) else []
        queued = (task for task in tasks if not task.finished and task.title == title)
        existing = edit.task(named[0]) if named else next(queued, None)
        given = {"Acceptance": self.handoff.next_acceptance, "Notes": self.handoff.next_notes}
        if existing is None:
            task = Task.new(allocate_ids(edit, local=None)[0], title).with_fields(
                given, tasks.language
            )
            return task, tasks.add([task])
        if existing.id not in tasks.by_id:
            return existing, tasks
        missing = {
            label: text for label, text in given.items() if not existing.field(label.lower())
        }
        return existing, tasks.put(tasks.by_id[existing.id].with_fields(missing, tasks.language))

    def _settle_records(self, edit: Edit) -> None:
        """Unfinished work keeps its baseline, so that giving up cannot move it."""
        stored = read_work(edit, self.task_id) or replace(self.work, task=self.task_id)
        forget_work(edit, None)
        if self.handoff.done:
            forget_work(edit, self.task_id)
        elif self.task or self.handoff.gives_up:
            write_work(edit, replace(stored, notes=(), takeovers=()))


def _require_right_checkout(queue: Queue, task: Task | None, handoff: Handoff) -> None:
    project, claim = queue.project, queue.live_claim(task.id) if task else None
    is_elsewhere = claim and claim.checkout not in ("", ELSEWHERE, str(project.root))
    if (
        claim
        and is_elsewhere
        and project.root == project.main_root
        and Path(claim.checkout).is_dir()
    ):
        raise Refused(
            f"The work on {claim.task} is in the worktree {claim.checkout}.",
            "Run the command there, or name it with --root.",
        )
    if task and handoff.done and (branch := queue.unmerged.get(task.id)):
        raise Refused(f"{task.id} is already finished on {branch}.", f"Run `relay land {task.id}`.")
