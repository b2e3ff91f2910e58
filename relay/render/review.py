"""A person's review, as text and as a pull request's body, and what comes of saying no."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING

from relay.documents import inert
from relay.render.reviewer import reviewers_lines
from relay.render.tasks import details
from relay.render.words import bullets, clip, clip_lines, counted, indented, lines, titled
from relay.wording import MOVED_TO, fenced, first_few, grade_in_words, with_moves

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from relay.engines.review.items import Item
    from relay.engines.review.reject import Rejected
    from relay.engines.review.review import Reviewed
    from relay.engines.tasks.criteria import CriterionProgress
    from relay.workspace.diffstat import FileChange

_LINE_SIZE = 400
_FILES_NAMED = 8
_TASKS_NAMED = 20


def reviewed(result: Reviewed) -> str:
    if result.format == "pr":
        return _pull_request(result)
    if task := result.task:
        items = [in_full(item) for item in result.items] or ["\nNothing is handed over yet."]
        return lines(f"# {task.id} {indented(task.title)}", *details(task), *items)
    awaiting = [_in_brief(item) for item in result.items if item.awaits]
    handed_over = [_in_brief(item) for item in result.items if not item.awaits]
    if hidden := result.total - len(result.items):
        handed_over.append(f"\n… and {hidden:,} more, none weaker: `relay review --limit 0`")
    if handed_over:
        handed_over.append(
            "\n`relay review T` shows a task's diff. Once these are read: `relay review --seen`"
        )
    return lines(
        titled(f"# Awaiting you: {len(awaiting)}", awaiting) or "Nothing awaits you.",
        titled(
            f"\n# Handed over: {result.total - len(awaiting):,}, the weakest evidence first",
            handed_over,
        )
        or "Nothing new was handed over.",
        criteria(result.criteria, heading="\n#", most=50),
        result.items and "\nTo go through these with one key for each: `relay review --each`",
    )


def rejected(result: Rejected) -> str:
    headline = "The held handoff is rejected."
    if result.task:
        state = "open again, with its code" if result.keeps_its_code else "rejected, and open again"
        headline = f"{result.task} is {state}. Its next briefing has your reason."
    if result.commit:
        headline += f" Commit {result.commit[:7]}."
    taken_back = first_few(with_moves(result.reverted, result.moves), 10)
    return lines(
        headline,
        taken_back and f"- Taken back: {taken_back}",
        result.built_on_it
        and f"- Finished tasks that built on it: {first_few(result.built_on_it, 20)}",
        result.tests and f"- {result.tests}",
    )


def criteria(progress: Sequence[CriterionProgress], *, heading: str, most: int) -> str:
    """The count of those that are tested, and a line for each of the others."""
    if not progress:
        return ""
    rows = []
    for one in progress:
        if one.state != "proved":
            state = "reviewed" if one.is_reviewed else grade_in_words(one.state)
            tasks = f" ({first_few(one.tasks, 3)})" if one.tasks else ""
            rows.append(f"{one.number}. {clip(one.text, 80)}: {state}{tasks}")
    title = f"{heading} SPEC.md: {len(progress) - len(rows)} of {len(progress)} criteria tested"
    if reviewed_count := sum(one.is_reviewed for one in progress):
        title += f", {reviewed_count} reviewed"
    if any(one.state == "no task" for one in progress):
        title += "; `relay task import SPEC.md` plans the rest"
    return lines(title, *bullets(rows, most=most))


def _in_brief(item: Item) -> str:
    shortened = partial(clip_lines, size=_LINE_SIZE)
    return lines(f"\n## {_heading(item)}", *_facts(item, shortened, _FILES_NAMED), *_actions(item))


def in_full(item: Item) -> str:
    return lines(
        f"\n## {item.in_words}",
        *_facts(item, indented, most_named=sys.maxsize),
        item.evidence and f"- Evidence: {item.evidence}",
        *(f"- Dead end: {indented(text)}" for text in item.dead_ends),
        *(f"- Context: {indented(text)}" for text in item.context),
        *(f"- Note: {indented(text)}" for text in item.notes),
        *_actions(item),
        item.diff and fenced(item.diff, "diff"),
    )


def _heading(item: Item) -> str:
    about = " ".join(filter(None, (item.task, clip(item.title, 100)))) or "No task"
    return f"{about}: {item.in_words}"


def _facts(
    item: Item, text: Callable[[str], str], most_named: int, names: Callable[[str], str] = str
) -> list[str]:
    """Return the lines about an item. `text` shapes prose, and `names` a list of files."""
    rows = [f"- Why: {text(reason)}" for reason in item.why]
    if item.model:
        # A blocked session's summary is often just its reason.
        summary = "" if item.summary in ("", *item.why) else f": {text(item.summary)}"
        rows.append(f"- {text(item.model)}, {text(item.when)}{summary}")
    if item.reason and not item.no_code_changed:  # The heading says that already.
        rows.append(f"- {grade_in_words(item.proof or 'proof').capitalize()}: {text(item.reason)}")
    rows += [f"- {text(fact)}" for fact in item.facts]
    if item.last_words:
        rows.append(f"- Its agent left no handoff, and said last: {indented(item.last_words)}")
    if item.review_in_words:
        rows += reviewers_lines(item.reviewer, text)
    rows += [f"- Risk: {text(risk)}" for risk in item.risks]
    label = (
        f"Approved by {text(item.approved_by)}" if item.approved_by else "Only reported, not held"
    )
    rows += [f"- {label}: {text(reason)}" for reason in item.let_through]
    # "0 files" would belie the work that lies in the worktree.
    if item.files or (item.commit and not item.unsaved):
        rows.append(f"- {_changes(item, most_named, names)}")
    if item.meanwhile:
        commits = text(first_few(item.meanwhile, most_named))
        rows.append(f"- Committed by hand during the work, by its agent or by you: {commits}")
    if item.added_dependencies:
        rows.append(f"- Adds dependencies: {text(first_few(item.added_dependencies, 50))}")
    if item.install:
        command = " && ".join(item.install)
        rows.append(text(f"- To install what it needs: `{command}`"))
    if item.pull_request and item.standing != "in-review":  # Whose reason names it.
        rows.append(f"- Pull request: {item.pull_request}")
    if item.worktree:
        rows.append(f"- Worktree: {text(item.worktree)}")
    if item.unsaved:
        unsaved = [clip(name, 200) for name in with_moves(item.unsaved, item.moves)]
        rows.append(f"- Only in the worktree: {names(first_few(unsaved, most_named))}")
    if item.queued:
        titles = [clip(title, 100) for title in item.queued]
        label = "Queued there, and not yet here" if item.worktree else "Adds to the queue"
        rows.append(f"- {label}: {names(first_few(titles, max(most_named, _TASKS_NAMED)))}")
    return rows


def _changes(item: Item, most_named: int, escaped: Callable[[str], str]) -> str:
    # Deletions first, so that they are never among those left unnamed.
    changes = sorted(item.changes, key=lambda change: change.kind != "deleted")
    names = list(map(_name_of, changes)) or with_moves(item.files, item.moves)
    words = counted(len(names), "file")
    if changes:
        added = sum(change.lines_added for change in changes)
        removed = sum(change.lines_removed for change in changes)
        words += f", +{added} -{removed}"
    if item.commit:
        words = f"{_what_the_commit_is(item)} {item.commit[:7]}, {words}"
    if item.files:
        shown = first_few([clip(name, 200) for name in names], most_named)
        words += f": {escaped(shown)}"
    return words


def _name_of(change: FileChange) -> str:
    if change.old_path:
        return change.old_path + MOVED_TO + change.path
    return change.path if change.kind == "changed" else f"{change.path} ({change.kind})"


def _what_the_commit_is(item: Item) -> str:
    if item.outcome == "held":
        return "Saved as"
    if item.branch and item.outcome != "done":
        return f"Saved on {item.branch} as"
    return "Commit"


def _actions(item: Item) -> list[str]:
    return [f"- {action.label}: `{action.command}`" for action in item.actions]


def _pull_request(result: Reviewed) -> str:
    sections = []
    for item in result.items:
        sections.append(f"\n### {inert.inline(_heading(item))}\n")
        sections += _facts(item, inert.inline, most_named=30, names=inert.inline)
        if item.built_on:
            earlier = ", ".join(item.built_on)
            sections.append(f"- This branch also has the work of {earlier}. Merge that first.")
        if item.evidence:
            sections.append(f"- Evidence: {inert.inline(item.evidence)}")
        sections += [f"- Dead end: {inert.inline(text)}" for text in item.dead_ends]
    if not sections:
        return "This branch has no handoff that its base lacks."
    return lines(
        f"## {counted(len(result.items), 'handoff')}, the weakest evidence first", *sections
    )
