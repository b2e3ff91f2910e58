"""Decisions, notes and what is recalled of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import clip, counted, lines
from relay.wording import first_few

if TYPE_CHECKING:
    from relay.engines.history.archive import Archived
    from relay.engines.history.decide import Decided
    from relay.engines.history.recall import Recalled
    from relay.engines.reports.brief import Brief
    from relay.engines.session.note import Noted


def decided(result: Decided) -> str:
    return lines(
        f"Recorded in DECISIONS.md: {clip(result.title, 200)}",
        result.superseded and f"It supersedes: {clip(result.superseded, 200)}",
    )


def noted(result: Noted) -> str:
    what = "the dead end" if result.dead_end else "it"
    return lines(
        f"Noted {what} for {result.task or 'this session'}; briefings and the handoff show it.",
        result.snapshot and f"The uncommitted work is saved in {result.snapshot}.",
    )


def recalled(result: Recalled) -> str:
    if not result.hits:
        return "Nothing matches. Try other words."
    rows, named = [result.notice], set()
    for hit in result.hits:
        quoted = hit.text.replace("\n", "\n> ")
        rows.append(f"\n{hit.kind.capitalize()}:\n> {quoted}")
        if hit.commits and hit.task not in named:
            named.add(hit.task)
            rows.append(f"Commits of {hit.task}: {first_few([one[:7] for one in hit.commits], 20)}")
    if hidden := result.total - len(result.hits):
        rows.append(f"\n… and {hidden:,} more: raise --limit")
    return lines(*rows)


def archived(result: Archived) -> str:
    if not result.files:
        return "Nothing is old enough to archive; --keep sets how much stays."
    entries = counted(result.entries, "log entry", "log entries")
    tasks = counted(result.tasks, "task")
    files = ", ".join(result.files)
    return f"Archived {entries} and {tasks}. Changed, and not yet committed: {files}."


def brief(result: Brief) -> str:
    return result.brief
