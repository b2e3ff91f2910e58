"""What a person's approval covers while the held handoff is being completed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from relay.documents.merge import merge_tasks
from relay.documents.tasks import TaskList
from relay.errors import Refused
from relay.gate.candidate import Candidate, QueueEdits
from relay.gate.receipt import Approval
from relay.gate.selection import Selection
from relay.gate.snapshot import Snapshot
from relay.lifecycle import actions
from relay.lifecycle.record import held_commit
from relay.state.agreed_queue import queue_of
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace import compare
from relay.workspace.files import fingerprint
from relay.workspace.merge_commits import apply_change
from relay.workspace.repo import Change
from relay.workspace.stage import Stage


@dataclass(frozen=True)
class ApprovedWork:
    """A held handoff, the approval that would complete it, and the way to ask for that.

    The work comes from the hold's own commit. Where there is none, it is the `loose_files` of the
    working tree, which must keep their fingerprints; and failing those, the held tree as a whole.
    """

    held: Held
    approval: Approval
    # Raises unless the person says yes, and asks only once.
    ask: Callable[[], None]
    loose_files: dict[str, str] | None

    @classmethod
    def of(cls, project: Project, held: Held, by: str, ask: Callable[[], None]) -> "ApprovedWork":
        approval = Approval(by=by, tree=held.tree, subjects=tuple(held.subjects))
        if held.has_secret:
            # The project's formatter runs only once a secret is approved, and changes the files.
            approval = replace(approval, reasons=(*held.approved, *held.reasons))
        return cls(held, approval, ask, _loose_files(project, held))

    def narrowed(self, selection: Selection, project: Project, stage: Stage | None) -> Selection:
        """A selection of the held work and nothing else, merged with what HEAD now has."""
        commit = held_commit(project, self.held)
        if stage is None or commit is None:
            only = None if self.loose_files is None else frozenset(self.loose_files)
            return replace(selection, only=only)
        changes = self._merged_with_head(project, stage, commit)
        saved = {change.new_entry for change in stage.changes(f"{commit}^", commit)}
        on_disk = set(self.loose_files or ())
        for change in changes:
            if self._is_on_disk(project, change, is_as_saved=change.new_entry in saved):
                on_disk.add(change.path)
        return replace(selection, only=frozenset(on_disk), pinned=tuple(changes))

    def queue_edits(self, candidate: Candidate) -> QueueEdits | None:
        """Return what the agent had changed in the queue when it was held in a shared checkout."""
        if self.held.task is None:
            return None
        before = candidate.baseline.project if candidate.baseline else candidate.project
        agreed = queue_of(before)._replace(tasks=self.held.tasks_before)
        return QueueEdits(agreed, TaskList(self.held.tasks_after), self.held.task)

    def with_task_changes(self, tasks: TaskList) -> TaskList:
        """Return the tasks with what the agent had added and changed when it was held."""
        before, after = TaskList(self.held.tasks_before), TaskList(self.held.tasks_after)
        return merge_tasks(before, tasks, after, same_clone=True)

    def checked_against(self, snapshot: Snapshot) -> "ApprovedWork":
        """Refuse loose files that are not what was held. From here on, go by those files."""
        if self.loose_files is not None:
            for path, as_held in self.loose_files.items():
                if fingerprint(snapshot.checkout.root / path) != as_held:
                    raise self._changed_since_held()
            return self
        if self.approval.tree != snapshot.code_tree:
            raise self._changed_since_held()
        if snapshot.stage is None:  # Without git there is no HEAD that could move.
            return self
        return replace(self, loose_files=snapshot.fingerprints)

    def as_formatted(self, project: Project) -> "ApprovedWork":
        """An approval also covers what the project's own hook has just made of the files."""
        if self.loose_files is None:
            return self
        formatted = {path: fingerprint(project.root / path) for path in self.loose_files}
        return replace(self, loose_files=formatted)

    def _merged_with_head(self, project: Project, stage: Stage, commit: str) -> list[Change]:
        start = f"{commit}^"
        # After a rebase, or in another checkout, HEAD may lack the work's own earlier commits too.
        if not stage.is_ancestor(start, "HEAD") and stage.resolve(self.held.base):
            start = self.held.base
        merged = apply_change(stage, start, commit, onto="HEAD")
        if conflicts := [path for path in merged.conflicts if not project.is_mergeable(path)]:
            redo = actions.reject(self.held.task, "Redo it on the new code")
            raise Refused(
                f"The held work conflicts with later commits, in {first_few(conflicts)}.",
                f"Have it done again: `{redo.command}`.",
            )
        changes = stage.changes("HEAD", merged.tree)
        return [change for change in changes if not project.is_mergeable(change.path)]

    def _is_on_disk(self, project: Project, change: Change, *, is_as_saved: bool) -> bool:
        place = project.root / change.path
        # By its fingerprint too, since a filter or line ends can make git's copy differ.
        if is_as_saved and (self.held.files or {}).get(change.path) == fingerprint(place):
            return True
        if change.deleted:
            return not compare.is_file_or_link(place)
        return compare.matches_blob(place, change.new_blob)

    def _changed_since_held(self) -> Refused:
        return Refused(
            "The files have changed since this was held, and relay could keep no copy of them.",
            "Run `relay session end` again, then `relay approve` if it is still held.",
        )


def _loose_files(project: Project, held: Held) -> dict[str, str] | None:
    """The held files that its commit lacks, with their fingerprints."""
    commit = held_commit(project, held)
    if commit is None:
        return held.files
    saved = {change.path for change in project.require_repo().changes(f"{commit}^", commit)}
    loose = {}
    for path, as_held in (held.files or {}).items():
        if project.is_mergeable(path):
            # Decisions go along if they are as they were, and otherwise with the next handoff.
            if fingerprint(project.root / path) == as_held:
                loose[path] = as_held
        elif held.has_secret and path not in saved and not project.is_document(path):
            loose[path] = as_held
    return loose
