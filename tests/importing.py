"""Import tasks, and read what came of it."""

import relay
from relay.documents.foreign import checklist
from relay.documents.tasks import TaskList


def run_import(project, files, path="."):
    """Import twice, and return the first result and the tasks by title."""
    project.write(files)
    result = relay.import_tasks(project.path, str(project / path))
    assert result.found == len(result.tasks) + result.already_there + len(result.skipped)
    written = project.read("TASKS.md")

    again = relay.import_tasks(project.path, str(project / path))
    assert (again.found, again.tasks, project.read("TASKS.md")) == (result.found, (), written)
    return result, {task.title: task for task in TaskList(written)}


def ready(project):
    return [task["title"] for task in project.json("task", "list", "--ready")["tasks"]]


def read_checklist(text, folders=()):
    return checklist.read(text, "plan.md", "plan.md", folders)
