"""`relay answer`: unblock a task, and keep the question and the answer on it."""

from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.rescue.attempts import words_in_place_of_a_handoff
from relay.engines.tasks.edit import editing_tasks
from relay.engines.tasks.shared_tasks import fetch_shared_tasks, unblock_on_the_remote
from relay.engines.tasks.views import TaskResult, TaskView
from relay.errors import Refused
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project, Root, open_project


def answer(root: Root, task: str, text: str) -> TaskResult:
    text = arguments.text("The answer", text, required=True)
    project = Project(open_project(root).main_root)
    require_no_known_secret(project, "The answer", text)
    notices = fetch_shared_tasks(project)
    with editing_tasks(project.root) as edit:
        old, language = edit.task(task), edit.tasks.language
        if not (question := question_of(Queue(edit), old)):
            raise Refused(
                f"{old.id} is not blocked, so there is no question to answer.",
                f'To tell its next agent something: `relay task edit {old.id} --append-notes "…"`.',
            )
        earlier = Queue(edit).as_asked(old).field("answers")
        answers = f"{earlier}\nQuestion: {question}\nAnswer: {text}".strip()
        new = transitions.as_blocked(old, "", language).with_fields({"Answers": answers}, language)
        unblock_on_the_remote(edit, new)
        edit.save(edit.tasks.put(new))
    view = TaskView.of(new, Queue(Project(project.root)))
    return TaskResult(task=view, action="answered", notices=tuple(notices))


def question_of(queue: Queue, task: Task) -> str:
    """Return what an agent has asked: in its handoff, or in the words with which it left."""
    standing = queue.standing(task).name
    if standing not in ("blocked", "parked", "ready", "waiting"):
        return ""
    reason = queue.facts(task).blocked
    if not reason and queue.project.uses_pull_requests(task.id):  # Then only its branch says so.
        newest = BranchLogs(queue.project).newest_entry(task.id)
        reason = newest.value("blocked") if newest else ""
    if not reason and standing != "parked":
        return ""
    return "\n".join(filter(None, (reason, words_in_place_of_a_handoff(queue.project, task.id))))
