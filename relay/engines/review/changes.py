"""Give review items their commits, changed files and diffs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from relay.checkouts.dependency_changes import dependency_changes
from relay.checkouts.managers import LISTS_DEPENDENCIES
from relay.documents.log import LogEntry
from relay.engines.history import task_work
from relay.engines.history.task_work import Span
from relay.engines.review.items import Item, Sourced
from relay.engines.review.patches import patches_by_path
from relay.engines.review.unfinished import with_unfinished_work
from relay.gate.shown_diff import shown_diff
from relay.lifecycle.record import held_commit
from relay.secrets import KnownSecrets
from relay.state import layout
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import MOVED_TO, first_few, with_moves
from relay.workspace.diffstat import FileChange, diffstats
from relay.workspace.moves import moves_between
from relay.workspace.repo import Repo, Revision


class _Work(NamedTuple):
    """Where an item's own work lies, and the commits made by hand that may or may not be its."""

    span: Span
    meanwhile: Sequence[Revision] = ()


class ItemChange(NamedTuple):
    """An item with its changed files, and the commits between which they changed, if known."""

    item: Item
    span: Span | None
    held: Held | None

    def diff(self, repo: Repo | None, paths: Sequence[str], known: KnownSecrets) -> str:
        """Return the diff of some of the files, and of the records that held work has changed."""
        of_the_hold = self.held.diff if self.held else ""
        if repo is None or self.span is None:
            return of_the_hold
        # A held commit leaves relay's records out, so only the hold has the changes to those.
        held_for = patches_by_path(of_the_hold)
        records = [path for path in held_for if _is_relays_record(path) or path == layout.DECISIONS]
        of_the_records = "".join(held_for[path] for path in records if path not in paths)
        return shown_diff(repo, *self.span, paths, known) + of_the_records


def with_changes(
    project: Project, found: Sequence[Sourced], *, wants_diff: Callable[[Item], bool]
) -> list[Item]:
    """Return the items with their commits and files, and those that want it with their diff."""
    known = cache(partial(known_secrets, project))
    items = []
    for change in changes_of(project, found):
        item = change.item
        if wants_diff(item):
            item = replace(item, diff=change.diff(project.repo, item.files, known()))
        # The gate has let the names of all other work through.
        if change.held or item.outcome != "done":
            item = _without_secrets_in_names(item, known())
        items.append(item)
    return items


def _without_secrets_in_names(item: Item, known: KnownSecrets) -> Item:
    hide = known.redact
    changes = (
        replace(one, path=hide(one.path), old_path=hide(one.old_path)) for one in item.changes
    )
    return replace(
        item,
        files=tuple(map(hide, item.files)),
        unsaved=tuple(map(hide, item.unsaved)),
        moves={hide(old): hide(new) for old, new in item.moves.items()},
        changes=tuple(changes),
    )


def changes_of(project: Project, found: Sequence[Sourced]) -> Iterator[ItemChange]:
    """Yield the change of each item, in the same order."""
    found = with_unfinished_work(project, found)
    works = _works(project, found)
    stats = {}
    if spans := [work.span for work in works.values()]:
        stats = dict(zip(works, diffstats(project.require_repo(), spans), strict=True))
    for position, sourced in enumerate(found):
        if (work := works.get(position)) is None:
            yield ItemChange(_without_git(sourced), None, sourced.held)
            continue
        item = _with_work(project, sourced.item, work, stats.pop(position))
        yield ItemChange(_with_dependencies(project, item, work.span), work.span, sourced.held)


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


def _with_work(project: Project, item: Item, work: _Work, changes: list[FileChange]) -> Item:
    changes = [one for one in changes if not all(map(_is_relays_record, _paths_of(one)))]
    return replace(
        item,
        commit=work.span[1],
        meanwhile=tuple(_with_its_files(project, one) for one in work.meanwhile),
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
