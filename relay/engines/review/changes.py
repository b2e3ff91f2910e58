"""Give review items their commits, changed files and diffs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from relay.checkouts.dependency_changes import dependency_changes
from relay.checkouts.managers import LISTS_DEPENDENCIES
from relay.documents.log import LogEntry
from relay.engines.history.commits import commits_of, start_of
from relay.engines.review.items import Item, Sourced
from relay.engines.review.unfinished import with_unfinished_work
from relay.gate.shown_diff import shown_diff
from relay.state import layout
from relay.state.held import saved_commit
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.state.run_records import Held
from relay.workspace.diffstat import FileChange, diffstats
from relay.workspace.repo import Repo, Revision

# An older and a newer commit.
Span = tuple[str, str]


def with_changes(
    project: Project, found: Sequence[Sourced], *, wants_diff: Callable[[Item], bool]
) -> list[Item]:
    found = with_unfinished_work(project, found)
    spans = _spans(project, found)
    stats = {}
    if spans:
        stats = dict(zip(spans, diffstats(project.require_repo(), [*spans.values()]), strict=True))
    known = cache(partial(known_secrets, project))
    items = []
    for position, sourced in enumerate(found):
        item = _without_git(sourced)
        if position in spans:
            item = _with_files(item, stats[position])
            item = _with_dependencies(project, item, spans[position])
            item = replace(item, commit=spans[position][1])
        if wants_diff(item):
            diff = sourced.held.diff if sourced.held else ""
            if position in spans:
                diff = shown_diff(project.require_repo(), *spans[position], item.files, known())
            item = replace(item, diff=diff)
        items.append(item)
    return items


def _spans(project: Project, found: Sequence[Sourced]) -> dict[int, Span]:
    """By the position of each item that has a commit."""
    if (repo := project.repo) is None:
        return {}
    commits: dict[LogEntry, Revision] = {}
    logged = [sourced for sourced in found if sourced.entry and not sourced.work]
    for tip in dict.fromkeys(sourced.tip for sourced in logged):
        wanted = {sourced.entry for sourced in logged if sourced.entry and sourced.tip == tip}
        tasks = {entry.task for entry in wanted}
        entries = project.entries if tip == "HEAD" else project.at(tip).entries
        matched = commits_of(project, [entry for entry in entries if entry.task in tasks], tip)
        commits.update({entry: matched[entry] for entry in wanted if entry in matched})
    spans = {}
    for position, sourced in enumerate(found):
        if sourced.work:
            spans[position] = sourced.work
        elif sourced.held and (span := _span_of_a_hold(project, repo, sourced.held)):
            spans[position] = span
        elif sourced.entry and (commit := commits.get(sourced.entry)) and commit.parents:
            spans[position] = start_of(repo, sourced.entry, commit), commit.id
    return spans


def _span_of_a_hold(project: Project, repo: Repo, held: Held) -> Span | None:
    if (commit := saved_commit(project, held)) is None:
        return None
    start = repo.resolve(held.base) if held.base else None
    return start or repo.text("rev-parse", f"{commit}^"), commit


def _without_git(sourced: Sourced) -> Item:
    """With the names that the hold or the log has, for when there is no commit to ask."""
    names: Sequence[str] = ()
    if sourced.held:
        names = sorted(sourced.held.files or ())
    elif sourced.entry and (listed := sourced.entry.value("files")):
        names = listed.split(", ")
    return replace(sourced.item, files=tuple(names))


def _with_files(item: Item, changes: list[FileChange]) -> Item:
    changes = [change for change in changes if not _is_relays_record(change.path)]
    return replace(item, changes=tuple(changes), files=tuple(change.path for change in changes))


def _with_dependencies(project: Project, item: Item, span: Span) -> Item:
    if not any(map(LISTS_DEPENDENCIES.search, item.files)):
        return item
    changes = dependency_changes(project.require_repo(), *span)
    return replace(item, added_dependencies=changes.added, install=changes.commands)


def _is_relays_record(path: str) -> bool:
    return layout.is_bookkeeping(path) or path.startswith(f"{layout.ARCHIVE}/")
