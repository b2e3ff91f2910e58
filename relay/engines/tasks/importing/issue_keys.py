"""How a task's `Was:` line names the issue from which it was imported."""

import re

from relay.documents.tasks import Task

STORE = "issue"


def issue_key(number: int) -> str:
    return f"{STORE}#{number}"


def issue_number(task: Task) -> int | None:
    """Return the number of the issue from which a task was imported."""
    found = re.fullmatch(rf"{STORE}\\?#(\d{{1,9}})", task.field("was").partition("\n")[0])
    return int(found[1]) if found else None
