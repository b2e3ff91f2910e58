"""What a planner has added in its throwaway checkout. All else that it did there is dropped."""

from dataclasses import dataclass
from pathlib import Path

from relay.documents.added_lines import AddedLines, added_lines, with_added_lines
from relay.documents.spec import Spec
from relay.documents.task_changes import task_changes
from relay.documents.tasks import Task, TaskList
from relay.engines import arguments
from relay.engines.run.consult import NoAnswer
from relay.errors import RelayError
from relay.state import layout
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace import files


@dataclass(frozen=True)
class Proposal:
    """New tasks, under the planner's ids, and the lines that it added to the text `spec`."""

    tasks: tuple[Task, ...]
    spec: str
    added_to_spec: AddedLines
    notices: tuple[str, ...]


class PlannersDocuments:
    """Gives a planner the project's documents as they now stand, and reads what it added."""

    def __init__(self, main: Project) -> None:
        self._main = main
        # Read now, since a person may edit them while the planner works.
        self._tasks, self._spec = main.tasks, main.text(layout.SPEC) or ""
        changed = filter(main.is_document, main.require_repo().status().changed)
        self._uncommitted = {path: main.raw(path) for path in changed}

    def lay_out(self, folder: Path) -> None:
        for path, content in self._uncommitted.items():
            files.remove_tree(folder / path)
            if content is not None:
                files.replace(folder / path, content)
        # So that its tasks will mostly keep their ids, by which its notes may name them.
        if counter := self._main.run_state.ids.read():
            Project(folder).run_state.ids.write(counter)

    def read(self, folder: Path) -> Proposal:
        """Return what the planner has added. Raise NoAnswer if that cannot be kept."""
        try:
            proposal = self._read(Project(folder))
        except RelayError as error:
            raise NoAnswer(f"left a plan that cannot be kept: {error.message}") from None
        if not proposal.tasks:
            raise NoAnswer("added no task")
        if circle := TaskList("".join(task.block for task in proposal.tasks)).cycle():
            raise NoAnswer(f"left tasks that wait for each other: {' → '.join(circle)}")
        return proposal

    def _read(self, there: Project) -> Proposal:
        known = self._tasks.by_id.keys() | self._main.archived_tasks.by_id.keys()
        tasks = [task for task in there.tasks if task.id not in known and not task.finished]
        if len({task.id for task in tasks}) < len(tasks):
            raise NoAnswer("gave two tasks the same id")
        notices = []
        if changes := task_changes(self._tasks, there.tasks, own_task=None):
            notices.append(f"Not kept: {first_few([str(change) for change in changes])}.")

        planned = there.text(layout.SPEC) or ""
        added = added_lines(self._spec, planned)
        criteria = _criteria(with_added_lines(self._spec, self._spec, added))
        if not _criteria(self._spec) <= criteria:
            raise NoAnswer(f"added lines to {layout.SPEC} that change its criteria")
        if criteria != _criteria(planned):
            notices.append(f"Not kept: its changes to the criteria that {layout.SPEC} had.")

        new_lines = "\n".join(line for lines in added.values() for line in lines)
        for text in (new_lines, *(task.block for task in tasks)):
            require_no_known_secret(self._main, "It", arguments.text("It", text))
        return Proposal(tuple(tasks), self._spec, added, tuple(notices))


def _criteria(text: str) -> set[str]:
    return {criterion.text for criterion in Spec(text).criteria}
