"""Hold a handoff that changes the queue beyond adding tasks and making progress on its own."""

from relay.documents.spec import plain_words
from relay.documents.task_changes import TaskChange, changed_blocks, differing_parts, task_changes
from relay.documents.tasks import TaskList
from relay.gate.candidate import Candidate, QueueEdits
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject
from relay.state import layout
from relay.state.agreed_queue import queue_of
from relay.state.view import ProjectView
from relay.wording import first_few

_MOST_NAMED = 10


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if (edits := candidate.queue_edits) is None:
        return CheckResult()
    holds = (_hold_for_tasks(edits, candidate.project), _hold_for_spec(edits, candidate.project))
    return CheckResult(holds=tuple(filter(None, holds)))


def edited_blocks(candidate: Candidate) -> tuple[str, str]:
    """Return the text of the tasks that the agent added or changed: before, and after."""
    if (edits := candidate.queue_edits) is None:
        return "", ""
    agreed = TaskList(edits.agreed.tasks)
    ids = {change.old.id for change in _changes_by_the_agent(edits, candidate.project)}
    ids |= edits.tasks.by_id.keys() - agreed.by_id.keys()
    ids.add(edits.own_task or "")
    before, after = changed_blocks(agreed, edits.tasks)
    return _only(ids, before), _only(ids, after)


def _only(ids: set[str], blocks: str) -> str:
    return "".join(task.block for task in TaskList(blocks) if task.id in ids)


def _changes_by_the_agent(edits: QueueEdits, project: ProjectView) -> list[TaskChange]:
    changes = []
    for change in task_changes(TaskList(edits.agreed.tasks), edits.tasks, edits.own_task):
        was_archived = change.old.finished and change.old.id in project.archived_tasks.by_id
        if not was_archived and not any(_is_also_in(other, change) for other in edits.others):
            changes.append(change)
    return changes


def _is_also_in(other: ProjectView, change: TaskChange) -> bool:
    theirs = other.tasks.by_id.get(change.old.id)
    if theirs is None or change.new is None:
        return theirs is change.new
    return not set(differing_parts(theirs, change.new)).intersection(change.parts)


def _hold_for_tasks(edits: QueueEdits, project: ProjectView) -> Hold | None:
    if not (changes := _changes_by_the_agent(edits, project)):
        return None
    return Hold(
        reason=f"The queue changed: {first_few([str(change) for change in changes], _MOST_NAMED)}",
        paths=(layout.TASKS, *project.pending_names),
        subjects=tuple(
            subject("task", one.old.id, one.new and one.new.block.split()) for one in changes
        ),
    )


def _hold_for_spec(edits: QueueEdits, project: ProjectView) -> Hold | None:
    before, after = _criteria(edits.agreed.criteria), _criteria(queue_of(project).criteria)
    known = [before, *(_criteria(queue_of(other).criteria) for other in edits.others)]
    # The first criteria are still to be written in a new project, often by an agent.
    if not before or after.keys() in [criteria.keys() for criteria in known]:
        return None
    changes = [f"lost {text!r}" for key, text in before.items() if key not in after]
    changes += [f"gained {text!r}" for key, text in after.items() if key not in before]
    return Hold(
        reason=f"The criteria in {layout.SPEC} changed: {first_few(changes, _MOST_NAMED)}",
        paths=(layout.SPEC,),
        subjects=(subject("criteria", sorted(after)),),
    )


def _criteria(texts: tuple[str, ...]) -> dict[str, str]:
    return {plain_words(text): text for text in texts}
