"""Give review items their commits, changed files and diffs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from relay.checkouts.dependency_changes import dependency_changes
from relay.checkouts.managers import LISTS_DEPENDENCIES
from relay.documents.log import LogEntry
from relay.engines.history import task_work
from relay.engines.history.task_work import Span
from relay.engines.review.items import Item, Sourced
from relay.engines.review.unfinished import with_unfinished_work
from relay.gate.shown_diff import shown_diff
from relay.lifecycle.record import held_commit
from relay.state import layout
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import MOVED_TO, first_few, with_moves
from relay.workspace.diffstat import FileChange, diffstats
from relay.workspace.moves import moves_between
from relay.workspace.repo import Revision


class _Work(NamedTuple):
    """Where an item's own work lies, and the commits made by hand that may or may not be its."""

    span: Span
    meanwhile: Sequence[Revision] = ()


def with_changes(
    project: Project, found: Sequence[Sourced], *, wants_diff: Callable[[Item], bool]
) -> list[Item]:
    found = with_unfinished_work(project, found)
    works = _works(project, found)
    spans = {position: work.span for position, work in works.items()}
    stats = {}
    if spans:
        stats = dict(zip(spans, diffstats(project.require_repo(), [*spans.values()]), strict=True))
    known = cache(partial(known_secrets, project))
    items = []
    for position, sourced in enumerate(found):
        if position not in spans:
            item = _without_git(sourced)
        else:
            item = _with_files(sourced.item, stats[position])
            item = _with_dependencies(project, item, spans[position])
            meanwhile = tuple(_with_its_files(project, one) for one in works[position].meanwhile)
            item = replace(item, commit=spans[position][1], meanwhile=meanwhile)
        if wants_diff(item):
            diff = sourced.held.diff if sourced.held else ""
            if position in spans:
                diff = shown_diff(project.require_repo(), *spans[position], item.files, known())
            item = replace(item, diff=diff)
        items.append(item)
    return items


def _works(project: Project, found: Sequence[Sourced]) -> dict[int, _Work]:
    """Return the work of each item that has a commit, by the item's position."""
    if (repo := project.repo) is None:
        return {}
    commits: dict[LogEntry, Revision] = {}
    logged = [sourced for sourced in found if sourced.entry and not sourced.work]
    for tip in dict.fromkeys(sourced.tip for sourced in logged):
        entries = [sourced.entry for sourced in logged if sourced.entry and sourced.tip == tip]
        commits |= task_work.commits_of(project, entries, tip)
    works = {}
    for position, sourced in enumerate(found):
        if sourced.work:
            works[position] = _Work(sourced.work)
        elif sourced.held and (commit_id := held_commit(project, sourced.held)):
            works[position] = _held_work(project, sourced.held, commit_id)
        elif sourced.entry and (commit := commits.get(sourced.entry)) and commit.parents:
            span = task_work.span_of(repo, sourced.entry, commit)
            works[position] = _Work(span, task_work.made_meanwhile(project, sourced.entry, commit))
    return works


def _held_work(project: Project, held: Held, commit: str) -> _Work:
    repo = project.require_repo()
    parent = repo.text("rev-parse", f"{commit}^")
    base = (held.base and repo.resolve(held.base)) or parent
    if base == parent or layout.task_of_branch(held.branch):
        return _Work((base, commit))
    return _Work((parent, commit), task_work.code_committed_by_hand(project, repo, parent, base))


def _with_its_files(project: Project, commit: Revision) -> str:
    moves = {}
    if commit.parents and len(commit.paths) > 1:
        moves = moves_between(project.require_repo(), commit.parents[0], commit.id)
    return f"{task_work.in_brief(commit)} ({first_few(with_moves(commit.paths, moves), 3)})"


def _without_git(sourced: Sourced) -> Item:
    """Return the item with the files that its hold or entry names, in case it has no commit."""
    names: Sequence[str] = ()
    moves = sourced.item.moves
    if sourced.held:
        names, moves = sorted(sourced.held.files or ()), sourced.held.moves
    elif sourced.entry and (listed := sourced.entry.value("files")):
        names = listed.split(", ")
        pairs = (name.partition(MOVED_TO) for name in sourced.entry.value("moved").split(", "))
        moves = {**{old: new for old, _, new in pairs if new}, **moves}
    return replace(sourced.item, files=tuple(names), moves=moves)


def _with_files(item: Item, changes: list[FileChange]) -> Item:
    changes = [one for one in changes if not all(map(_is_relays_record, _paths_of(one)))]
    return replace(
        item,
        changes=tuple(changes),
        files=tuple(sorted(path for change in changes for path in _paths_of(change))),
        moves={**item.moves, **{one.old_path: one.path for one in changes if one.old_path}},
    )


def _paths_of(change: FileChange) -> list[str]:
    return list(filter(None, (change.old_path, change.path)))


def _with_dependencies(project: Project, item: Item, span: Span) -> Item:
    if not any(map(LISTS_DEPENDENCIES.search, item.files)):
        return item
    changes = dependency_changes(project.require_repo(), *span)
    return replace(item, added_dependencies=changes.added, install=changes.commands)


def _is_relays_record(path: str) -> bool:
    return layout.is_bookkeeping(path) or path.startswith(f"{layout.ARCHIVE}/")
