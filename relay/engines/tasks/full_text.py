"""All that a task asks, in the same words for its author and its reviewer."""

from relay.documents.tasks import Task

_LABELS = {
    "notes": "Notes",
    "acceptance": "Acceptance",
    "spec": "It serves these criteria of SPEC.md",
    "answers": "A person has answered",
    "rejected": "A person rejected an earlier attempt",
}


def in_full(task: Task) -> str:
    parts = [f"{task.id} {task.title}", "\n".join(task.detail)]
    parts += [f"{label}:\n{task.field(key)}" for key, label in _LABELS.items() if task.field(key)]
    return "\n\n".join(filter(None, parts))
