"""The files in which held or rejected work still lies, because a person has edited it since."""

from collections.abc import Collection, Iterable

from relay.documents.tasks import DONE
from relay.state.location import checkout_name
from relay.state.project import Project
from relay.state.run_state import Record


def remember(checkout: Project, task: str, paths: Iterable[str]) -> None:
    record = _record(checkout)
    record.write({**(record.read() or {}), **dict.fromkeys(paths, task)})


def keep_only(checkout: Project, still_changed: Collection[str]) -> None:
    """Forget the files that have since been restored or committed."""
    record = _record(checkout)
    if known := record.read():
        record.write({path: task for path, task in known.items() if path in still_changed})


def of_other_tasks(checkout: Project, own_task: str | None) -> dict[str, str]:
    """Return each such file with the task whose work it has, unless that task is done by now."""
    found = {}
    for path, task_id in (_record(checkout).read() or {}).items():
        task = checkout.find_task(task_id)
        if task_id != own_task and not (task and task.mark == DONE):
            found[path] = task_id
    return found


def _record(checkout: Project) -> Record[dict[str, str]]:
    return checkout.run_state.uncleared_work(checkout_name(checkout))
