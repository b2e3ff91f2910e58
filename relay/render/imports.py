"""What `task import` did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import clip, counted, lines, titled
from relay.state import layout

if TYPE_CHECKING:
    from relay.engines.tasks.importing import Imported

_MOST_ROWS = 20
_IN_JSON = "repeat the command with `--json`"


def imported(result: Imported) -> str:
    tasks = [f"{task.id} {clip(task.title, 120)}".strip() for task in result.tasks]
    all_tasks = "`relay task list --limit 0`"
    if result.dry_run:
        all_tasks = _IN_JSON
    skipped = [str(item) for item in result.skipped]
    # `unread` begins with the skipped items.
    other_parts = result.unread[len(skipped) :]
    # These are never cut short, since a second import would not give them again.
    adjusted = [f"- {clip(line, 400)}" for line in result.adjusted]
    return lines(
        _headline(result),
        *_rows(tasks, all_tasks),
        titled("Not imported:", _rows(skipped, _IN_JSON)),
        titled("Changed to fit:", adjusted),
        titled("Not read, and left alone:", _rows(list(other_parts), _IN_JSON)),
    )


def _headline(result: Imported) -> str:
    verb = "Would import" if result.dry_run else "Imported"
    parts = [f"{verb} {counted(len(result.tasks), 'task')}"]
    if result.already_there and result.source == layout.TASKS:
        parts.append(f"{result.already_there:,} had an id before")
    elif result.already_there:
        parts.append(f"{result.already_there:,} had been imported before")
    if result.skipped:
        parts.append(f"{len(result.skipped):,} not imported")
    return f"Found {counted(result.found, 'item')}. {'; '.join(parts)}."


def _rows(texts: list[str], way_to_the_rest: str) -> list[str]:
    rows = [f"- {clip(text, 400)}" for text in texts[:_MOST_ROWS]]
    if len(texts) > _MOST_ROWS:
        rows.append(f"- … and {len(texts) - _MOST_ROWS:,} more: {way_to_the_rest}")
    return rows
