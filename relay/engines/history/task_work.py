"""The commits that are a task's own work.

A handoff records them. Its log entry and its commit share an id, which survives renumbering and
rebasing, and its `Commits` line names those that were made by hand on the task's own branch. In
any other checkout relay cannot tell who made a commit by hand, so it never counts as the task's.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from relay.documents.log import Log, LogEntry
from relay.gate.receipt import Receipt
from relay.state import layout
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.repo import Repo, Revision

# An older and a newer commit.
Span = tuple[str, str]


def commits_of(
    project: Project, entries: Sequence[LogEntry], tip: str = "HEAD"
) -> dict[LogEntry, Revision]:
    """Return the commit of each entry that has one, among those that `tip` leads to."""
    times = [entry.time.timestamp() for entry in entries if entry.time]
    if (repo := project.repo) is None or not times:
        return {}
    selection = ("--full-history", f"--max-age={int(min(times))}", "--grep=^Relay-Model: ", tip)
    commits = repo.log(*selection, "--", ".")
    by_id = {commit.trailer("Relay-Handoff"): commit for commit in reversed(commits)}
    found, without_an_id = {}, []
    for entry in entries:
        if not (handoff := entry.value("handoff")):
            without_an_id.append(entry)
        elif handoff in by_id:
            found[entry] = by_id[handoff]
    if without_an_id and (older := [one for one in commits if not one.trailer("Relay-Handoff")]):
        found |= _by_what_they_logged(repo, without_an_id, older)
    return found


def _by_what_they_logged(
    repo: Repo, entries: list[LogEntry], commits: list[Revision]
) -> dict[LogEntry, Revision]:
    """Match entries with no id, as release 0.2.0 wrote them, to the commits that added them."""
    by_id = {commit.id: commit for commit in commits}
    adders: defaultdict[tuple[str, ...], deque[Revision]] = defaultdict(deque)
    names = "".join(f"{commit}\n" for commit in by_id).encode()
    for commit, entry in entries_added(repo, "--no-walk=unsorted", "--stdin", stdin=names):
        if by_id[commit].trailer("Relay-Task") == (entry.task or ""):
            adders[_occasion(entry)].append(by_id[commit])
    return {one: adders[_occasion(one)].popleft() for one in entries if adders[_occasion(one)]}


def _occasion(entry: LogEntry) -> tuple[str, ...]:
    """Return what neither renumbering nor a mended typo changes in an entry."""
    task = entry.value("title") or entry.task or ""
    return entry.when, entry.model, entry.outcome, entry.value("session"), task


def entries_added(
    repo: Repo, *selection: str, stdin: bytes = b""
) -> Iterator[tuple[str, LogEntry]]:
    """Yield each log entry that the selected commits add, with its commit."""
    options = ("-p", "-U0", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--root")
    form = ("--no-show-signature", "--no-renames", "--format=%x00%H")
    output = repo.run(
        "log", *options, *form, *selection, "--", layout.LOG, layout.PENDING, stdin=stdin
    )
    for patch in files.decode_loosely(b"\n" + output.data).split("\n\0")[1:]:
        commit, *lines = patch.split("\n")
        added = [line[1:] for line in lines if line[:1] == "+" and not line.startswith("+++ ")]
        for entry in Log("\n".join(added)):
            yield commit, entry


def span_of(repo: Repo, entry: LogEntry, commit: Revision) -> Span:
    """Return the commits between which a handoff's own work lies."""
    if entry.value("commits") and (base := _inherited_commit(repo, entry, commit)):
        return base, commit.id
    return commit.parents[0] if commit.parents else repo.empty_tree, commit.id


def made_meanwhile(project: Project, entry: LogEntry, commit: Revision) -> list[Revision]:
    """Return the commits made by hand during the work that are not known to be the task's."""
    repo = project.require_repo()
    if entry.value("commits") or not (base := _inherited_commit(repo, entry, commit)):
        return []
    return code_committed_by_hand(project, repo, commit.parents[0], base)


def code_committed_by_hand(project: Project, repo: Repo, tip: str, *not_in: str) -> list[Revision]:
    """Return the commits up to `tip` that change code and that relay did not make, newest first."""
    selection = ("--first-parent", "--no-merges", "--ignore-missing", tip, "--not", *not_in)
    found = []
    for commit in repo.log(*selection, "--", ".", paths=True):
        if not commit.trailer("Relay-Gate") and not all(map(project.is_document, commit.paths)):
            found.append(commit)
    return found


def in_brief(commit: Revision) -> str:
    return f"{commit.id[:7]} {commit.subject[:60]}"


def _inherited_commit(repo: Repo, entry: LogEntry, commit: Revision) -> str | None:
    """Return the commit that the gate compared the work with, if that lies before its parent."""
    base = Receipt.parse(entry.receipt).base
    if not base or not commit.parents or commit.parents[0].startswith(base):
        return None
    start = repo.resolve(base)
    return start if start and repo.is_ancestor(start, commit.parents[0]) else None
