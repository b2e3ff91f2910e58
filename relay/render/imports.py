"""What `task import` did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import bullets, clip, counted, lines, titled

if TYPE_CHECKING:
    from relay.engines.tasks.importing import Imported


def imported(result: Imported) -> str:
    verb = "Would import" if result.dry_run else "Imported"
    headline = f"{verb} {counted(len(result.tasks), 'task')}"
    if result.already_there:
        headline += f"; {result.already_there} had been imported before"
    rows = bullets(f"{task.id} {clip(task.title, 120)}".strip() for task in result.tasks)
    unread = bullets(clip(line, 200) for line in result.unread)
    return lines(f"{headline}.", *rows, titled("Not read, and left alone:", unread))
